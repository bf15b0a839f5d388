"""Follows the README and the tutorial as a newcomer would."""
import json
import os
import re
import shutil

import pytest

from harness import PROJECT, Workshop
from help_texts import long_flags_by_command
from manual_pages import Step, check_output, follow, steps_in

README = PROJECT / "README.md"
TUTORIAL = PROJECT / "docs/tutorial.md"
PAGES = [README, *sorted(PROJECT.glob("docs/*.md"))]
needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="the pages' times need two cores")


def newcomer(folder):
    folder.mkdir()
    shop = Workshop(folder)
    del shop.environment["TRACEFOLD_THROTTLE"]
    # The pages' plain mpirun may ask for more ranks than there are cores.
    shop.environment.update(OMPI_MCA_rmaps_base_oversubscribe="1", OMPI_MCA_btl="self,vader", OMPI_MCA_pml="ob1",
                            OMPI_MCA_oob_tcp_if_include="lo")
    shutil.copytree(PROJECT / "examples", folder / "examples")
    return shop


def in_some_attempt(check, folder):
    """Another program may take a core for a moment, and then the times are not those of the page."""
    for attempt in range(2):
        try:
            return check(newcomer(folder / f"attempt{attempt}"))
        except AssertionError as error:
            print(error)
    check(newcomer(folder / "last"))


def shown_by(steps, words):
    return next(step for step in steps if words in step.command)


def check_tutorial(shop):
    follow(shop, steps_in(TUTORIAL))
    shop.folder /= "tutorial"
    before, after = shop.json("analyze", "before"), shop.json("analyze", "after")
    assert before["efficiency"]["load_balance"] == pytest.approx(2 / 3, abs=0.08)
    assert before["efficiency"]["transfer"] > 0.95 and after["efficiency"]["load_balance"] > 0.9
    assert before["findings"][0]["seconds"] / (2 * before["span_seconds"]) == pytest.approx(1 / 3, abs=0.08)
    assert shop.json("report", "first")["mpi"]["share"] == pytest.approx(1 / 3, abs=0.08)
    study = json.loads(shop.run("tracefold", "scaling", "alone", "after", "--json").stdout)
    assert study["points"][1]["speedup"] > 1.6
    assert "sum_pairs" in (shop / "before.html").read_text() and (shop / "scaling.svg").stat().st_size > 0


@needs_two_cores
def test_the_tutorial_finds_and_fixes_the_imbalance(tmp_path):
    in_some_attempt(check_tutorial, tmp_path)


def check_readme(shop):
    # The README takes a program of the reader's own for granted.
    (shop / "app.c").write_text((PROJECT / "examples/heat.c").read_text().replace(": 10000;", ": 100;"))
    steps = [step for step in steps_in(README) if not step.command.startswith("scripts/")]
    outputs = follow(shop, steps)

    sizes = shown_by(steps, "du -b")
    for shown, real in zip(sizes.shown, outputs[sizes.command].splitlines()):
        assert int(real.split()[0]) == pytest.approx(int(shown.split()[0]), rel=0.2)
    error = re.search(r"wall time.* ([-+][\d.]+)%", outputs[shown_by(steps, "tracefold replay").command])[1]
    assert abs(float(error)) < 10
    written = re.search(r"# writes (\S+)", shown_by(steps, "# writes").command)[1]
    profile, = shop.folder.glob(written.replace("DATE-TIME", "*"))
    assert shop.regions(profile)["MPI_Waitall"]["visits"] == 200 and "main" in shop.regions(profile)


@needs_two_cores
def test_the_readme_can_be_followed(tmp_path):
    in_some_attempt(check_readme, tmp_path)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


@pytest.fixture(scope="module")
def flags(module_shop):
    return long_flags_by_command(module_shop)


def test_the_table_of_commands_has_just_the_flags_that_exist(flags):
    page = (PROJECT / "docs/commands.md").read_text()
    listed = {}
    for name, rest in re.findall(r"^\| [A-Z].*? \| `([a-z]+) (.*?)` \|", page, re.M):
        listed.setdefault(name, {"--help"}).update(flags_in(rest.replace("-o ", "--output ")))
    assert listed == flags


def test_the_flags_and_settings_on_all_pages_exist(shop, flags):
    settings = set(shop.json("config", "--json")["settings"])
    options = set(re.findall(r"TRACEFOLD_\w+", " ".join(
        path.read_text() for path in [PROJECT / "CMakeLists.txt", *PROJECT.glob("*/CMakeLists.txt"),
                                      *PROJECT.glob("cmake/*.cmake")])))
    unknown = []
    for page in PAGES:
        text = page.read_text()
        unknown += [(page.name, name) for name in re.findall(r"TRACEFOLD_(?!WITH_)[A-Z_]+", text)
                    if name not in settings | options]
        for command, rest in re.findall(r"(?:`|tracefold )([a-z]+)( [^`#|\n]*)", text):
            if command in flags and command != "run":  # The flags after `run` are the program's.
                unknown += [(page.name, command, flag) for flag in flags_in(rest) - flags[command]]
    assert unknown == []


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\(docs/([\w-]+\.md)\)", README.read_text().split("## Manual")[1])) == \
        {page.name for page in PAGES[1:]}


def test_all_links_lead_somewhere():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_only_measured_figures_may_differ_from_a_page():
    step = Step("report", ["took 1.5 s (+3.0%) on rank 1", "...", "done"])
    check_output(step, "took  20 ms (-10.5%) on rank 1\nmore\ndone\n")
    for output in ["took 1.5 s (+3.0%) on rank 0\ndone\n", "took 1.5 s (+3.0%) on rank 1\n"]:
        with pytest.raises(AssertionError):
            check_output(step, output)
