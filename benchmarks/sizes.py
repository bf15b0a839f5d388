"""The bytes of one run in each timing mode, beside OTF2 and the peers."""
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import workloads
from bench import Bench, CommandFailed, launcher, print_table, print_target

TIMINGS = ["exact", "100ns", "1us", "histogram"]
PEER_SECONDS = 600
LONG_RUN_STEPS = 160_000


@dataclass
class Peer:
    """Any of `preloads` is an LD_PRELOAD list that makes a program write `pattern`. The smallest result counts."""
    preloads: list[str]
    pattern: str
    settings: list[str]


@dataclass
class Row:
    program: str
    ranks: int
    peers: dict[str, int | None]
    folded: dict[str, int] = field(default_factory=dict)
    gain: dict[str, float] = field(default_factory=dict)  # Over the same run's OTF2 under zstd.
    events: int = 0
    otf2: int = 0
    zstd: int = 0
    timestamp_bits: float = 0
    entropy: float = 0


def measure_peer(bench: Bench, peer: Peer, ranks: int, command: list[str]) -> int | None:
    sizes = []
    for preload in peer.preloads:
        try:
            bench.run("timeout", PEER_SECONDS, *launcher(ranks), "env", f"LD_PRELOAD={preload}", *peer.settings,
                      *command)
            sizes.append(sum(file.stat().st_size for file in bench.folder.glob(f"{peer.pattern}/*")))
        except CommandFailed as failure:
            print(str(failure).splitlines()[0])
        for folder in bench.folder.glob(peer.pattern):
            shutil.rmtree(folder)
    return min(filter(None, sizes), default=None)


def archive_files(bench: Bench) -> list[Path]:
    return sorted(bench.results.glob("traces.*")) + sorted(bench.results.glob("traces/*"))


def archive_sizes(bench: Bench) -> tuple[int, int]:
    """Of all its files as one stream, and of that under zstd."""
    archive = bench.folder / "archive"
    archive.write_bytes(b"".join(path.read_bytes() for path in archive_files(bench)))
    bench.run("zstd", "-19", "-f", archive)
    return archive.stat().st_size, archive.with_suffix(".zst").stat().st_size


def measure(bench: Bench, program: str, ranks: int, command: list[str], peers: dict[str, Peer]) -> Row:
    row = Row(program, ranks, {name: measure_peer(bench, peer, ranks, command) for name, peer in peers.items()})
    for timing in TIMINGS:
        bench.record(*launcher(ranks), "tracefold", "run", *command, mode="trace,folded", timing=timing)
        info = bench.info(bench.folded)
        otf2, zstd = archive_sizes(bench)
        row.folded[timing], row.gain[timing] = info["bytes"]["total"], zstd / info["bytes"]["total"]
        if timing == "exact":
            stamps, row.entropy = map(float, bench.run(bench.programs / "decode_file", "entropy", bench.folded).split())
            row.events, row.otf2, row.zstd = info["events"], otf2, zstd
            row.timestamp_bits = 8 * info["parts"]["timestamps"] / stamps
        bench.clear_results()
    return row


def print_rows(rows: list[Row], peers: dict[str, Peer]) -> None:
    table = [["", "ranks", "events", "OTF2", "+ zstd -19", *peers, *TIMINGS]]
    for row in rows:
        figures = [row.ranks, row.events, row.otf2, row.zstd, *row.peers.values(), *map(row.folded.get, TIMINGS)]
        table.append([row.program, *("-" if figure is None else f"{figure:,}" for figure in figures)])
    print_table("Bytes (one run each)", table)
    table = [["", "ranks", "zstd / exact", "zstd / 1us", "bits a timestamp", "their entropy"]]
    table += [[row.program, str(row.ranks), f"{row.gain['exact']:.1f}",
               f"{row.gain['1us']:.1f}", f"{row.timestamp_bits:.2f}", f"{row.entropy:.2f}"]
              for row in rows]
    print_table("Timestamps", table)


def print_targets(rows: list[Row]) -> None:
    def named(failing: list[Row]) -> list[str]:
        return [f"{row.program} on {row.ranks}" for row in failing]

    for timing, on_lammps, on_nas in (("exact", 4, 3), ("1us", 25, 10)):
        print_target(f"{timing} is {on_lammps} times smaller than OTF2 + zstd on LAMMPS, and {on_nas} on NAS",
                     named([row for row in rows if row.gain[timing]
                            < (on_lammps if row.program == workloads.LAMMPS else on_nas)]))
    print_target("exact timestamps take at most 15% more than their entropy",
                 named([row for row in rows if row.timestamp_bits > 1.15 * row.entropy]))
    compared = [(row, size) for row in rows for size in row.peers.values() if size]
    if compared:
        print_target("histogram mode is no larger than any peer that was measured",
                     named([row for row, size in compared if row.folded["histogram"] > size]))


def report_long_run(bench: Bench) -> None:
    bench.record(*launcher(2), *workloads.heat(bench, LONG_RUN_STEPS)["heat"], 8, mode="trace,folded")
    events, folded = bench.info(bench.folded)["events"], bench.folded.stat().st_size
    otf2 = sum(path.stat().st_size for path in archive_files(bench))
    bench.clear_results()
    print(f"\nheat on 2 ranks: {events:,} events, OTF2 {otf2:,} bytes, histogram mode {folded:,}: "
          f"{otf2 / folded:,.0f} times smaller")
    print_target("1,000 times at 10 million events", ["heat"] if otf2 < 1000 * folded else [])


def report(bench: Bench, melt: Path, nas: Path | None, nas_ranks: list[int], scalatrace: list[str],
           pilgrim: list[str]) -> None:
    peers = {"ScalaTrace": Peer(scalatrace, "trace_*", []),
             "Pilgrim": Peer(pilgrim, "pilgrim-logs", ["PILGRIM_TIMING_MODE=HIST"])}
    for name, peer in peers.items():
        if not peer.preloads:
            print(f"Absent, and not measured: {name} (--{name.lower()})")
    rows = [measure(bench, name, 2, command, peers) for name, command in workloads.lammps(bench, melt).items()]
    rows += [measure(bench, name, ranks, command, peers)
             for name, command in workloads.nas(nas, "W").items() for ranks in nas_ranks]
    if rows:
        print_rows(rows, peers)
        print_targets(rows)
    report_long_run(bench)
