// The processes of a job, working together on its results. Only the MPI adapter knows how they talk.
#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "model/definitions.hpp"
#include "model/support/bytes.hpp"

namespace tracefold {

class Team {
 public:
  virtual ~Team() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  virtual void send(int to, ByteSpan message) = 0;
  virtual Bytes receive(int from) = 0;

  [[nodiscard]] bool is_root() const { return rank() == 0; }
};

class SoloTeam final : public Team {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  void send(int /*to*/, ByteSpan /*message*/) override {
    throw Error{"a lone process has nobody to send to"};
  }
  Bytes receive(int /*from*/) override { throw Error{"a lone process has nobody to receive from"}; }
};

/// Holds back an exception until the collective steps after it are done, so that no other rank hangs.
class FirstFailure {
 public:
  /// Does nothing once a step has failed.
  template <class Step>
  void attempt(const Step& step) noexcept {
    try {
      if (!failure_) step();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  explicit operator bool() const { return static_cast<bool>(failure_); }
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::exception_ptr failure_;
};

/// The locations that this member writes: its rank's, or all of them in a team of one.
std::vector<std::uint32_t> locations_of(const Team& team, const Definitions& definitions);

// Every member calls these in the same order. All run over a binomial tree rooted at rank 0.

/// Each rank absorbs the results of the ranks right above it, in rank order, then passes its own down.
/// If a callback throws, the messages still flow, so that nobody hangs; the exception reappears on that
/// rank and as an Error on those between it and the root.
void reduce(Team& team, const std::function<void(ByteSpan)>& absorb, const std::function<Bytes()>& result);

/// Returns the root's message on every rank.
Bytes broadcast(Team& team, Bytes message);

/// Returns every rank's message on the root, and nothing elsewhere.
std::vector<Bytes> gather(Team& team, ByteSpan message);

/// Returns the root's `messages[rank]` on each rank.
Bytes scatter(Team& team, std::vector<Bytes> messages);

/// Whether `condition` holds on every rank.
bool all_agree(Team& team, bool condition);

/// Throws on all ranks if any has failed.
void stop_together(Team& team, const FirstFailure& failure);

}  // namespace tracefold
