#include "adapters/python/host.hpp"

#include "runtime/hooks/region_hooks.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"
#include "tracefold/tracefold.h"

namespace tracefold::python {
namespace {

class PythonHost final : public Host {
 public:
  bool is_measuring() noexcept override { return session().is_recording(); }

  const DescribedRegion& describe(const RegionDescription& description) noexcept override {
    // The ranks of a job that imports MPI later must not each take a directory.
    static const bool is_first = is_first_launched();
    if (is_first) session().open_journal_if_alone();
    return describe_region(description);
  }

  void enter(const DescribedRegion& region) noexcept override { enter_region(region); }
  void leave(const DescribedRegion& region) noexcept override { leave_region(region); }

  void progress() noexcept override { tracefold_progress(); }
  void phase(const char* name) noexcept override { tracefold_phase(name); }
  void counter(const char* name, double value) noexcept override { tracefold_counter(name, value); }
  void parameter(const char* name, long long value) noexcept override {
    tracefold_parameter_int(name, value);
  }
  void parameter(const char* name, unsigned long long value) noexcept override {
    tracefold_parameter_uint(name, value);
  }
  void parameter(const char* name, const char* value) noexcept override {
    tracefold_parameter_string(name, value);
  }
  void set_recording(bool on) noexcept override { on ? tracefold_recording_on() : tracefold_recording_off(); }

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
