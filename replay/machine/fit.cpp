#include "replay/machine/fit.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "replay/machine/collective_costs.hpp"

namespace tracefold::predict {
namespace {

/// The model's figures at one size.
struct FitPoint {
  double bytes = 0;
  double time = 0;
  double send = 0;
  double receive = 0;
  double gap = 0;
};
using FitPoints = std::span<const FitPoint>;

/// As shares of the messages' times, so that small sizes count as much as large ones.
double squared_errors(FitPoints points, double FitPoint::*figure, Linear line) {
  double sum = 0;
  for (const FitPoint& point : points)
    sum += std::pow((line.at(point.bytes) - point.*figure) / point.time, 2);
  return sum;
}

/// By least squares, with neither part below 0.
Linear line_through(FitPoints points, double FitPoint::*figure) {
  double weights = 0;
  double sizes = 0;
  double squares = 0;
  double values = 0;
  double products = 0;
  for (const FitPoint& point : points) {
    const double weight = 1 / (point.time * point.time);
    weights += weight;
    sizes += weight * point.bytes;
    squares += weight * point.bytes * point.bytes;
    values += weight * point.*figure;
    products += weight * point.bytes * point.*figure;
  }
  const Linear level{values / weights, 0};
  if (points.size() == 1) return level;
  const double slope = (weights * products - sizes * values) / (weights * squares - sizes * sizes);
  if (slope <= 0) return level;
  const double fixed = (values - slope * sizes) / weights;
  return fixed < 0 ? Linear{0, products / squares} : Linear{fixed, slope};
}

Link::Range range_through(FitPoints points) {
  Link::Range range{std::llround(points.front().bytes), line_through(points, &FitPoint::time),
                    line_through(points, &FitPoint::send), line_through(points, &FitPoint::receive),
                    line_through(points, &FitPoint::gap)};
  range.fit_error =
      std::sqrt(squared_errors(points, &FitPoint::time, range.time) / static_cast<double>(points.size()));
  return range;
}

/// Cuts one protocol's sizes where the time leaves a straight line, as at the size of a cache. Neighbouring
/// ranges share a point.
std::vector<Link::Range> ranges_through(FitPoints points) {
  constexpr double kPriceOfARange = 0.12 * 0.12;
  struct Cutting {
    double price = 0;
    std::vector<Link::Range> ranges;
  };
  if (points.size() == 1) return {range_through(points)};
  std::vector<Cutting> best(points.size());  // By the point where it ends.
  for (std::size_t last = 1; last < points.size(); ++last) {
    for (std::size_t first = 0; first < last; ++first) {
      const FitPoints own = points.subspan(first, last - first + 1);
      const Link::Range range = range_through(own);
      const double overheads = squared_errors(own, &FitPoint::send, range.send) +
                               squared_errors(own, &FitPoint::receive, range.receive);
      const double price = best[first].price + kPriceOfARange +
                           squared_errors(own, &FitPoint::time, range.time) + overheads / 4;
      if (first > 0 && price >= best[last].price) continue;
      best[last] = {price, best[first].ranges};
      best[last].ranges.push_back(range);
    }
  }
  return best.back().ranges;
}

/// Over the larger half of the sizes that need a rendezvous.
double overlap_of(const LinkTimes& times, double SizeTimes::*busy) {
  std::vector<double> shares;
  for (const SizeTimes& size : times.sizes) {
    if (size.bytes > times.eager_limit) shares.push_back(std::clamp(1 - size.*busy / size.one_way, 0.0, 1.0));
  }
  if (shares.empty()) return 0;
  shares.erase(shares.begin(), shares.begin() + std::ssize(shares) / 2);
  std::ranges::sort(shares);
  return shares[shares.size() / 2];
}

FitPoint point_at(const SizeTimes& size, const SizeTimes& empty, const Link& link) {
  const auto bytes = static_cast<double>(size.bytes);
  const Protocol protocol = link.protocol_of(bytes);
  const double handshakes =
      protocol == Protocol::Rendezvous ? 2 * std::min(empty.one_way, size.one_way / 3) : 0;
  const double transfer = size.one_way - handshakes;
  FitPoint point{bytes, size.one_way, size.sending, size.receiving, std::clamp(size.stream, 0.0, transfer)};
  if (protocol == Protocol::Rendezvous) point.send -= empty.sending;
  point.send = std::clamp(point.send, 0.0, transfer);
  // Where both processors work on a message, its two overheads overlap, and only an exchange shows their sum.
  double both = size.exchange;
  if (protocol == Protocol::Acknowledged) both -= empty.one_way;
  if (protocol == Protocol::Rendezvous) both -= std::max(handshakes / 2, empty.exchange) + handshakes / 2;
  if (protocol != Protocol::Rendezvous || !link.sends_in_background()) {
    point.receive = both > transfer ? both - point.send : std::min(point.receive, transfer - point.send);
    if (point.receive > transfer) point.send = std::min(transfer, both - transfer);
  }
  point.receive = std::clamp(point.receive, 0.0, transfer);
  return point;
}

/// Each size is the median of itself and its neighbours, since few trials lie behind it.
Curve cold_extra_of(const LinkTimes& times) {
  std::vector<double> extras;
  extras.reserve(times.sizes.size());
  for (const SizeTimes& size : times.sizes)
    extras.push_back(std::max(0.0, size.cold_exchange - size.exchange));
  Curve curve;
  if (std::ranges::max(extras) == 0) return curve;
  for (std::size_t at = 0; at < extras.size(); ++at) {
    const bool was_timed = times.sizes[at].cold_exchange > 0;
    const bool is_inner = at > 0 && at + 1 < extras.size() && times.sizes[at + 1].cold_exchange > 0;
    const auto [low, high] = std::minmax(extras[is_inner ? at - 1 : at], extras[is_inner ? at + 1 : at]);
    curve.points[times.sizes[at].bytes] = std::clamp(extras[at], low, high);
    if (!was_timed) break;
  }
  return curve;
}

FitError error_of(const LinkTimes& times, double SizeTimes::*timed, const auto& model) {
  FitError error;
  for (const SizeTimes& size : times.sizes) {
    const double off = std::abs(model(static_cast<double>(size.bytes)) / size.*timed - 1);
    error = {error.typical + off * off, std::max(error.worst, off)};
  }
  error.typical = std::sqrt(error.typical / static_cast<double>(times.sizes.size()));
  return error;
}

}  // namespace

bool drop_disturbed_collectives(Calibration& calibration) {
  constexpr double kMostTimes = 20;
  const double rounds = std::ceil(std::log2(static_cast<double>(calibration.ranks)));
  const double barrier = calibration.collectives[static_cast<std::size_t>(Pattern::Barrier)].at(0);
  if (barrier <= kMostTimes * rounds * calibration.network.sizes.front().exchange) return false;
  calibration.collectives = {};
  return true;
}

Link fit_link(const LinkTimes& times) {
  Link link{.eager_limit = times.eager_limit,
            .acknowledged_above = times.acknowledged_above,
            .sender_overlap = overlap_of(times, &SizeTimes::sending),
            .receiver_overlap = overlap_of(times, &SizeTimes::receiving)};
  for (const Protocol protocol : {Protocol::Eager, Protocol::Acknowledged, Protocol::Rendezvous}) {
    std::vector<FitPoint> points;
    for (const SizeTimes& size : times.sizes) {
      if (link.protocol_of(static_cast<double>(size.bytes)) == protocol)
        points.push_back(point_at(size, times.sizes.front(), link));
    }
    if (!points.empty()) std::ranges::copy(ranges_through(points), std::back_inserter(link.ranges));
  }
  link.cold_extra = cold_extra_of(times);
  return link;
}

Machine fit_machine(const Calibration& calibration) {
  Machine machine{.network = fit_link(calibration.network),
                  .copy = calibration.copy,
                  .poll = calibration.poll,
                  .piece = calibration.piece,
                  .connect_delay = calibration.connect_delay};
  if (calibration.within_node) {
    machine.within_node = fit_link(*calibration.within_node);
    machine.ranks_per_node = calibration.ranks_per_node;
  }
  for (std::size_t index = 0; index < kPatternNames.size(); ++index) {
    for (const auto& [block, time] : calibration.collectives[index].points) {
      const CollectiveShape shape{static_cast<Pattern>(index), calibration.ranks, calibration.nodes,
                                  calibration.ranks - 1, static_cast<double>(block)};
      const double own_block = copies_own_block(shape.pattern) ? machine.copy.at(shape.block) : 0;
      machine.collective_extras[index].points[std::llround(shape.volume())] =
          time - own_block - time_of_messages(machine, shape);
    }
  }
  return machine;
}

FitError one_way_error(const Link& link, const LinkTimes& times) {
  return error_of(times, &SizeTimes::one_way, [&link](double bytes) { return link.costs(bytes).time; });
}

FitError exchange_error(const Link& link, const LinkTimes& times) {
  return error_of(times, &SizeTimes::exchange, [&link](double bytes) { return link.exchange_time(bytes); });
}

LogGp log_gp_of(const Link& link) {
  const MessageCosts empty = link.costs(0);
  return {std::max(0.0, empty.time - empty.send - empty.receive), (empty.send + empty.receive) / 2, empty.gap,
          link.ranges.back().gap.per_byte};
}

}  // namespace tracefold::predict
