#include "runtime/recorder/sinks.hpp"

#include <catch2/catch.hpp>

#include "compression/event_log_reader.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

constexpr LibraryCall kInitCall{"I", RegionRole::Function, LibraryCall::Milestone::StartsMpi};
constexpr LibraryCall kSend{"S", RegionRole::PointToPoint};

/// Calls of all kinds, with callbacks, skipped leaves, pauses and a clock that stumbles.
class RandomRecords {
 public:
  explicit RandomRecords(std::uint64_t seed) : random_{seed} {
    add(header_of(RecordType::LibraryEnter, address_of(&kInitCall)), {900, 1});
    add(header_of(RecordType::LibraryLeave), {});
    while (words.size() < 200'000) call(900);
  }

  std::vector<Word> words;
  std::vector<std::size_t> drains;

 private:
  void add(Word header, std::initializer_list<Word> rest) {
    if (random_.one_in(900)) drains.push_back(words.size());
    time_ += random_.below(40);
    words.insert(words.end(), {header, time_ - random_.below(3)});
    words.insert(words.end(), rest);
  }

  void call(Word frame) {
    if (random_.one_in(500)) add(header_of(RecordType::Pause), {time_});
    if (random_.one_in(4)) return call_library(frame);
    const Word function = 1 + random_.below(3);
    const bool is_addressed = function == 3;
    add(header_of(is_addressed ? RecordType::AddressedEnter : RecordType::FunctionEnter, function * 100),
        {frame, random_.below(2)});
    while (frame > 860 && random_.one_in(2)) call(frame - 10);
    if (random_.one_in(200)) return;
    add(header_of(is_addressed ? RecordType::AddressedLeave : RecordType::FunctionLeave, function * 100),
        {frame});
  }

  void call_library(Word frame) {
    add(header_of(RecordType::LibraryEnter, address_of(&kSend)), {frame, 5 + random_.below(2)});
    if (frame > 860 && random_.one_in(10)) call(frame - 10);
    while (random_.one_in(2))
      add(header_of(RecordType::Operation, static_cast<Word>(EventKind::Send)), {0, random_.below(2), 7, 8});
    add(header_of(RecordType::LibraryLeave), {});
  }

  Random random_;
  Word time_ = 10;
};

enum class Mode { Profile, Folded, Trace, Exact };

struct Recording {
  /// Without `takes_shortcut`, records go one by one through the decoder's general path.
  Recording(const RandomRecords& records, Mode mode, bool takes_shortcut) {
    const auto is_mpi = [this](RegionId region) {
      return decoder->catalog().regions()[region].paradigm == Paradigm::Mpi;
    };
    if (mode == Mode::Profile) sinks.profile.emplace(0);
    if (mode == Mode::Folded || mode == Mode::Exact)
      sinks.folder.emplace(Folder::Setup{0, is_mpi, 1U << 30U}, spool);
    if (mode == Mode::Trace || mode == Mode::Exact) sinks.log.emplace(blocks);
    if (mode == Mode::Folded) {
      sinks.rounds.emplace([is_mpi](RegionId region) {
        if (region == 1) return RoundMeter::Meaning::Init;
        return is_mpi(region) ? RoundMeter::Meaning::Call : RoundMeter::Meaning::Compute;
      });
    }
    RecordDecoder::Setup setup{.stack_low = 10, .stack_high = 1000, .shortcut = sinks.shortcut_for(decoder)};
    REQUIRE(setup.shortcut);
    if (!takes_shortcut) setup.shortcut = [](const Word* record, const Word* /*end*/) { return record; };
    decoder.emplace(setup, 0, sinks);
    const TickScale scale{0, 0, std::uint64_t{1} << TickScale::kRateShift};
    std::size_t done = 0;
    for (const std::size_t end : records.drains) {
      // The fast one runs out of time as early as it may, and goes on from there.
      while (done < end) {
        const std::size_t taken = decoder->decode(std::span{records.words}.first(end).subspan(done), scale,
                                                  [=] { return takes_shortcut; });
        done += taken;
        if (done < end) shortest_drain = std::min(shortest_drain, taken);
        if (done < end) longest_drain = std::max(longest_drain, taken);
      }
    }
    decoder->close(0, {});
  }

  std::vector<StoredEvent> logged() {
    EventStore store;
    sinks.log->flush();
    read_event_log(blocks, store);
    return store.events;
  }

  std::vector<std::uint64_t> totals() {
    std::vector<std::uint64_t> numbers;
    if (sinks.rounds) {
      for (const RoundSeries& series : sinks.rounds->finish())
        numbers.insert(numbers.end(), {series.rounds, series.sum});
      return numbers;
    }
    const Profile& profile = sinks.profile->profile();
    for (PathId path = 0; path < profile.tree().size(); ++path) {
      const PathTotals& own = profile.totals(path);
      numbers.insert(numbers.end(), {profile.tree()[path].region, own.visits, own.inclusive, own.shortest,
                                     own.longest, own.traffic.bytes[Traffic::kSent]});
    }
    return numbers;
  }

  // Of those that were cut short.
  std::size_t shortest_drain = SIZE_MAX;
  std::size_t longest_drain = 0;
  Spool spool{"/tmp"};
  BlockStore blocks;
  Sinks sinks;
  std::optional<RecordDecoder> decoder;
};

}  // namespace

TEST_CASE("a decoder that is restored at any drain goes on as the first would have") {
  const RandomRecords records{GENERATE(1U, 2U)};
  const std::span<const Word> words = std::span{records.words}.first(records.drains.at(12));
  const TickScale scale{0, 0, std::uint64_t{1} << TickScale::kRateShift};
  const RecordDecoder::Setup setup{.stack_low = 10, .stack_high = 1000};
  for (const std::size_t cut : std::span{records.drains}.first(12)) {
    EventStore whole;
    RecordDecoder first{setup, 0, whole};
    first.decode(words.first(cut), scale);
    REQUIRE(first.event_count() == whole.events.size());
    ByteWriter saved;
    first.save(saved);
    EventStore pieced = whole;
    RecordDecoder second{setup, 0, pieced};
    second.restore(first.catalog().notes(), saved.bytes());
    for (RecordDecoder* decoder : {&first, &second}) {
      decoder->decode(words.subspan(cut), scale);
      decoder->close(0, {});
    }
    CHECK((pieced.events == whole.events));
    CHECK(second.summary() == first.summary());
  }
}

TEST_CASE("each mode's own loop gives what the general path gives") {
  const std::uint64_t seed = GENERATE(range(0U, 4U));
  const Mode mode = GENERATE(Mode::Profile, Mode::Folded, Mode::Trace, Mode::Exact);
  CAPTURE(seed, mode);
  const RandomRecords records{seed};
  Recording fast{records, mode, true};
  Recording general{records, mode, false};
  CHECK(fast.decoder->summary().events > 40'000);
  CHECK(fast.decoder->summary() == general.decoder->summary());
  CHECK(fast.shortest_drain >= RecordDecoder::kLeastWords);
  CHECK(fast.longest_drain == Approx(1.5 * RecordDecoder::kLeastWords).epsilon(0.34));
  if (fast.sinks.log) {
    const std::vector<StoredEvent> events = fast.logged();
    CHECK(events.size() == fast.decoder->summary().events);
    CHECK((events == general.logged()));
  }
  if (fast.sinks.folder) CHECK((fast.sinks.folder->next_trace() == general.sinks.folder->next_trace()));
  if (fast.sinks.profile || fast.sinks.rounds) {
    const std::vector<std::uint64_t> totals = fast.totals();
    CHECK(totals.size() > 4);
    CHECK(totals == general.totals());
  }
}
