#include "format/tfold/allowance.hpp"

namespace tracefold::tfold {

void Allowance::pad(Bytes& packet, double ceiling, const std::function<void(Allowance&)>& read) const {
  if (ceiling <= static_cast<double>(most_)) return;
  Allowance unlimited{0, UINT64_MAX};
  try {
    read(unlimited);
  } catch (const std::bad_alloc&) {
    // What was counted so far is the best guess, and no reason to lose the file.
    unlimited.spend(unlimited.spent_, 7);
  }
  if (unlimited.spent_ > most_)
    packet.resize(packet.size() + (unlimited.spent_ - most_) / limits::kUnfoldedPerByte + 1);
}

}  // namespace tracefold::tfold
