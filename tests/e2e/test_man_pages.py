"""The man pages and the completions, against what the program itself says and in the real shells."""
import os
import pty
import re
import select
import subprocess

import pytest

from harness import BUILD, TIME_LIMIT
from help_texts import long_flags_by_command

SHARE = BUILD / "share"


@pytest.fixture(scope="module")
def commands(module_shop):
    return long_flags_by_command(module_shop)


def page(shop, name):
    (path,) = SHARE.glob(f"man/man?/{name}.?")
    return re.sub(".\b", "", shop.run("mandoc", "-T", "ascii", "-O", "width=500", path).stdout)


def test_the_pages_are_well_formed_and_complete(shop, commands):
    pages = [path for path in SHARE.glob("man/*/*") if not path.read_text().startswith(".so ")]
    assert shop.run("mandoc", "-T", "lint", "-W", "warning", *pages).stdout == ""
    overview = page(shop, "tracefold")
    for name, options in commands.items():
        assert f"tracefold-{name}(1)" in overview
        assert options <= set(re.findall(r"--[\w-]+", page(shop, f"tracefold-{name}")))
    settings = page(shop, "tracefold-settings")
    for name, setting in shop.json("config", "--json")["settings"].items():
        assert name in settings and " ".join(setting["help"].split()) in " ".join(settings.split())
    for program in (BUILD / "bin").iterdir():
        assert (SHARE / f"man/man1/{program.name}.1").exists()


def test_the_wrapper_takes_the_options_on_its_page(shop):
    (shop / "FILE").write_text("")
    options = re.findall(r"^ +(--\S+)", page(shop, "tracefold-compile"), re.M)
    assert len(options) >= 5
    shop.run("tracefold", *options, "gcc", "--version")


def typed(shop, shell, start, lines):
    """What each line has become after a tab in an interactive shell, where `tracefold` only prints its words."""
    terminal, side = pty.openpty()
    process = subprocess.Popen(shell, stdin=side, stdout=side, stderr=side, cwd=shop.folder, start_new_session=True,
                               env={"PATH": "/usr/bin:/bin", "HOME": str(shop.folder), "TERM": "dumb"})
    os.close(side)

    def answer_to(keys):
        os.write(terminal, keys.encode())
        seen = b""
        while not (answer := re.search(rb"GOT<(.*)>END", seen)):
            assert select.select([terminal], [], [], TIME_LIMIT)[0], seen
            seen += os.read(terminal, 4096)
        return answer[1].decode()

    try:
        answer_to(f'{start}; tracefold() {{ echo "GOT""<$TRACEFOLD_MODE$*>""END"; }}; tracefold\n')
        return [answer_to(f"{line}\t\n").rstrip("/") for line in lines]
    finally:
        process.kill()
        process.wait()
        os.close(terminal)


COMPLETED = {"tracefold repl": "replay", "tracefold mpifo": "mpifort", "tracefold --nocom": "--nocompiler",
             "tracefold --user mpifo": "--user mpifort", "tracefold help expo": "help export",
             "tracefold replay --js": "replay --json", "tracefold export --to cu": "export --to cube",
             "tracefold export --to=per": "export --to=perfetto", "tracefold replay --mpi mp": "replay --mpi mpich",
             "tracefold report --table ra": "report --table ranks",
             "tracefold report my": "report my run.tfold", "tracefold replay --io-dir out": "replay --io-dir outputs",
             "tracefold report --top my": "report --top my", "tracefold run sha256s": "run sha256sum",
             "tracefold run cat my": "run cat my run.tfold"}


@pytest.fixture
def files(shop):
    (shop / "my run.tfold").touch()
    (shop / "outfile").touch()
    (shop / "outputs").mkdir()


def test_bash(shop, files):
    start = f". '{SHARE}/bash-completion/completions/tracefold'"
    assert typed(shop, ["bash", "--norc", "-i"], start, COMPLETED) == list(COMPLETED.values())


def test_zsh(shop, files):
    start = f"fpath+=('{SHARE}/zsh/site-functions'); autoload compinit; compinit -uD"
    lines = COMPLETED | {"TRACEFOLD_MODE=trace,fol tracefold" + "\2" * 10: "trace,folded"}
    assert typed(shop, ["zsh", "-fi"], f"bindkey -e; {start}", lines) == list(lines.values())


def test_fish(shop, files, commands):
    lines = [*COMPLETED, *(f"tracefold {name} --" for name in commands if name != "run")]
    script = 'source $argv[1]; for line in $argv[2..]; complete -C "$line" | cut -f1 | paste -sd "|"; echo ==; end'
    output = shop.run("env", f"HOME={shop.folder}", "fish", "-c", script,
                      SHARE / "fish/vendor_completions.d/tracefold.fish", *lines).stdout
    offers = dict(zip(lines, (part.strip().split("|") for part in output.split("==\n"))))
    for line, result in COMPLETED.items():
        assert offers[line] == [""] if line.endswith("--top my") else any(
            offer and result.endswith(offer.rstrip("/")) for offer in offers[line]), line
    for name in commands.keys() - {"run"}:
        assert set(offers[f"tracefold {name} --"]) == commands[name]
