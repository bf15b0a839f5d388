#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace tracefold {

/// A failure whose text is fit to show to the user as it stands.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// "what: reason", with the reason of the system call that just failed.
inline Error system_failure(const std::string& what, int code = errno) {
  return Error{what + ": " + std::generic_category().message(code)};
}

}  // namespace tracefold
