#pragma once

#include <memory>

#include "replay/outcomes.hpp"
#include "replay/predict/neighbourhoods.hpp"
#include "replay/predict/step.hpp"

namespace tracefold::predict {

/// What the threads of a rank have to know of each other's calls.
struct RankFacts {
  /// What the call that made a persistent request has said, and its starts do not.
  struct Persistent {
    SendMode mode = SendMode::Standard;
    bool is_among_neighbours = false;
    std::int32_t series = 0;  ///< Such collectives pair up in the order in which they were made.
    double packing = 0;
  };

  RankFacts(const Definitions& definitions, std::uint32_t rank) : neighbourhoods{definitions, rank} {}

  std::vector<std::uint32_t> locations;  ///< Of the threads that communicate.
  Neighbourhoods neighbourhoods;
  std::map<std::int64_t, Persistent> persistent;       ///< By handle.
  std::map<std::int64_t, std::int32_t> series_so_far;  ///< By communicator.
  std::optional<Outcomes::Index> outcomes;             ///< Made when it is first needed.
};

/// Turns the operations of one thread's calls into steps.
class Translator {
 public:
  Translator(const tfold::Reader& file, std::uint32_t location, const Machine& machine, RankFacts& facts);

  /// Appends them, without compute times. False if the call is to keep its recorded time too.
  bool translate(const RecordedCall& call, std::vector<Step>& steps);
  /// The program's, as recorded. It leaves the caches cold for the next message.
  void note_computing(double time) { computed_ += time; }

 private:
  using Operation = RecordedCall::Operation;

  // In translator.cpp.
  bool add(const Operation& operation);
  Step& add(Step::Kind kind, std::int64_t comm = 0, std::int64_t request = op::kNoRequest);
  Step& add_message(Step::Kind kind, const op::Send& message, std::int64_t request = op::kNoRequest);
  bool add_send(const op::Send& message, std::int64_t request);
  bool add_receive(op::Send message, std::int64_t request);
  void add_local(double time);
  void warm_up(const Link& link, double bytes);
  void connect(Step& step);
  void add_turns();
  void note_persistent(const op::Persist& made);
  std::optional<Outcomes::Outcome> outcome_of(std::int64_t request, bool has_wildcard);
  [[nodiscard]] double packing_time(bool receives, std::int64_t bytes) const;
  [[nodiscard]] const Communicator& communicator(std::int64_t id) const;
  [[nodiscard]] bool name_has(std::string_view part) const;

  // In collective_steps.cpp.
  bool add_collective(const op::Collective& call, std::int64_t request);
  bool add_among_neighbours(const op::Collective& call, std::int64_t request);
  bool add_set_up(std::int64_t comm);
  bool add_creation(const op::CommCreate& creation);
  bool add_sync(const op::WindowSync& sync);
  void add_access(const op::RemoteAccess& access);
  [[nodiscard]] std::int64_t size_of(std::int64_t comm) const;

  const tfold::Reader& file_;
  const Definitions& definitions_;
  const Machine& machine_;
  RankFacts& facts_;
  std::uint32_t rank_;
  bool may_cancel_;
  bool is_connected_;  ///< Only a rank's first thread pays for that.
  bool expects_message_ = false;
  std::unique_ptr<Outcomes> outcomes_;
  std::map<std::int64_t, std::int64_t> followed_;  ///< Operations, by the number of another thread.
  std::int64_t own_number_ = 0;
  std::int64_t operations_ = 0;
  double computed_ = 0;  ///< Since the latest message.

  // Of the call at hand.
  const RecordedCall* call_ = nullptr;
  std::vector<Step>* steps_ = nullptr;
  std::span<const std::int64_t> arguments_;  ///< Those that no operation has taken yet.
  double local_ = 0;                         ///< For the next step.
  const RankFacts::Persistent* restarted_ = nullptr;
};

}  // namespace tracefold::predict
