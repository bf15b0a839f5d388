#include "replay/mpi/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "replay/mpi/messages.hpp"

namespace tracefold::replay {
namespace {

using namespace std::chrono_literals;
constexpr auto kTick = 100ms;
constexpr std::int64_t kTicksPerSecond = 1s / kTick;
constexpr std::int64_t kTicksBeforeRescue = 2;
// What has been said on a host.
constexpr std::int64_t kHasWarned = 1;
constexpr std::int64_t kHasGivenUp = 2;

/// No single call may take this long. Other hosts may be at work for as long as the whole replay takes.
double seconds_of_patience(const Backstage& backstage, bool sees_all_ranks) {
  constexpr double kLeast = 10;
  constexpr double kSlowestBytesPerSecond = 1e7;
  constexpr double kSlowdown = 10;
  std::int64_t largest = 0;
  for (const Plan::Thread& thread : backstage.plan.threads)
    largest = std::max({largest, thread.buffers.largest_send, thread.buffers.largest_receive});
  PMPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_INT64_T, MPI_MAX, backstage.private_world);
  const double recorded = to_seconds(backstage.file.definitions().wall_time());
  const double seconds = kLeast + recorded + static_cast<double>(largest) / kSlowestBytesPerSecond;
  return sees_all_ranks && backstage.options.io_dir.empty()
             ? seconds
             : kSlowdown * (seconds + recorded * backstage.options.compute_scale);
}

bool sends(const RecordedCall& call) { return call.find<op::Send>() || call.find<op::SendDone>(); }

}  // namespace

Watchdog::Watchdog(Backstage& backstage, std::vector<const Pulse*> pulses)
    : backstage_{backstage}, pulses_{std::move(pulses)}, board_{own_board_} {
  int rank = 0;
  int ranks = 1;
  PMPI_Comm_split_type(backstage.private_world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host_);
  PMPI_Comm_set_errhandler(host_, MPI_ERRORS_RETURN);
  PMPI_Comm_rank(host_, &rank);
  PMPI_Comm_size(host_, &ranks);
  const auto places = static_cast<std::size_t>(ranks) + 1;
  auto bytes = static_cast<MPI_Aint>(rank == 0 ? places * sizeof(std::int64_t) : 0);
  std::int64_t* memory = nullptr;
  if (ranks > 1 && PMPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, host_, static_cast<void*>(&memory),
                                            &window_) == MPI_SUCCESS) {
    int unit = 0;
    PMPI_Win_shared_query(window_, 0, &bytes, &unit, static_cast<void*>(&memory));
    board_ = {memory, places};
    own_place_ = static_cast<std::size_t>(rank) + 1;
    board_[own_place_] = 0;
    if (rank == 0) board_[0] = 0;
  } else {
    window_ = MPI_WIN_NULL;
  }
  // The reduction in this also comes between clearing the board and reading it.
  const double seconds =
      seconds_of_patience(backstage, board_.size() - 1 == backstage.file.definitions().processes.size());
  limit_ = static_cast<std::int64_t>(seconds) * kTicksPerSecond;
  thread_ = std::thread{[this] { watch(); }};
}

Watchdog::~Watchdog() { stop(); }

void Watchdog::stop() {
  {
    const std::scoped_lock lock{mutex_};
    is_stopped_ = true;
  }
  stopped_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Watchdog::close() {
  PMPI_Barrier(backstage_.private_world);
  stop();
  if (window_ != MPI_WIN_NULL) PMPI_Win_free(&window_);
  PMPI_Comm_free(&host_);
}

/// Ticks are counted, not timed, so that a job or a rank may be suspended.
void Watchdog::watch() {
  for (std::unique_lock lock{mutex_}; !stopped_.wait_for(lock, kTick, [this] { return is_stopped_; });) {
    const std::int64_t still = look();
    try {
      if (still >= kTicksBeforeRescue) rescue(still);
    } catch (const std::exception& error) {
      say(error.what());
      PMPI_Abort(MPI_COMM_WORLD, kBadInput);
    }
    if (still >= limit_) give_up(still);
  }
}

std::int64_t Watchdog::look() {
  std::uint64_t beats = 0;
  bool is_computing = false;
  for (const Pulse* pulse : pulses_) {
    beats += pulse->beats();
    is_computing = is_computing || (!pulse->is_waiting() && !pulse->has_stopped());
  }
  const std::atomic_ref own{board_[own_place_]};
  own = std::exchange(beats_, beats) != beats || is_computing ? 0 : own + 1;
  std::int64_t still = own;
  for (std::int64_t& ticks : board_.subspan(1)) still = std::min(still, std::atomic_ref{ticks}.load());
  return still;
}

/// Where threads share no envelope, waiting is more likely to be just that.
void Watchdog::rescue(std::int64_t still) {
  if (!backstage_.plan.sharing) return;
  if (backstage_.receive_early(!has_rescued_ && still < limit_ / 4) == 0 || std::exchange(has_rescued_, true))
    return;
  if (std::atomic_ref{board_[0]}.fetch_or(kHasWarned) == 0) {
    say(
        fmt::format("warning: the replay stood still, so rank {} received messages before their time; it "
                    "takes longer than it "
                    "should",
                    backstage_.world_rank));
  }
}

void Watchdog::give_up(std::int64_t still) {
  const RecordedCall* stuck = nullptr;
  for (const Pulse* pulse : pulses_) {
    if (!pulse->has_stopped() && pulse->call() != nullptr && (stuck == nullptr || sends(*pulse->call())))
      stuck = pulse->call();
  }
  // A rank that is stuck in a send knows more about the cause, so the others let it speak first.
  if (stuck == nullptr || (!sends(*stuck) && still < limit_ + kTicksBeforeRescue)) return;
  if ((std::atomic_ref{board_[0]}.fetch_or(kHasGivenUp) & kHasGivenUp) != 0) return;
  say(fmt::format("{}: the replay has stood still for {} s, with rank {} in {}", backstage_.options.path,
                  still / kTicksPerSecond, backstage_.world_rank, describe(*stuck)));
  std::this_thread::sleep_for(kTick);  // A launcher may drop what it has not yet passed on.
  PMPI_Abort(MPI_COMM_WORLD, kBadInput);
}

std::string Watchdog::describe(const RecordedCall& call) const {
  std::string text = backstage_.file.definitions().regions[call.region].name;
  if (const auto out = call.find<op::Send>()) {
    text += fmt::format(" of {} bytes to peer {} with tag {}", out->bytes, out->peer, out->tag);
  } else if (const auto in = call.find<op::Receive>()) {
    text += fmt::format(" from peer {} with tag {}", in->peer, in->tag);
  }
  if (!backstage_.file.definitions().run.complete)
    return text + "; the recording is not complete, and its ranks may end at different points";
  return text + (sends(call)
                     ? "; if the program relied on its library to buffer that message, replay it under that "
                       "library, or raise this one's eager limit"
                     : "; the program may have relied on something that is not recorded, or on a "
                       "collective that did not wait for all ranks");
}

}  // namespace tracefold::replay
