#include "replay/mpi/cast.hpp"

#include "replay/mpi/messages.hpp"

namespace tracefold::replay {

void abort_replay(const Options& options, const std::exception& error) {
  say(options.path + ": " + error.what());
  PMPI_Abort(MPI_COMM_WORLD, kBadInput);
}

Cast::Cast(Backstage& backstage) : backstage_{backstage} {}

Cast::~Cast() {
  release(false);
  for (std::thread& thread : threads_) thread.join();
}

void Cast::build_stages() {
  for (std::size_t index = 0; index < backstage_.plan.threads.size(); ++index)
    stages_.emplace_back(backstage_, index);
}

void Cast::add_lead() {
  players_.emplace_back(backstage_.file, backstage_.plan.threads.front(), stages_.front());
}

void Cast::add_others() {
  const std::shared_future<bool> plays = start_.get_future();
  for (std::size_t index = 1; index < stages_.size(); ++index) {
    Stage& stage = stages_[index];
    Player& player = players_.emplace_back(backstage_.file, backstage_.plan.threads[index], stage);
    const auto act = [&stage, &player, plays] {
      try {
        if (!plays.get()) return;
        player.play();
        stage.finish();
      } catch (const std::exception& error) {
        abort_replay(stage.options, error);
      }
    };
    try {
      threads_.emplace_back(act);
    } catch (const std::system_error& error) {
      throw Error{"rank " + std::to_string(stage.world_rank) + " needs " + std::to_string(stages_.size()) +
                  " threads, but can start only " + std::to_string(index) + ": " + error.what()};
    }
  }
}

void Cast::release(bool plays) {
  if (!std::exchange(is_released_, true)) start_.set_value(plays);
}

void Cast::play() {
  release(true);
  players_.front().play();
  stages_.front().finish();
  for (; !threads_.empty(); threads_.pop_back()) threads_.back().join();
  players_.front().end();
  stages_.front().finish();
}

void Cast::close() {
  for (Stage& stage : stages_) stage.close();
}

std::vector<const Pulse*> Cast::pulses() const {
  std::vector<const Pulse*> pulses;
  pulses.reserve(stages_.size());
  for (const Stage& stage : stages_) pulses.push_back(&stage.pulse());
  return pulses;
}

std::vector<ThreadTimes> Cast::times() const {
  std::vector<ThreadTimes> times;
  times.reserve(players_.size());
  for (const Player& player : players_) times.push_back(player.times());
  return times;
}

}  // namespace tracefold::replay
