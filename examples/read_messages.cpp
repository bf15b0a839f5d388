// Prints how many bytes each rank sent to each other rank, and where the most time went.
//   c++ -std=c++17 read_messages.cpp -ltracefold_reader -o read_messages && ./read_messages RUN
#include <cstdint>
#include <iostream>
#include <map>
#include <tracefold/reader.hpp>

namespace reader = tracefold::reader;
using Pair = std::pair<std::int64_t, std::int64_t>;

static void print_messages(const reader::Run& run) {
  // A peer is a rank in its communicator. For an intercommunicator, the side would matter too.
  std::map<Pair, std::int64_t> world_ranks;
  for (const reader::Row& member : run.members())
    world_ranks[{member["comm"].integer(), member["peer"].integer()}] = member["world_rank"].integer();

  std::map<Pair, std::int64_t> bytes;
  for (const reader::Row& event : run.events()) {
    const std::string_view kind = event["event"].text();
    if (kind != "send" && kind != "send_start") continue;
    const auto receiver = world_ranks.find({event["comm"].integer(), event["peer"].integer()});
    if (receiver != world_ranks.end())
      bytes[{event["rank"].integer(), receiver->second}] += event["bytes"].integer();
  }
  for (const auto& [ranks, sum] : bytes)
    std::cout << ranks.first << " -> " << ranks.second << ": " << sum << " bytes\n";
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: read_messages RUN\n";
    return 2;
  }
  try {
    const reader::Run run{argv[1]};
    print_messages(run);
    for (const reader::Row& region : run.profile()) {
      std::cout << "most time: " << region["name"].text() << ", " << region["exclusive_seconds"].number()
                << " s\n";
      break;
    }
  } catch (const reader::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
