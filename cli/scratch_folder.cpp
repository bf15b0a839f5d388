#include "cli/scratch_folder.hpp"

#include <cstdlib>

#include "model/support/error.hpp"
#include "model/support/progress.hpp"

namespace tracefold::cli {
namespace {

volatile std::sig_atomic_t caught_signal = 0;

}  // namespace

ScratchFolder::ScratchFolder(const std::filesystem::path& parent)
    : path_{parent / "tracefold-partial-XXXXXX"} {
  if (mkdtemp(path_.data()) == nullptr) throw system_failure("cannot create anything in " + parent.string());
  struct sigaction action {};
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  action.sa_handler = [](int number) {
    caught_signal = number;
    Progress::interrupt();
  };
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &earlier_actions_[i]);
    if (earlier_actions_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &action, nullptr);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &earlier_actions_[i], nullptr);
  if (caught_signal != 0) std::raise(caught_signal);
}

}  // namespace tracefold::cli
