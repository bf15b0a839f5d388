#include "compression/field_cursor.hpp"

#include <algorithm>

#include "compression/limits.hpp"
#include "model/annotations.hpp"
#include "model/traffic.hpp"

namespace tracefold {

void FieldCursor::Stream::skip(std::uint64_t count) {
  if (lagged.has_lag()) limits::check_one_by_one(count);
  for (; lagged.has_lag() && count > 0; --count) advance();
  code = wrapping_add(code, wrapping_mul(differences.skip(count), scale));
}

FieldCursor::FieldCursor(const Step& step, const Definitions& definitions, std::uint32_t location)
    : kind_{step.kind}, size_{step.fields.size()} {
  const std::uint32_t rank = definitions.locations[location].rank;
  for (std::uint32_t field = 0; field < size_; ++field) {
    const FieldRole role = schema_of(kind_).fields[field].role;
    const Field::Form& form = step.fields[field].chosen();
    const Column& column = form.columns.at(location);
    Stream stream{field,
                  role,
                  column.table.front(),
                  column.scale,
                  PatternCursor{column.pattern},
                  LaggedDifferences{column.lag},
                  definitions.processes[rank].communicators,
                  {}};
    if (role == FieldRole::Peer) {
      const Membership self =
          membership_of(definitions, rank, step.fields.front().chosen().columns.at(location).table.front());
      for (const std::int64_t code : column.table) stream.peers.push_back(decode_peer(code, form.form, self));
      stream.code = 0;
    } else if (is_request(role)) {
      request_field_ = std::exchange(stream.field, kRequestCode);
      request_role_ = role;
    }
    values_[stream.field] = stream.value();
    if (!column.pattern.empty()) streams_.push_back(std::move(stream));
  }
}

bool FieldCursor::is_constant(std::size_t field) const {
  return field != request_field_ && std::ranges::count(streams_, field, &Stream::field) == 0;
}

void FieldCursor::skip(std::uint64_t visits, RequestSteps& requests, Detail detail,
                       const std::function<void(const Event&, std::uint64_t)>& tally) {
  std::vector<Stream*> watched;
  std::vector<Stream*> request;
  for (Stream& stream : streams_) {
    if (is_request(stream.role)) {
      request.push_back(&stream);
    } else if ((stream.role != FieldRole::Plain && stream.role != FieldRole::Label) ||
               (detail == Detail::Traffic &&
                (is_annotation(kind_) || Traffic::depends_on(schema_of(kind_).fields[stream.field])))) {
      watched.push_back(&stream);
    } else {
      stream.skip(visits);
    }
  }
  const Event operation{.data = values_.data(), .kind = kind_, .size = static_cast<std::uint8_t>(size_)};
  pass_together(watched, visits, 1, [&](std::uint64_t times) { tally(operation, times); });
  pass_together(request, visits, 1,
                [&](std::uint64_t times) { requests.decode(values_[kRequestCode], request_role_, times); });
}

/// Keeps a mark of doubling age. When the streams are back at its values, what lay between is one period.
void FieldCursor::pass_together(std::span<Stream* const> streams, std::uint64_t visits, std::uint64_t times,
                                const std::function<void(std::uint64_t)>& tally) {
  const auto skip_all = [&](std::uint64_t count) {
    for (Stream* stream : streams) stream->skip(count);
    visits -= count;
  };
  std::array<std::int64_t, kMaxValues> marked{};
  std::uint64_t period = 0;
  for (std::uint64_t round = 1; visits > 0; ++round) {
    if (std::has_single_bit(round)) {
      std::ranges::transform(streams, marked.begin(), &Stream::code);
      period = 0;
      if (round >= limits::kEventsTriedOneByOne) limits::check_one_by_one(visits);
    }
    std::uint64_t steady = visits;
    for (Stream* stream : streams) {
      values_[stream->field] = stream->value();
      steady = std::min(steady, stream->steady());
    }
    tally(steady * times);
    skip_all(steady);
    period += steady;
    if (!std::ranges::equal(streams, std::span{marked}.first(streams.size()), {}, &Stream::code)) continue;
    std::uint64_t repeats = visits / period;
    for (Stream* stream : streams) repeats = std::min(repeats, stream->repeating(period) / period);
    if (repeats < 2) continue;
    pass_together(streams, period, times * repeats, tally);
    visits -= period;
    skip_all((repeats - 1) * period);
    period *= repeats + 1;
  }
}

}  // namespace tracefold
