"""The table's columns: how a program is built and started under each tool, and what it must leave behind."""
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass

from bench import Bench, CommandFailed
from overhead.table import CONTROL

RESULTS = "results"


@dataclass(frozen=True)
class Tool:
    name: str
    family: str  # Tools of one family run the same binary.
    settings: tuple[str, ...] = ()
    starter: tuple[str, ...] = ()
    evidence: str = ""  # A pattern for the files that show that it recorded.
    keeps_every_event: bool = False

    @property
    def is_ours(self) -> bool:
        return self.family == "tracefold"

    def command(self, program: Sequence[object], *settings: str, preload: bool = False) -> list[str]:
        """`preload` is for a program that was not built with the wrapper."""
        starter = ("tracefold", "run") if preload and self.is_ours else self.starter
        return ["env", *self.settings, *(settings if self.is_ours else ()), *starter, *map(str, program)]

    def check(self, bench: Bench) -> None:
        """A tool that records nothing would look cheap."""
        if self.evidence and not any(file.stat().st_size for file in bench.folder.glob(self.evidence)):
            raise CommandFailed(f"{self.name} wrote no {self.evidence}")
        if self.is_ours and not json.loads((bench.folder / RESULTS / "manifest.json").read_text())["complete"]:
            raise CommandFailed(f"the recording in {self.name} is incomplete")


def mode(name: str, value: str, timing: str, file: str, keeps_every_event: bool) -> Tool:
    settings = (f"TRACEFOLD_MODE={value}", f"TRACEFOLD_TIMING={timing}", f"TRACEFOLD_DIR={RESULTS}")
    return Tool(name, "tracefold", settings, (), f"{RESULTS}/{file}", keeps_every_event)


def score_p(name: str, traces: bool, files: str) -> Tool:
    """With memory for the whole trace, as its manual advises, so that it never flushes during the run."""
    settings = (f"SCOREP_ENABLE_TRACING={traces}", f"SCOREP_ENABLE_PROFILING={not traces}",
                f"SCOREP_EXPERIMENT_DIRECTORY={RESULTS}", *(["SCOREP_TOTAL_MEMORY=1G"] if traces else []))
    return Tool(name, "scorep", settings, (), f"{RESULTS}/{files}", traces)


def pilgrim(preload: str) -> Tool:
    return Tool(PILGRIM, "plain", (f"LD_PRELOAD={preload}", "PILGRIM_TIMING_MODE=HIST"), (), "pilgrim-logs/*")


def mpip(preload: str) -> Tool:
    return Tool(MPIP, "plain", (f"LD_PRELOAD={preload}",), (), "*.mpiP")


PILGRIM, MPIP = "Pilgrim", "mpiP"
PLAIN = Tool("baseline", "plain")
PLAIN_AGAIN = Tool(CONTROL, "plain")
MODES = [mode("`profile`", "profile", "histogram", "profile.cubex", False),
         mode("`folded`", "folded", "histogram", "trace.tfold", False),
         mode("`trace`", "trace", "histogram", "traces/*.evt", True),
         mode("`exact`", "folded", "exact", "trace.tfold", True)]
SCORE_P = [score_p("Score-P profile", False, "profile.cubex"), score_p("Score-P trace", True, "traces/*.evt")]
UFTRACE = Tool("uftrace", "uftrace", (), ("uftrace", "record", "--no-libcall", "--no-event"),
               "uftrace.data/[0-9]*.dat", True)
EZTRACE = Tool("EZTrace", "plain", (), ("eztrace", "-t", "openmpi"), "*_trace/*/*.evt", True)

OURS = [tool.name for tool in MODES]
COLUMNS = [CONTROL, *OURS, *(tool.name for tool in SCORE_P), UFTRACE.name, PILGRIM, MPIP, EZTRACE.name]


def installed(program: str, tools: list[Tool]) -> list[Tool]:
    return tools if shutil.which(program) else []
