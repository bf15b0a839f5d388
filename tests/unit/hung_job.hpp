// Unfinished jobs, with the notes that their threads would have written.
#pragma once

#include <catch2/catch.hpp>
#include <sstream>

#include "adapters/mpi/note_writer.hpp"
#include "analysis/hangs/hang_report.hpp"
#include "model/operations.hpp"

namespace tracefold::test::hang_test {

using Catch::Contains;
using note::Awaited;
using note::Head;
using note::Kind;
using Life = Whereabouts::Life;
using Texts = std::vector<std::string>;

inline constexpr Nanoseconds kSecond = 1'000'000'000;
inline constexpr Nanoseconds kLong = 60 * kSecond;

inline Awaited from(std::int64_t peer, int tag = 0, int comm = 0) {
  return Awaited::of(Kind::Receive, comm, peer, tag);
}
inline Awaited to(std::int64_t peer, int tag = 0, int comm = 0) {
  return Awaited::of(Kind::Send, comm, peer, tag);
}

/// A job in which every rank is in `main`, until it is put elsewhere. A tick is a nanosecond.
class Job {
 public:
  explicit Job(int ranks) {
    definitions().regions = {{.name = "app", .role = RegionRole::Program}, {.name = "main"}};
    definitions().sites.push_back({"app", 16, "/src/app.c", 12});
    definitions().communicators = {{.members = RankList::range(0, ranks)}, {}};
    definitions().processes.assign(static_cast<std::size_t>(ranks), {.communicators = {0, 1}});
    seen.ranks.assign(static_cast<std::size_t>(ranks), Life::Running);
    for (int rank = 0; rank < ranks; ++rank) add_thread(rank, 0);
  }

  /// Returns the number by which the other functions know it. A rank's first thread has the rank's.
  int add_thread(int rank, std::uint32_t number) {
    seen.threads.push_back({.location = static_cast<std::uint32_t>(definitions().locations.size()),
                            .stack = {{0, 0, kLong}, {1, 0, kLong}},
                            .ticks_at_last_sign = 2 * kLong,
                            .nanoseconds_per_tick = 1});
    definitions().locations.push_back({.rank = static_cast<std::uint32_t>(rank), .thread = number});
    return static_cast<int>(seen.threads.size()) - 1;
  }

  /// The processes number it 2, 3 and so on, which is not its id.
  void add_communicator(const std::vector<int>& members, const std::vector<int>& others = {}) {
    definitions().communicators.emplace_back();
    for (Process& process : definitions().processes)
      process.communicators.push_back(static_cast<CommId>(definitions().communicators.size()));
    definitions().communicators.push_back({.members = RankList{members}, .other_members = RankList{others}});
  }

  void enter(int thread, const std::string& call, Nanoseconds length = kLong) {
    at(thread).stack.resize(2);
    at(thread).stack.push_back({region_for(call), 1, length});
  }

  void block(int thread, const std::string& call, const std::vector<Awaited>& awaited,
             std::uint64_t flags = 0, Nanoseconds length = kLong) {
    enter(thread, call, length);
    mpi::NoteWriter notes = writer(thread);
    notes.begin();
    for (std::size_t i = 0; i < awaited.size(); ++i) notes.list(i, awaited[i]);
    notes.publish(Head::of(note::State::Blocks, note::mark_of(call), flags).plus(awaited.size()));
  }

  void meet(int thread, const std::string& call, std::uint32_t number, int comm = 0,
            int root = op::kAnyPeer) {
    writer(thread).note_collective(comm, number);
    block(thread, call, {Awaited::of(Kind::Collective, comm, root, number, note::mark_of(call))});
  }

  /// In turn for each of `awaited`, every 10 microseconds for 10 ms, and once more at `until`.
  void poll(int thread, const std::vector<Awaited>& awaited, Ticks until = 2 * kLong) {
    const Head head = Head::of(note::State::Polls, note::mark_of("MPI_Test"));
    for (std::size_t poll = 0; poll <= 1000; ++poll) {
      if (writer(thread).note_poll(head, poll == 1000 ? until : kLong + 10'000 * poll))
        writer(thread).list_polled(awaited[poll % awaited.size()]);
    }
  }

  Whereabouts::Thread& at(int thread) { return seen.threads[static_cast<std::size_t>(thread)]; }
  mpi::NoteWriter writer(int thread) { return mpi::NoteWriter{&at(thread).waits}; }
  Definitions& definitions() { return seen.definitions; }
  [[nodiscard]] HangReport report() const { return explain_whereabouts(seen); }
  [[nodiscard]] Json json() const { return json_of(report()); }

  [[nodiscard]] Texts kinds() const {
    Texts kinds;
    for (const HangReport::Finding& finding : report().findings) kinds.push_back(finding.kind);
    return kinds;
  }
  [[nodiscard]] std::string finding(std::size_t index = 0) const { return report().findings.at(index).text; }
  [[nodiscard]] std::string text() const {
    std::ostringstream out;
    write_text(out, report());
    return out.str();
  }

  Whereabouts seen;

 private:
  RegionId region_for(const std::string& call) {
    std::vector<Region>& regions = definitions().regions;
    const auto id = static_cast<RegionId>(std::ranges::find(regions, call, &Region::name) - regions.begin());
    if (id == regions.size()) regions.push_back({.name = call, .paradigm = Paradigm::Mpi});
    return id;
  }
};

/// Ranks 0 and 1 receive from each other.
inline Job pair_in_deadlock(int ranks = 2) {
  Job job{ranks};
  job.block(0, "MPI_Recv", {from(1, 5)});
  job.block(1, "MPI_Recv", {from(0, 5)});
  return job;
}

}  // namespace tracefold::test::hang_test
