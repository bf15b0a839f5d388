// The decoder's inner loop, which is compiled once for each kind of lane.
#pragma once

#include "runtime/record_decoder.hpp"

namespace tracefold {

/// Nearly all records are calls, returns and operations that fit the stack as it is. This takes those, and
/// stops at any other. It sets members one by one, since copying a struct that was just built stalls the
/// processor.
template <class Lane>
[[gnu::always_inline]] inline const Word* RecordDecoder::decode_plain(const Word* record, const Word* end,
                                                                      Lane& lane) {
  OpenRegion* top = stack_.lend_top();
  Nanoseconds time = last_time_;
  std::uint64_t events = 0;
  const auto read_time = [&] { time = std::max(time, scale_(record[1])); };
  const auto open = [&](Kind kind, Word plain_exit) -> const Catalog::Call* {
    const Word header = record[0];
    const Word frame = record[2];
    const Word site = record[3];
    const PlainCall& known = plain_call_slot(header, site);
    if (frame >= top->frame || !is_placed(frame)) [[unlikely]] {
      return nullptr;
    }
    if (known.header != header || known.site != site) [[unlikely]] {
      if (!admit_plain_call(record)) return nullptr;
    }
    read_time();
    ++top;
    top->frame = frame;
    top->header = header;
    top->site = site;
    top->region = known.call.region;
    top->kind = kind;
    top->plain_exit = plain_exit;
    top->entered = time;
    record += 4;
    return &known.call;
  };

  for (; record < end; ++events) {
    const RecordType type = type_of(record[0]);
    if (type == RecordType::FunctionEnter || type == RecordType::AddressedEnter) {
      const Catalog::Call* call = open(Kind::Function, record[2]);
      if (call == nullptr) break;
      lane.enter(call->region, call->site, time);
    } else if (type == RecordType::FunctionLeave || type == RecordType::AddressedLeave) {
      if (record[2] != top->plain_exit) break;
      if (type == RecordType::AddressedLeave && payload_of(record[0]) != payload_of(top->header)) break;
      read_time();
      record += 3;
      const OpenRegion& left = *top--;
      lane.leave(left.region, time);
      if (setup_.throttles && throttle_.count_visit(left.region, left.entered, time)) [[unlikely]] {
        due_for_muting_ = left.header;
        end = record;
      }
    } else if (type == RecordType::LibraryEnter) {
      const Catalog::Call* call = library_depth_ == 0 ? open(Kind::Library, kLibraryExit) : nullptr;
      if (call == nullptr) break;
      library_depth_ = 1;
      ++library_calls_;
      lane.enter_library(call->region, call->site, time);
    } else if (type == RecordType::LibraryLeave) {
      if (top->plain_exit != kLibraryExit) break;
      read_time();
      record += 2;
      const OpenRegion& left = *top--;
      end_outermost_library_call(left.entered, time);
      lane.leave_library(left.region, time);
    } else if (type == RecordType::Operation) {
      if (record[1] != 0) read_time();
      const auto kind = static_cast<std::uint8_t>(record[0]);
      const Event event{.time = time,
                        .data = reinterpret_cast<const std::int64_t*>(record + 2),
                        .kind = static_cast<EventKind>(kind),
                        .size = field_counts_[kind]};
      record += 2 + event.size;
      ++operations_;
      lane.operation(event);
    } else {
      break;
    }
  }
  stack_.return_top(top);
  last_time_ = time;
  summary_.events += events;
  return record;
}

}  // namespace tracefold
