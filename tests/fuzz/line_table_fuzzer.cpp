// The input is a .debug_line section, and serves as both sections of strings too.
#include "runtime/symbols/line_table.hpp"

using namespace tracefold;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const ByteSpan input{data, size};
  try {
    LineTable table{{input, input, input}, 0, "/build"};
    for (std::uint64_t address = 1; address != 0; address <<= 1U) {
      if (const auto row = table.row_at(address + size)) static_cast<void>(table.file_name(row->file));
    }
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
