"""OTF2 traces from lists of calls, so that every time in them is known."""
import otf2
from otf2.enums import GroupType, Paradigm, RegionRole

MILLISECOND = 1_000_000


def call(name, milliseconds=0, *callees):
    """It takes that long by itself, before its callees."""
    return name, milliseconds, callees


def main(*callees, start=100):
    return call("main", 0, call("MPI_Init", start), *callees, call("MPI_Finalize", 1))


def write_run(path, ranks, program="app"):
    """`ranks` has the outermost call of each. Returns the path."""
    with otf2.writer.open(str(path), timer_resolution=10 ** 9, chunk_size_events=1 << 18,
                          chunk_size_definitions=1 << 18) as trace:
        define = trace.definitions
        node = define.system_tree_node("node")
        threads = [define.location("Master thread", group=define.location_group(f"MPI Rank {rank}",
                                                                                system_tree_parent=node))
                   for rank in range(len(ranks))]
        define.group("", group_type=GroupType.COMM_LOCATIONS, paradigm=Paradigm.MPI, members=threads)
        define.comm("MPI_COMM_WORLD",
                    define.group("", group_type=GroupType.COMM_GROUP, paradigm=Paradigm.MPI, members=threads))
        regions = {program: define.region(program, paradigm=Paradigm.MEASUREMENT_SYSTEM,
                                          region_role=RegionRole.ARTIFICIAL)}

        def write(out, now, name, milliseconds, callees):
            if name not in regions:
                paradigm = {"MPI_": Paradigm.MPI, "!$om": Paradigm.OPENMP}.get(name[:4], Paradigm.COMPILER)
                regions[name] = define.region(name, paradigm=paradigm)
            out.enter(now, regions[name])
            now += round(milliseconds * MILLISECOND)
            for callee in callees:
                now = write(out, now, *callee)
            out.leave(now, regions[name])
            return now

        for thread, outermost in zip(threads, ranks):
            write(trace.event_writer_from_location(thread), 10 ** 12, *call(program, 0, outermost))
    return path
