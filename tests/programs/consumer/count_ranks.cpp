#include <cstdio>
#include <tracefold/reader.hpp>

int main(int /*argc*/, char** argv) try {
  std::printf("%d\n", static_cast<int>(tracefold::reader::Run{argv[1]}.facts()["ranks"].integer()));
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
