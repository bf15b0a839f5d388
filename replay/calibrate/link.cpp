// Messages between two ranks. The first of them leads, and its clock counts.
#include <algorithm>
#include <cmath>
#include <set>

#include "replay/calibrate/measurements.hpp"

namespace tracefold::predict {
namespace {

enum Tag : std::uint8_t { kData, kSignal };

class Pair {
 public:
  Pair(Workbench& bench, MPI_Comm comm)
      : bench_{bench}, comm_{comm}, other_{1 - rank_in(comm)}, leads_{other_ == 1} {}

  /// Libraries connect, and set up their quickest path, only after some messages.
  void warm_up() {
    constexpr int kMessages = 64;
    constexpr double kLongest = 0.2e9;
    const double end = Workbench::now() + kLongest;
    for (int sent = 0; sent < kMessages && first_ranks(end - Workbench::now(), comm_) > 0; ++sent)
      bounce(0, 1);
  }

  SizeTimes times_at(std::int64_t bytes, double empty_time) {
    const int batch = Workbench::batch_of(bytes);
    const int row = std::max(batch, 2);
    const auto timed = [&](int messages, const auto& trial) {
      return first_ranks(bench_.repeat(comm_, messages * bytes, trial), comm_);
    };
    SizeTimes times{bytes};
    times.one_way = timed(batch, [&] { return bounce(bytes, batch); });
    times.exchange = timed(batch, [&] { return exchange(bytes, batch); });
    const double first_and_reply = times.one_way + (bytes == 0 ? times.one_way : empty_time);
    times.stream =
        std::max(0.0, timed(row, [&] { return stream(bytes, row); }) - first_and_reply) / (row - 1);
    const double pause = 1.5 * times.one_way + 2 * (bytes == 0 ? times.one_way : empty_time);
    times.sending = timed(1, [&] { return busy_time(true, bytes, pause); });
    times.receiving = timed(1, [&] { return busy_time(false, bytes, pause); });
    if (bytes > Workbench::kLargestToCool) return times;
    times.cold_exchange = timed(1, [&] {
      bench_.cool_down(bytes);
      return exchange(bytes, 1);
    });
    return times;
  }

  /// The largest size up to `most` whose send ends before its receive is posted. `receiver_polls` says
  /// whether the receiver is in other MPI calls meanwhile.
  std::int64_t largest_unaided_send(std::int64_t most, bool receiver_polls) {
    std::int64_t low = 0;
    std::int64_t high = 1;
    for (; send_ends_unaided(high, receiver_polls); high = std::min(2 * high, most)) {
      if (high == most) return kNoLimit;
      low = high;
    }
    while (high - low > 1) {
      const std::int64_t middle = (low + high) / 2;
      (send_ends_unaided(middle, receiver_polls) ? low : high) = middle;
    }
    return low;
  }

 private:
  static int count(std::int64_t bytes) { return static_cast<int>(bytes); }
  void send(std::int64_t bytes, int index = 0, Tag tag = kData) {
    MPI_Send(bench_.out(bytes, index), count(bytes), MPI_BYTE, other_, tag, comm_);
  }
  void receive(std::int64_t bytes, int index = 0, Tag tag = kData) {
    MPI_Recv(bench_.in(bytes, index), count(bytes), MPI_BYTE, other_, tag, comm_, MPI_STATUS_IGNORE);
  }
  MPI_Request start(bool sends, std::int64_t bytes, int index = 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    sends ? MPI_Isend(bench_.out(bytes, index), count(bytes), MPI_BYTE, other_, kData, comm_, &request)
          : MPI_Irecv(bench_.in(bytes, index), count(bytes), MPI_BYTE, other_, kData, comm_, &request);
    return request;
  }

  double bounce(std::int64_t bytes, int batch) {
    return bench_.time_of([&] {
      for (int index = 0; index < batch; ++index) {
        if (leads_) send(bytes, index);
        receive(bytes, index);
        if (!leads_) send(bytes, index);
      }
    }) / (2 * batch);
  }

  double exchange(std::int64_t bytes, int batch) {
    return bench_.time_of([&] {
      for (int index = 0; index < batch; ++index) {
        MPI_Request request = start(false, bytes, index);
        send(bytes, index);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      }
    }) / batch;
  }

  /// Up to the reply to the last.
  double stream(std::int64_t bytes, int messages) {
    std::vector<MPI_Request> requests(static_cast<std::size_t>(messages), MPI_REQUEST_NULL);
    return bench_.time_of([&] {
      for (int index = 0; MPI_Request & request : requests) {
        if (leads_) request = start(true, bytes, index);
        if (!leads_) receive(bytes, index);
        ++index;
      }
      MPI_Waitall(messages, requests.data(), MPI_STATUSES_IGNORE);
      leads_ ? receive(0, 0, kSignal) : send(0, 0, kSignal);
    });
  }

  /// The leader's time in its two calls, between which it computes. The other rank blocks.
  double busy_time(bool leader_sends, std::int64_t bytes, double pause) {
    if (!leads_) {
      // Not before the leader has left its first call, in which a library would otherwise do all the work.
      if (!leader_sends) Workbench::compute_for(pause / 8);
      leader_sends ? receive(bytes) : send(bytes);
      return 0;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    const double starting = bench_.time_of([&] { request = start(leader_sends, bytes); });
    Workbench::compute_for(pause);
    return starting + bench_.time_of([&] { MPI_Wait(&request, MPI_STATUS_IGNORE); });
  }

  bool send_ends_unaided(std::int64_t bytes, bool receiver_polls) {
    constexpr int kAttempts = 3;
    const double patience = 4 * first_ranks(bounce(bytes, 1), comm_) + 1e5;
    // Without the signals, a rank that loses its core can turn the answer either way.
    int ended = 0;
    for (int attempt = 0; attempt < (receiver_polls ? 1 : kAttempts); ++attempt)
      ended += first_ranks(
                   receiver_polls ? ends_beside_signals(bytes, patience) : ends_in_silence(bytes, patience),
                   comm_) != 0
                   ? 1
                   : 0;
    return ended > (receiver_polls ? 0 : kAttempts / 2);
  }

  /// The receive is posted only after signals that were sent behind the message have been answered. So no
  /// clock decides: a send that is still open then is waiting for its receive.
  double ends_beside_signals(std::int64_t bytes, double patience) {
    constexpr int kRoundTrips = 2;
    MPI_Request request = leads_ ? start(true, bytes) : MPI_REQUEST_NULL;
    for (int trip = 0; trip < kRoundTrips; ++trip) {
      if (leads_) send(0, 0, kSignal);
      receive(0, 0, kSignal);
      if (!leads_) send(0, 0, kSignal);
    }
    const bool has_ended = ends_within(request, std::min(patience, 1e6));
    leads_ ? send(0, 0, kSignal) : receive(0, 0, kSignal);
    if (!leads_) receive(bytes);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return has_ended ? 1 : 0;
  }

  double ends_in_silence(std::int64_t bytes, double patience) {
    patience = std::min(patience, 2e6);
    MPI_Barrier(comm_);
    if (!leads_) {
      Workbench::compute_for(4 * patience);
      receive(bytes);
      return 0;
    }
    Workbench::compute_for(patience);
    MPI_Request request = start(true, bytes);
    const bool has_ended = ends_within(request, patience);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return has_ended ? 1 : 0;
  }

  static bool ends_within(MPI_Request& request, double time) {
    int has_ended = 0;
    const double end = Workbench::now() + time;
    do MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE);
    while (has_ended == 0 && Workbench::now() < end);
    return has_ended != 0;
  }

  Workbench& bench_;
  MPI_Comm comm_;
  int other_;
  bool leads_;
};

/// With both sides of each limit, and a size just below: with its header, the largest may need a second
/// packet.
std::set<std::int64_t> sizes_to_time(const LinkTimes& times) {
  std::set<std::int64_t> sizes{0, 8, 32};
  for (std::int64_t bytes = 128; bytes <= Workbench::kLargest; bytes *= 2) sizes.insert(bytes);
  std::set<std::int64_t> at_limits;
  for (const std::int64_t limit : {times.acknowledged_above, times.eager_limit}) {
    if (limit == kNoLimit) continue;
    std::erase_if(sizes,
                  [limit](std::int64_t bytes) { return bytes > 0 && std::abs(bytes - limit) < limit / 4; });
    at_limits.insert({limit - limit / 8, limit, limit + 1});
  }
  sizes.merge(at_limits);
  return sizes;
}

SizeTimes medians_of(const std::vector<SizeTimes>& sweeps) {
  SizeTimes medians{sweeps.front().bytes};
  for (const auto figure : {&SizeTimes::one_way, &SizeTimes::exchange, &SizeTimes::stream,
                            &SizeTimes::sending, &SizeTimes::receiving, &SizeTimes::cold_exchange}) {
    std::vector<double> values;
    std::ranges::transform(sweeps, std::back_inserter(values), figure);
    medians.*figure = median_of(values);
  }
  return medians;
}

}  // namespace

LinkTimes measure_link(Workbench& bench, MPI_Comm pair) {
  constexpr double kDuration = 3e9;
  Pair ranks{bench, pair};
  ranks.warm_up();
  LinkTimes times{.eager_limit = ranks.largest_unaided_send(Workbench::kLargest / 2, true)};
  if (times.eager_limit > 0)
    times.acknowledged_above =
        ranks.largest_unaided_send(std::min(times.eager_limit, Workbench::kLargest / 2), false);

  std::set<std::int64_t> sizes = sizes_to_time(times);
  std::map<std::int64_t, std::vector<SizeTimes>> sweeps;
  sweep_for(kDuration, pair, [&] {
    double empty_time = 0;
    for (auto size = sizes.begin(); size != sizes.end(); ++size) {
      const double time = sweeps[*size].emplace_back(ranks.times_at(*size, empty_time)).one_way;
      if (*size == 0) empty_time = time;
      if (time > Workbench::kLongEnough && *size > Workbench::kLargest / 64)
        sizes.erase(std::next(size), sizes.end());
    }
  });
  std::vector<double> spreads;
  for (const auto& [bytes, repeats] : sweeps) {
    const double median = times.sizes.emplace_back(medians_of(repeats)).one_way;
    for (const SizeTimes& repeat : repeats) spreads.push_back(std::abs(repeat.one_way / median - 1));
  }
  std::ranges::sort(spreads);
  times.spread = spreads[spreads.size() * 3 / 4];
  return times;
}

}  // namespace tracefold::predict
