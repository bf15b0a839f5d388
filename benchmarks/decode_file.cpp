// decode_file speed FILE: prints the events that one core decodes in a second, and the seconds to open the
// file. decode_file entropy FILE: prints the number of timestamps, and the entropy of each given its edge, in
// bits.
#include <chrono>
#include <iostream>

#include "delta_entropy.hpp"
#include "format/tfold/event_cursor.hpp"

namespace {

using namespace tracefold;

struct Checksum final : EventSink {
  void consume(std::span<const Event> batch) override {
    for (const Event& event : batch)
      sum += event.time + event.region + (event.size == 0 ? 0 : zigzag(event.values().back()));
    events += batch.size();
  }
  std::uint64_t sum = 0;
  std::uint64_t events = 0;
};

void print_speed(const std::string& path) {
  auto start = std::chrono::steady_clock::now();
  const auto seconds = [&start] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  tfold::Reader reader{path};
  const double opening = seconds();
  start = std::chrono::steady_clock::now();
  Checksum checksum;
  while (seconds() < 0.3) {
    for (std::uint32_t location = 0; location < reader.definitions().locations.size(); ++location)
      reader.read(location, checksum);
  }
  std::cout << static_cast<double>(checksum.events) / seconds() << ' ' << opening << ' ' << checksum.sum
            << '\n';
}

void print_entropy(const std::string& path) {
  const tfold::Reader reader{path};
  if (!reader.has_timestamps() || reader.part_count() != 1)
    throw Error{"the file needs timestamps, and one part"};
  double bits = 0;
  std::uint64_t timestamps = 0;
  for (std::uint32_t location = 0; location < reader.definitions().locations.size(); ++location) {
    tfold::EventCursor cursor{reader, location};
    DeltaEntropy entropy;
    for (Event event; cursor.next(event);) entropy.add(cursor.expander().exit(), event);
    bits += entropy.bits();
    timestamps += entropy.timestamps();
  }
  std::cout << timestamps << ' ' << bits / static_cast<double>(timestamps) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words{argv + 1, argv + argc};
    if (words.size() != 2 || (words[0] != "speed" && words[0] != "entropy"))
      throw Error{"usage: decode_file speed|entropy FILE"};
    (words[0] == "speed" ? print_speed : print_entropy)(words[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
