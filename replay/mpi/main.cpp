// The replayer for one MPI library. `tracefold replay` checks the options and then becomes this.
#include <algorithm>
#include <iostream>

#include "model/text.hpp"
#include "replay/mpi/handlers.hpp"
#include "replay/mpi/judge.hpp"
#include "replay/mpi/player.hpp"

namespace tracefold::replay {
namespace {

constexpr int kToleranceExceeded = 1;
constexpr int kBadInput = 2;

void say(const std::string& text) { std::cerr << "tracefold: " + printable(text) + "\n" << std::flush; }

class Replay {
 public:
  /// Returns the exit status.
  int run(const Options& options) {
    const std::string& path = options.path;
    attempt([&] { file_.emplace(path); });
    start_mpi();
    if (file_)
      attempt([&] { plan_ = naming_file(path, [&] { return plan_replay(*file_, rank_, ranks_); }); });
    if (any_rank_failed()) return kBadInput;
    if (would_hang()) {
      if (rank_ == 0)
        say(path +
            ": some sends or receives lack their other half, whose call failed or was only timed, so a "
            "replay would hang");
      return kBadInput;
    }

    std::map<std::string, std::uint64_t> skipped;
    try {
      stage_.emplace(*file_, plan_, options, rank_);
      attempt([&] { prepare_storage(*stage_); });
      if (any_rank_failed()) {
        stage_->close();
        return kBadInput;
      }
      player_.emplace(*file_, plan_.location, *stage_);
      skipped = skipped_calls();
      announce(skipped);
      PMPI_Barrier(stage_->private_world);
      player_->play();
      player_->play_rest();
      release_storage(*stage_);
      stage_->close();
    } catch (const std::exception& error) {
      // Other ranks may be waiting for this one.
      say(path + ": " + error.what());
      PMPI_Abort(MPI_COMM_WORLD, kBadInput);
    }
    return judge({&player_->times(), 1}, file_->definitions(), options, skipped) ? 0 : kToleranceExceeded;
  }

 private:
  template <class Step>
  void attempt(Step step) {
    try {
      step();
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
  }

  void start_mpi() {
    const auto is_thread_init = [](const Region& region) { return region.name == "MPI_Init_thread"; };
    if (int provided = 0; file_ && std::ranges::any_of(file_->definitions().regions, is_thread_init)) {
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SINGLE, &provided);
    } else {
      MPI_Init(nullptr, nullptr);
    }
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks_);
  }

  /// The lowest such rank says why.
  [[nodiscard]] bool any_rank_failed() const {
    int first = failure_.empty() ? ranks_ : rank_;
    PMPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == rank_) say(failure_);
    return first < ranks_;
  }

  /// Unmatched messages alone are no reason: the program itself may have left some unreceived.
  [[nodiscard]] bool would_hang() const {
    std::array<std::uint64_t, 2> sums{plan_.message_balance, plan_.may_lack_messages ? 1U : 0U};
    PMPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return sums[0] != 0 && sums[1] != 0;
  }

  [[nodiscard]] std::map<std::string, std::uint64_t> skipped_calls() const {
    std::vector<std::uint64_t> calls = plan_.calls;
    PMPI_Allreduce(MPI_IN_PLACE, calls.data(), static_cast<int>(calls.size()), MPI_UINT64_T, MPI_SUM,
                   MPI_COMM_WORLD);
    std::map<std::string, std::uint64_t> skipped;
    for (RegionId region = 0; region < calls.size(); ++region) {
      if (calls[region] > 0 && !player_->makes(region))
        skipped[file_->definitions().regions[region].name] += calls[region];
    }
    return skipped;
  }

  void announce(const std::map<std::string, std::uint64_t>& skipped) const {
    std::vector<std::string> names;
    names.reserve(skipped.size());
    for (const auto& [name, count] : skipped) names.push_back(name + " (" + std::to_string(count) + ")");
    if (rank_ == 0 && !names.empty())
      say("these calls are not made, and their recorded time is waited out: " + joined(names, ", "));
  }

  int rank_ = 0;
  int ranks_ = 1;
  std::string failure_;
  std::optional<tfold::Reader> file_;
  Plan plan_;
  std::optional<Stage> stage_;
  std::optional<Player> player_;
};

}  // namespace
}  // namespace tracefold::replay

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only running out of memory
  using namespace tracefold::replay;
  const std::optional<Options> options = from_words(std::vector<std::string>(argv + 1, argv + argc));
  if (!options) {
    say("this program is started by 'tracefold replay'");
    return kBadInput;
  }
  Replay replay;  // Its buffers must outlive MPI.
  const int status = replay.run(*options);
  MPI_Finalize();
  return status;
}
