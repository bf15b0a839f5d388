// The replayer for one MPI library. `tracefold replay` checks the options and then becomes this.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "model/team.hpp"
#include "replay/mpi/cast.hpp"
#include "replay/mpi/handlers.hpp"
#include "replay/mpi/judge.hpp"
#include "replay/mpi/messages.hpp"
#include "replay/mpi/watchdog.hpp"

namespace tracefold::replay {
namespace {

constexpr int kToleranceExceeded = 1;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// For a process that is alone in its world: whether srun meant it to have company. If so, one says so.
bool has_missed_the_other_tasks() {
  const std::string tasks = variable("SLURM_STEP_NUM_TASKS");
  if (tasks.empty() || tasks == "1" || !variable("OMPI_COMM_WORLD_SIZE").empty() ||
      !variable("MPI_LOCALNRANKS").empty())
    return false;
  if (variable("SLURM_PROCID") == "0") {
    say("srun started " + tasks +
        " tasks, but the MPI library sees each alone; give srun the --mpi that suits the library, such as "
        "pmix for openmpi or pmi2 for mpich");
  } else {
    sleep(2);  // The first task to end may end the others.
  }
  return true;
}

class Replay {
 public:
  explicit Replay(const Options& options) : options_{options} {}

  /// Returns the exit status.
  int run() {
    attempt([&] { file_.emplace(options_.path); });
    if (file_) attempt_on_file([&] { has_threads_ = has_several_threads(*file_); });
    prepare_early();
    start_mpi();
    if (ranks_ == 1 && has_missed_the_other_tasks()) return kBadInput;
    if (!make_plan()) return kBadInput;
    try {
      backstage_.emplace(*file_, plan_, buffers_, options_, rank_);
      if (!set_up()) {
        close();
        return kBadInput;
      }
      const std::map<std::string, std::uint64_t> skipped = skipped_calls();
      announce(skipped);
      play();
      return judge(cast_->times(), file_->definitions(), options_, skipped) ? 0 : kToleranceExceeded;
    } catch (const std::exception& error) {
      abort_replay(options_, error);
      return kBadInput;
    }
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

  template <class Step>
  void attempt_on_file(Step step) {
    attempt([&] { naming_file(options_.path, step); });
  }

  /// A tool that watches the replay times it from the end of MPI_Init, so reading the file and clearing
  /// memory come before that if the launcher tells the rank. A fault shows again when this is done for good.
  void prepare_early() {
    // The other ranks may not wait for long in MPI_Init.
    constexpr std::uint64_t kMostEventsOfARank = 200'000'000;
    if (!failure_.empty() || !options_.likely_rank) return;
    const Definitions& definitions = file_->definitions();
    if (definitions.event_count() > kMostEventsOfARank * definitions.processes.size()) return;
    FirstFailure{}.attempt([&] { prepare(*options_.likely_rank); });
  }

  void prepare(int rank) {
    if (prepared_rank_ == rank) return;
    plan_ = plan_replay(*file_, rank, has_threads_, options_);
    make_buffers();
    prepared_rank_ = rank;
  }

  void make_buffers() {
    buffers_.clear();
    for (const Plan::Thread& thread : plan_.threads) buffers_.emplace_back(thread.buffers);
  }

  /// Threads that took turns under a lock of the program's run freely here, so they need the highest level
  /// too.
  void start_mpi() {
    const auto is_thread_init = [](const Region& region) { return region.name == "MPI_Init_thread"; };
    int provided = MPI_THREAD_SINGLE;
    if (has_threads_ || (file_ && std::ranges::any_of(file_->definitions().regions, is_thread_init))) {
      MPI_Init_thread(nullptr, nullptr, has_threads_ ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    } else {
      MPI_Init(nullptr, nullptr);
    }
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    if (has_threads_ && provided < MPI_THREAD_MULTIPLE) {
      failure_ = options_.path +
                 ": the program called MPI from several threads, and this library does not provide "
                 "MPI_THREAD_MULTIPLE";
    }
  }

  bool make_plan() {
    if (failure_.empty()) {
      attempt_on_file([&] {
        check_replayable(file_->definitions(), ranks_);
        prepare(rank_);
      });
    }
    if (any_rank_failed()) return false;
    if (would_hang()) {
      if (rank_ == 0)
        say(options_.path + ": some sends or receives lack their other half, " +
            (is_complete() ? "whose call failed or was only timed"
                           : "because the recording is not complete") +
            ", so a replay would hang");
      return false;
    }
    if (!plan_.sharing) return true;
    std::vector<std::int64_t>& figures = plan_.sharing->figures_of_job();
    PMPI_Allreduce(MPI_IN_PLACE, figures.data(), static_cast<int>(figures.size()), MPI_INT64_T, MPI_MAX,
                   MPI_COMM_WORLD);
    attempt_on_file([&] {
      if (plan_wider_receives(*file_, rank_, plan_)) make_buffers();
    });
    return !any_rank_failed();
  }

  bool set_up() {
    cast_.emplace(*backstage_);
    attempt_on_file([&] { cast_->build_stages(); });
    if (any_rank_failed()) return false;
    cast_->add_lead();
    attempt_on_file([&] { cast_->add_others(); });
    if (any_rank_failed()) return false;
    attempt([&] { prepare_storage(cast_->lead_stage()); });
    return !any_rank_failed();
  }

  void close() {
    cast_->close();
    backstage_->close();
  }

  void play() {
    watchdog_.emplace(*backstage_, cast_->pulses());
    PMPI_Barrier(backstage_->private_world);
    cast_->play();
    watchdog_->close();
    release_storage(cast_->lead_stage());
    close();
  }

  /// The lowest such rank says why.
  [[nodiscard]] bool any_rank_failed() const {
    int first = failure_.empty() ? ranks_ : rank_;
    PMPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == rank_) say(failure_);
    return first < ranks_;
  }

  [[nodiscard]] bool is_complete() const { return file_->definitions().run.complete; }

  /// Unmatched messages alone are no reason: the program itself may have left some unreceived.
  [[nodiscard]] bool would_hang() const {
    std::array<std::uint64_t, 2> sums{plan_.message_balance,
                                      plan_.may_lack_messages || !is_complete() ? 1U : 0U};
    PMPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return sums[0] != 0 && sums[1] != 0;
  }

  [[nodiscard]] std::map<std::string, std::uint64_t> skipped_calls() const {
    std::vector<std::uint64_t> calls = plan_.calls;
    PMPI_Allreduce(MPI_IN_PLACE, calls.data(), static_cast<int>(calls.size()), MPI_UINT64_T, MPI_SUM,
                   MPI_COMM_WORLD);
    std::map<std::string, std::uint64_t> skipped;
    for (RegionId region = 0; region < calls.size(); ++region) {
      if (calls[region] > 0 && !cast_->makes(region))
        skipped[file_->definitions().regions[region].name] += calls[region];
    }
    return skipped;
  }

  /// Collective.
  void announce(const std::map<std::string, std::uint64_t>& skipped) const {
    if (rank_ == 0 && !is_complete())
      say("warning: the recording is not complete, so this replays and compares only what it has");
    std::vector<std::string> names;
    names.reserve(skipped.size());
    for (const auto& [name, count] : skipped) names.push_back(name + " (" + std::to_string(count) + ")");
    if (rank_ == 0 && !names.empty()) {
      const bool skips_files = options_.io_dir.empty() && skipped.contains("MPI_File_open");
      say("these calls are not made, and their recorded time is waited out: " + joined(names, ", ") +
          (skips_files ? "; --io-dir DIR replays file I/O" : ""));
    }
    std::vector<std::string> phrases = substitutions(file_->definitions(), options_);
    std::int64_t tag = plan_.largest_tag;
    PMPI_Allreduce(MPI_IN_PLACE, &tag, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    if (tag > largest_tag())
      phrases.push_back("tags above " + std::to_string(largest_tag()) + " as smaller ones");
    if (rank_ == 0 && !phrases.empty()) say("this replays " + joined(phrases, "; "));
    if (rank_ == 0 && backstage_->unbuffered.exist()) {
      say("the program relies on its library to buffer sends of up to " +
          std::to_string(backstage_->unbuffered.largest()) +
          " bytes; those that this one would not buffer are made as MPI_Isend, and not waited for");
    }
  }

  const Options& options_;
  bool has_threads_ = false;
  int rank_ = 0;
  int ranks_ = 1;
  std::string failure_;
  std::optional<tfold::Reader> file_;
  std::optional<int> prepared_rank_;
  Plan plan_;
  std::vector<Buffers> buffers_;
  std::optional<Backstage> backstage_;
  std::optional<Cast> cast_;
  std::optional<Watchdog> watchdog_;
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
  Replay replay{*options};  // Its buffers must outlive MPI.
  const int status = replay.run();
  MPI_Finalize();
  return status;
}
