#pragma once

#include "model/support/flat_map.hpp"
#include "replay/predict/agenda.hpp"
#include "replay/predict/step.hpp"

namespace tracefold::predict {

/// Messages on their way. A library works on what has arrived only while its rank waits or polls in MPI, and
/// on that rank's processor, unless the link says that it goes on in the background.
///
/// `clock` is that of the calling thread, and is moved on by the time that its processor is busy.
class Network {
 public:
  Network(const Machine& machine, Agenda& agenda, std::size_t ranks)
      : machine_{machine}, agenda_{agenda}, ports_(ranks) {}

  TicketId send(std::uint32_t rank, const Step& step, double& clock);
  TicketId receive(std::uint32_t rank, const Step& step, double clock);
  TicketId probe(std::uint32_t rank, const Step& step);
  /// One-sided. Returns when it is complete at both ends.
  double access(std::uint32_t rank, const Step& step, double& clock);

  /// When the first of what awaits the rank's library has arrived, or will.
  [[nodiscard]] double next_arrival(std::uint32_t rank) const {
    return ports_[rank].inbox.empty() ? kNever : ports_[rank].inbox.top().time;
  }
  void work_on_next(std::uint32_t rank, double& clock);
  void work_in_background(const Happening& packet);
  /// That thread is woken by arrivals; kNone for nobody.
  void listen(std::uint32_t rank, std::uint32_t thread) { ports_[rank].listener = thread; }
  /// From now on, for a rank that has ended or whose threads take turns in MPI.
  void move_to_background(std::uint32_t rank);
  /// Whether the background may use the rank's link, so that its sends have to come in the order of time.
  [[nodiscard]] bool shares_link(std::uint32_t rank) const { return ports_[rank].open_handshakes > 0; }

  struct OpenSend {
    std::uint32_t to = 0;
    std::int64_t bytes = 0;
    bool is_synchronous = false;
  };
  [[nodiscard]] OpenSend open_send(std::uint32_t message);
  /// Ends it at that time, as if the library had copied its data.
  void buffer(std::uint32_t message, double time);

 private:
  struct Message {
    MessageCosts costs;
    const Link* link = nullptr;  ///< Null until it is sent.
    std::int64_t bytes = 0;
    double posted = kNever;
    double seen = kNever;  ///< By the receiver's library.
    double left_to_receiver = 0;
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    std::uint32_t next = kNone;  ///< In its channel.
    TicketId send = kNone;
    TicketId receive = kNone;
    TicketId probe = kNone;
    bool is_synchronous = false;
    bool is_admitted = false;  ///< Whether its data has had its turn on the receiver's link.
  };
  /// The latest stretch of time in which data has come in without a break.
  struct Inflow {
    double begin = 0;
    double end = 0;
    std::uint32_t from = kNone;  ///< The sender, if it is only one.
  };
  /// The messages of one envelope that lack a send or a receive. Those pair up in their order.
  struct Channel {
    std::uint32_t first_unsent = kNone;
    std::uint32_t first_unposted = kNone;
    std::uint32_t last = kNone;
  };
  struct Port {
    FlatMap<std::pair<std::uint64_t, std::uint64_t>, Channel> channels;  ///< To this rank.
    std::priority_queue<Happening> inbox;
    double link_free = 0;
    Inflow inflow;
    std::uint32_t listener = kNone;
    std::uint32_t open_handshakes = 0;
    bool is_in_background = false;
  };
  enum class Claim : std::uint8_t { Send, Receive, Look };

  std::uint32_t find_message(std::uint32_t from, std::uint32_t to, const Step& step, Claim claim);
  double depart(std::uint32_t rank, double time, double gap);
  double admit(const Message& message, double arrival);
  void deliver(const Happening& packet);
  void work_on(const Happening& packet, double& clock, bool in_background);
  void match(std::uint32_t id);
  void end_send(Message& message, double time);

  const Machine& machine_;
  Agenda& agenda_;
  std::vector<Port> ports_;
  Pool<Message> messages_;
};

}  // namespace tracefold::predict
