"""What the program's help says that it takes."""
import re


def flags_by_command(shop):
    """Short and long ones."""
    listing = re.search(r"subcommands:\n(.*?)\n\n", shop.run("tracefold", "--help").stdout, re.S | re.I)[1]
    names = re.findall(r"^  (\w+)  ", listing, re.M)
    assert {"run", "report", "replay", "config"} <= set(names)
    flags = {}
    for name in names:
        text = shop.run("tracefold", name, "--help").stdout
        assert shop.run("tracefold", name, "-h").stdout == text
        flags[name] = {flag for pair in re.findall(r"^ +(?:(-\w), *)?(--[\w-]+)", text, re.M) for flag in pair if flag}
    return flags


def long_flags_by_command(shop):
    return {name: {flag for flag in flags if flag.startswith("--")} for name, flags in flags_by_command(shop).items()}
