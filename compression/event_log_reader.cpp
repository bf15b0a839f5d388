#include "compression/event_log_reader.hpp"

#include <memory>

#include "compression/event_log.hpp"

namespace tracefold {
namespace {

using namespace event_log;

[[noreturn, gnu::noinline]] void refuse(const char* why) { throw Error{why}; }

/// As ByteReader, but small enough to stay in registers.
class Numbers {
 public:
  explicit Numbers(ByteSpan block) : at_{block.data()}, end_{block.data() + block.size()} {
    if (!block.empty() && block.back() >= 0x80) refuse("the data ends in the middle of a number");
  }

  [[nodiscard]] bool at_end() const { return at_ == end_; }

  [[gnu::always_inline]] std::uint64_t next() {
    if (at_end()) refuse("the data ends in the middle of an event");
    std::uint64_t byte = *at_++;
    if (byte < 0x80) [[likely]] {
      return byte;
    }
    std::uint64_t value = byte - 0x80;
    for (unsigned shift = 7; byte >= 0x80; shift += 7) {
      byte = *at_++;
      value |= (byte & 0x7fU) << (shift % 64);
    }
    return value;
  }

 private:
  const std::uint8_t* at_;
  const std::uint8_t* end_;
};

template <class Id>
Id renumbered(Id id, std::span<const std::uint32_t> ids) {
  return static_cast<std::uint64_t>(id) < ids.size() ? ids[static_cast<std::size_t>(id)] : id;
}

/// Decodes straight into the batch that the sink gets, since this runs once for every event of a run.
class LogReader {
 public:
  explicit LogReader(Renumbering renumbering) : renumbering_{renumbering} {
    for (std::size_t kind = 0; kind < kEventKinds; ++kind) {
      for (const FieldSchema& field : schema_of(static_cast<EventKind>(kind)).fields) {
        if (field.role == FieldRole::Communicator) shapes_[kind].communicators |= 1U << shapes_[kind].size;
        ++shapes_[kind].size;
      }
    }
  }

  void read(ByteSpan block, EventSink& sink) {
    const std::span<const RegionId> regions = renumbering_.regions;
    const std::span<const SiteId> sites = renumbering_.sites;
    Nanoseconds time = 0;
    for (Numbers in{block}; !in.at_end();) {
      Event* event = events_.data();
      std::int64_t* values = values_.data();
      for (; event != events_.data() + kBatch && !in.at_end(); ++event) {
        event->data = values;
        event->size = 0;
        event->pause = 0;
        event->pause_is_last = false;
        std::uint64_t head = in.next();
        if (head % 4 == kCounters) [[unlikely]] {
          head = read_extras(in, head, *event, values);
        }
        if (head % 4 == kEnter) {
          event->kind = EventKind::Enter;
          event->region = renumbered(static_cast<RegionId>(head / 4), regions);
          event->site = renumbered(static_cast<SiteId>(in.next()), sites);
        } else if (head % 4 == kLeave) {
          event->kind = EventKind::Leave;
          event->region = renumbered(static_cast<RegionId>(head / 4), regions);
          event->site = kUnknownSite;
        } else {
          read_operation(in, head, *event, values);
        }
        event->time = time += in.next();
      }
      sink.consume({events_.data(), event});
    }
  }

 private:
  static constexpr std::size_t kBatch = 256;

  struct Shape {
    std::uint8_t size = 0;
    std::uint32_t communicators = 0;  ///< A bit for each field.
  };

  /// A pause and counters. Returns the head of the event itself.
  [[gnu::always_inline]] static std::uint64_t read_extras(Numbers& in, std::uint64_t head, Event& event,
                                                          std::int64_t*& values) {
    if (head == kPause) {
      const std::uint64_t pause = in.next();
      event.pause = static_cast<std::uint32_t>(pause / 2);
      event.pause_is_last = pause % 2 == 1;
      head = in.next();
    }
    if (head % 4 != kCounters) return head;
    if (head / 4 > kMaxValues) refuse("an event has too many values");
    event.size = static_cast<std::uint8_t>(head / 4);
    for (std::size_t i = 0; i < head / 4; ++i) *values++ = unzigzag(in.next());
    return in.next();
  }

  [[gnu::always_inline]] void read_operation(Numbers& in, std::uint64_t head, Event& event,
                                             std::int64_t*& values) const {
    if (head % 4 != kOperation || head / 4 >= kEventKinds || event.size != 0)
      refuse("an event is of no known kind");
    const Shape shape = shapes_[head / 4];
    event.kind = static_cast<EventKind>(head / 4);
    event.region = 0;
    event.site = kUnknownSite;
    event.size = shape.size;
    for (std::size_t i = 0; i < shape.size; ++i) values[i] = unzigzag(in.next());
    for (std::uint32_t rest = shape.communicators; rest != 0; rest &= rest - 1) {
      std::int64_t& field = values[std::countr_zero(rest)];
      field = renumbered(field, renumbering_.communicators);
    }
    values += shape.size;
  }

  Renumbering renumbering_;
  std::array<Shape, kEventKinds> shapes_{};
  std::array<Event, kBatch> events_{};
  std::array<std::int64_t, kBatch * kMaxValues> values_{};
};

}  // namespace

void read_event_log(BlockSource& source, EventSink& sink, Renumbering renumbering) {
  // Too large for the stack of a thread that the program made.
  const auto reader = std::make_unique<LogReader>(renumbering);
  for (ByteSpan block = source.next_block(); !block.empty(); block = source.next_block())
    reader->read(block, sink);
}

}  // namespace tracefold
