// The calibration for one MPI library. `tracefold calibrate` becomes this: calibrate-LIBRARY FILE text|json
#include <cstdio>
#include <iostream>

#include "model/support/error.hpp"
#include "replay/calibrate/measurements.hpp"
#include "replay/machine/machine_file.hpp"
#include "replay/mpi/messages.hpp"

namespace tracefold::predict {
namespace {

using replay::kBadInput;
using replay::say;

/// Nothing is overwritten, and no part of a file is left.
void write_new_file(const std::string& path, const std::string& text) {
  std::FILE* const file = std::fopen(path.c_str(), "wxe");
  if (file == nullptr && errno == EEXIST)
    throw Error{path + ": it already exists, and is never overwritten; choose another name"};
  if (file == nullptr) throw system_failure("cannot create " + path);
  const bool is_written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) == 0 && is_written) return;
  const int cause = errno;
  std::remove(path.c_str());
  throw system_failure("cannot write " + path, cause);
}

/// Collective. Rank 0 does the work, and all learn whether it went well.
bool first_rank_manages(const auto& work) {
  int has_failed = 0;
  try {
    if (rank_in(MPI_COMM_WORLD) == 0) work();
  } catch (const std::exception& error) {
    say(error.what());
    has_failed = 1;
  }
  return over_all_ranks(has_failed, MPI_MAX) == 0;
}

bool calibrate(const std::string& path, bool as_json) {
  const double connect_delay = measure_connect_delay();
  const bool may_start = first_rank_manages([&] {
    if (size_of(MPI_COMM_WORLD) < 2) {
      throw Error{
          "calibrate needs 2 or more ranks, and the MPI library sees one; start it with that library's "
          "launcher: mpirun -n 2 tracefold calibrate -o " +
          path};
    }
    write_new_file(path, "");
    std::remove(path.c_str());
  });
  if (!may_start) return false;
  Calibration calibration = measure_machine();
  calibration.connect_delay = connect_delay;
  return first_rank_manages([&] {
    const Machine machine = fit_machine(calibration);
    const std::string text = machine_file_text(machine, calibration);
    for (const std::string& warning : calibration.warnings) say("warning: " + warning);
    write_new_file(path, text);
    std::cout << (as_json ? text
                          : machine_summary(machine, calibration) + "\nWritten to " + printable(path) + "\n");
    if (!std::cout.flush()) throw system_failure("cannot write the output");
  });
}

}  // namespace
}  // namespace tracefold::predict

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only running out of memory
  using namespace tracefold::predict;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 2) {
    say("this program is started by 'tracefold calibrate'");
    return kBadInput;
  }
  MPI_Init(nullptr, nullptr);
  const bool is_done = calibrate(words[0], words[1] == "json");
  MPI_Finalize();
  return is_done ? 0 : kBadInput;
}
