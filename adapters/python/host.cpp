#include "adapters/python/host.hpp"

#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/region_hooks.hpp"
#include "runtime/session.hpp"

namespace tracefold::python {
namespace {

class PythonHost final : public Host {
 public:
  bool is_measuring() noexcept override { return session().is_recording(); }

  const DescribedRegion& describe(const RegionDescription& description) noexcept override {
    // Under a launcher, the script is likely to import MPI later.
    static const bool is_launched = launcher_rank().has_value();
    if (!is_launched) session().open_journal_if_alone();
    return describe_region(description);
  }

  void enter(const DescribedRegion& region) noexcept override { enter_region(region); }
  void leave(const DescribedRegion& region) noexcept override { leave_region(region); }
  double seconds_in(std::string_view region) noexcept override { return session().seconds_in(region); }

  void warn(std::string_view text) noexcept override {
    const OwnWork own_work;
    if (is_measuring()) session().warn(text);
  }

  void finish_if_alone() noexcept override {
    if (!session().has_joined()) session().finish_alone();
  }

 private:
  static Session& session() { return *Session::instance(); }
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Host* tracefold_python_host() noexcept {
  static constinit PythonHost host;
  // Nothing tells beforehand whether a script will ask for a view.
  Session::instance()->keep_totals();
  return &host;
}

}  // namespace tracefold::python
