#include <tracefold/tracefold.h>

#include <stdexcept>

#include "check.h"

namespace shapes {

template <class Number>
struct Box {
  KEEP Number area(Number scale) const { return side * side * scale; }
  volatile Number side;
};

KEEP void thrower() { throw std::runtime_error{"expected"}; }

KEEP void middle() {
  const tracefold::ScopedRegion region{"scoped"};
  thrower();
}

KEEP void after() { TOUCH(); }

}  // namespace shapes

int main() {
  CHECK(shapes::Box<double>{2}.area(3) == 12);
  for (int i = 0; i < 1000; ++i) {
    try {
      shapes::middle();
    } catch (const std::runtime_error&) {
      shapes::after();
    }
  }
  puts("ok");
}
