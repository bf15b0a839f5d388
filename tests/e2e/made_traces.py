"""OTF2 traces whose every number is known, for the page and the Perfetto export."""
import otf2
from otf2.enums import GroupType, Paradigm, RegionRole

START = 10 ** 12
STEP = 1_000_000
WORK = 100_000
SLOW_WORK = 700_000
BYTES = 1000
SLOW_RANK = 2


def write_ring(path, ranks, steps, work="work", file="ring.c", hosts=("left", "right"), skew=0, lost=None,
               helpers=0):
    """In each step of 1 ms, a rank works, sends (rank + 1) * BYTES to the next, and receives until 0.8 ms.

    The last rank's clock is behind by `skew`, and the rank `lost` has no record of its first send. At the end,
    rank 0 calls that many `helpers`, which take 1 ns, 2 ns and so on.
    """
    with otf2.writer.open(str(path), timer_resolution=10 ** 9, chunk_size_events=1 << 18,
                          chunk_size_definitions=1 << 18) as trace:
        define = trace.definitions
        nodes = [define.system_tree_node(host) for host in hosts]
        groups = [define.location_group(f"MPI Rank {rank}", system_tree_parent=nodes[rank * len(nodes) // ranks])
                  for rank in range(ranks)]
        threads = [define.location("Master thread", group=group) for group in groups]
        _, everyone = (define.group("", group_type=kind, paradigm=Paradigm.MPI, members=threads)
                       for kind in (GroupType.COMM_LOCATIONS, GroupType.COMM_GROUP))
        world = define.comm("MPI_COMM_WORLD", everyone)
        main, working = (define.region(name, source_file=file, begin_line_number=7, paradigm=Paradigm.COMPILER)
                         for name in ("main", work))
        send, receive = (define.region(name, paradigm=Paradigm.MPI, region_role=RegionRole.POINT2POINT)
                         for name in ("MPI_Send", "MPI_Recv"))
        for rank, thread in enumerate(threads):
            out = trace.event_writer_from_location(thread)
            start = START - (skew if rank == ranks - 1 else 0)
            out.enter(start, main)
            for now in range(start, start + steps * STEP, STEP):
                worked = now + (SLOW_WORK if rank == SLOW_RANK else WORK)
                out.enter(now, working)
                out.leave(worked, working)
                out.enter(worked, send)
                if rank != lost or now > start:
                    out.mpi_send(worked, (rank + 1) % ranks, world, (now - start) // STEP, (rank + 1) * BYTES)
                out.leave(worked + 10_000, send)
                out.enter(worked + 10_000, receive)
                sender = (rank - 1) % ranks
                out.mpi_recv(now + 800_000, sender, world, (now - start) // STEP, (sender + 1) * BYTES)
                out.leave(now + 800_000, receive)
            now += 800_000
            for length in range(1, helpers + 1 if rank == 0 else 0):
                helper = define.region(f"helper {length}", paradigm=Paradigm.COMPILER)
                out.enter(now, helper)
                out.leave(now := now + length, helper)
            out.leave(start + steps * STEP, main)
