// What the core offers the Python extension, which the interpreter loads.
#pragma once

#include <string_view>

#include "runtime/hooks/described_region.hpp"

namespace tracefold::python {

class Host {
 public:
  /// False with TRACEFOLD_MODE=off, and once the results are written.
  virtual bool is_measuring() noexcept = 0;
  virtual const DescribedRegion& describe(const RegionDescription& description) noexcept = 0;
  virtual void enter(const DescribedRegion& region) noexcept = 0;
  virtual void leave(const DescribedRegion& region) noexcept = 0;

  // As in <tracefold/tracefold.h>. An extension that referred to those would count as instrumented code, and
  // importing it would start a journal.
  virtual void progress() noexcept = 0;
  virtual void phase(const char* name) noexcept = 0;
  virtual void counter(const char* name, double value) noexcept = 0;
  virtual void parameter(const char* name, long long value) noexcept = 0;
  virtual void parameter(const char* name, unsigned long long value) noexcept = 0;
  virtual void parameter(const char* name, const char* value) noexcept = 0;
  virtual void set_recording(bool on) noexcept = 0;

  virtual double seconds_in(std::string_view region) noexcept = 0;
  virtual void warn(std::string_view text) noexcept = 0;
  /// Writes the results of a process that has not started MPI.
  virtual void finish_if_alone() noexcept = 0;

 protected:
  ~Host() = default;  ///< Trivial, since Python may run until the very end.
};

using HostEntry = Host*();
inline constexpr const char* kHostEntry = "tracefold_python_host";

}  // namespace tracefold::python
