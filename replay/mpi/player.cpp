#include "replay/mpi/player.hpp"

#include "replay/mpi/handlers.hpp"

namespace tracefold::replay {

Player::Player(const tfold::Reader& file, std::uint32_t location, Stage& stage)
    : stage_{stage},
      calls_{file, location},
      by_region_{handlers_by_region(file.definitions(), stage.options)} {
  const Location& recorded = file.definitions().locations[location];
  times_.recorded = {recorded.mpi_span, recorded.mpi_time, recorded.paused};
}

void Player::make() {
  stage_.waits_call_out = !makes(call_.region);
  stage_.pacer.begin_call();
  if (makes(call_.region)) stage_.run(by_region_[call_.region], call_);
  stage_.pacer.end_call();
  if (stage_.waits_call_out) stage_.pacer.wait_out(static_cast<std::int64_t>(call_.duration));
}

void Player::play() {
  stage_.pacer.start();
  while ((has_call_ = calls_.next(call_)) && !call_.is_in_finalize) {
    stage_.pacer.expect_call(static_cast<std::int64_t>(call_.compute_before));
    stage_.buffers.prepare(call_, static_cast<std::int64_t>(call_.compute_before));
    make();
  }
  stage_.pacer.expect_call(static_cast<std::int64_t>(call_.compute_before));
  stage_.pacer.begin_call();
  times_.replayed = {static_cast<Nanoseconds>(stage_.pacer.elapsed()),
                     static_cast<Nanoseconds>(stage_.pacer.in_mpi())};
}

void Player::play_rest() {
  for (; has_call_; has_call_ = calls_.next(call_)) make();
}

}  // namespace tracefold::replay
