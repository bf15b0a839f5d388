"""Scripts and programs that use a name of an earlier release keep working. Names are added to the list, never taken."""
import json
import re

import pytest

from harness import BUILD, launcher
from help_texts import flags_by_command
from stored import STORED, unpack

NAMES = STORED / "public-names.json"
MACHINE = STORED / "v1/machine.json"
# A stored run gives the same keys every time, also where they are its own names.
JSON_COMMANDS = {"report": ["report", "timed", "--tree"],
                 "report of histograms": ["report", "summed/trace.tfold"],
                 "info": ["info", "timed", "--messages"],
                 "score": ["score", "timed"],
                 "analyze": ["analyze", "timed"],
                 "predict": ["predict", "summed", "--machine", MACHINE],
                 "compare": ["compare", "timed", "summed"],
                 "scaling": ["scaling", "single", "summed"]}


def key_paths(value, above=""):
    if isinstance(value, list):
        return set().union(*(key_paths(item, above) for item in value))
    if isinstance(value, dict):
        return set().union(*(key_paths(item, f"{above}/{key}") or {f"{above}/{key}"} for key, item in value.items()))
    return set()


def json_keys(shop):
    outputs = {title: shop.run("tracefold", *words, "--json", status=None) for title, words in JSON_COMMANDS.items()}
    outputs["replay"] = shop.run(*launcher("openmpi", 1), "tracefold", "replay", "single", "--json")
    found = {title: json.loads(result.stdout) for title, result in outputs.items()} | {"dump": shop.events("timed")}
    return {title: key_paths(value) for title, value in found.items()}


def variables(shop):
    config = json.loads(shop.run("tracefold", "config", "--json").stdout)
    return {part: set(config[part]) for part in ("settings", "scorep_variables")}


def functions(shop):
    return {library: set(re.findall(r" T (\w+@@TRACEFOLD_\w+)", shop.run("nm", "-D", BUILD / "lib" / library).stdout))
            for library in ("libtracefold.so", "libtracefold_reader.so.1")}


KINDS = {"json_keys": json_keys, "flags": flags_by_command, "variables": variables, "functions": functions}


def unpack_runs(shop):
    for name in ("timed", "summed", "single"):
        unpack(shop, STORED / f"v1/run-{name}.tar.zst")


@pytest.mark.parametrize("kind", KINDS)
def test_no_released_name_is_gone(shop, kind):
    unpack_runs(shop)
    released, found = json.loads(NAMES.read_text())[kind], KINDS[kind](shop)
    assert released and all(released.values())
    gone = {owner: sorted(set(names) - found.get(owner, set())) for owner, names in released.items()}
    assert {owner: names for owner, names in gone.items() if names} == {}
