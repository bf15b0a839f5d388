"""What viewers and analysers rely on in OTF2's records of threads."""
from collections import Counter, defaultdict

from otf2 import events as records

from otf2_checks import checked_archive, rank_of, word

CLOCK_SLACK = 200  # Nanoseconds by which the times of two threads may disagree.


class Threads:
    def __init__(self, shop, run, is_whole=True):
        self.archive = checked_archive(shop, run, for_scalasca=False)
        self.counts = Counter(type(event).__name__ for events in self.archive.events.values() for event in events)
        self.stays = defaultdict(lambda: defaultdict(list))  # By team and location: (begin, barriers, end).
        self.holds = defaultdict(dict)  # By lock and order: (acquired, released).
        self.tasks = defaultdict(Counter)
        self.steps = defaultdict(dict)
        for location, events in self.archive.events.items():
            self.follow(location, events)
        assert self.counts["ThreadFork"] == self.counts["ThreadJoin"]
        for holds in self.holds.values():
            assert sorted(holds) == list(range(1, len(holds) + 1))
        if is_whole:
            assert self.tasks["ThreadTaskCreate"] == self.tasks["ThreadTaskComplete"]
            assert set(self.tasks["ThreadTaskCreate"].values()) <= {1}
            for team, by_location in self.stays.items():
                assert set(by_location) == set(team.group.members)
                assert len({len(stays) for stays in by_location.values()}) == 1

    def follow(self, location, events):
        teams = []
        for event in events:
            kind = type(event).__name__
            if kind == "ThreadTeamBegin":
                assert word(event.thread_team.group.paradigm) == "OPENMP"
                teams.append((event.thread_team, event.time, []))
            elif kind == "ThreadTeamEnd":
                team, begin, barriers = teams.pop()
                assert team is event.thread_team
                self.stays[team][location].append((begin, barriers, event.time))
            elif kind == "Enter" and teams and "barrier" in event.region.name:
                teams[-1][2].append(event.time)
            elif kind in ("ThreadAcquireLock", "ThreadReleaseLock"):
                holds = self.holds[rank_of(location), word(event.model), event.lock_id]
                holds.setdefault(event.acquisition_order, []).append(event.time)
                assert len(holds[event.acquisition_order]) == (1 if "Acquire" in kind else 2)
            elif kind.startswith("ThreadTask"):
                assert event.thread_team is teams[-1][0]
                self.tasks[kind][event.thread_team, event.creating_thread, event.generation_number] += 1
            elif isinstance(event, (records.ThreadCreate, records.ThreadBegin, records.ThreadWait, records.ThreadEnd)):
                assert location in event.thread_contingent.group.members
                steps = self.steps[rank_of(location), event.sequence_count]
                assert steps.setdefault(kind, event.time) == event.time
        assert not teams

    def check_times(self):
        """Nobody leaves a region before all have reached its last barrier, and a lock has one holder."""
        for by_location in self.stays.values():
            for region in zip(*by_location.values()):
                assert len({len(barriers) for _, barriers, _ in region}) == 1
                ends = [end for *_, end in region]
                assert max([begin, *barriers][-1] for begin, barriers, _ in region) <= min(ends) + CLOCK_SLACK
        for holds in self.holds.values():
            for order in range(1, len(holds)):
                assert holds[order][1] <= holds[order + 1][0] + CLOCK_SLACK
        for steps in self.steps.values():
            times = [steps[kind] for kind in ("ThreadCreate", "ThreadBegin", "ThreadEnd", "ThreadWait") if kind in steps]
            assert times == sorted(times)
        return self

    def acquisitions(self):
        return sorted(map(len, self.holds.values()))

    def names(self):
        return [location.name for location in self.archive.definitions.locations]


def printed_records(shop, anchor):
    """Each location's, without the numbers of definitions."""
    by_location = defaultdict(list)
    for line in shop.run("otf2-print", anchor).stdout.splitlines():
        words = [each for each in line.split() if not each.startswith("<")]
        if len(words) > 2 and words[1].isdigit():
            by_location[words[1]].append(words)
    return by_location
