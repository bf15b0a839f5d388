#include "runtime/warnings.hpp"

#include <algorithm>
#include <utility>

#include "runtime/messages.hpp"

namespace tracefold {
namespace {

/// Names made up at run time could otherwise give a warning for every event.
constexpr std::size_t kMostWarnings = 20;

bool add_new(std::vector<std::string>& list, std::string_view text) {
  if (list.size() > kMostWarnings || std::ranges::find(list, text) != list.end()) return false;
  list.emplace_back(list.size() < kMostWarnings ? text : "there were more warnings than these");
  return true;
}

}  // namespace

bool Warnings::add(std::string_view text, Loss loss) noexcept {
  bool is_new = false;
  FirstFailure{}.attempt([&] {
    const std::scoped_lock lock{mutex_};
    pending_loss_ |= static_cast<std::uint64_t>(loss);
    is_new = add_new(pending_, text);
    if (is_new) own_.emplace_back(pending_.back(), loss);
  });
  return is_new;
}

std::vector<std::pair<std::string, Loss>> Warnings::own() {
  const std::scoped_lock lock{mutex_};
  return own_;
}

void Warnings::add_quietly(std::string_view text, Loss loss) noexcept {
  add(text, loss);
  FirstFailure{}.attempt([&] {
    const std::scoped_lock lock{mutex_};
    add_new(published_, text);
  });
}

void Warnings::publish(Team& team) {
  std::vector<std::string> texts;
  {
    const std::scoped_lock lock{mutex_};
    texts = std::exchange(pending_, {});
    published_loss_ |= pending_loss_;
  }
  const auto absorb = [&](ByteSpan message) {
    ByteReader in{message};
    published_loss_ |= in.number();
    for (const std::string& text : in.texts()) add_new(texts, text);
  };
  reduce(team, absorb, [&] {
    ByteWriter out;
    out.number(published_loss_);
    out.texts(texts);
    return out.take();
  });
  const std::scoped_lock lock{mutex_};
  for (const std::string& text : texts) {
    if (team.is_root() && add_new(published_, text)) say("warning: " + published_.back());
  }
}

}  // namespace tracefold
