#include "runtime/symbols/names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace tracefold {
namespace {

constexpr std::string_view kOpenMpBody = "._omp_fn.";

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name{
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free};
  return name ? name.get() : symbol;
}

}  // namespace

std::string without_clone_suffix(std::string_view symbol) {
  if (symbol.starts_with('.')) return std::string{symbol};
  const std::size_t body = symbol.find(kOpenMpBody);
  return std::string{
      symbol.substr(0, symbol.find('.', body == std::string_view::npos ? 0 : body + kOpenMpBody.size()))};
}

std::string source_name(const std::string& symbol, const std::string& fortran_name) {
  const std::size_t body = std::min(symbol.find(kOpenMpBody), symbol.size());
  const std::string base = symbol.substr(0, body);
  constexpr std::string_view kModule = "_MOD_";
  if (const std::size_t split = base.find(kModule);
      base.starts_with("__") && split != std::string::npos && split > 2) {
    return base.substr(2, split - 2) + "::" + symbol.substr(split + kModule.size());
  }
  if (!fortran_name.empty() && body == symbol.size()) return fortran_name;
  return demangled(base) + symbol.substr(body);
}

}  // namespace tracefold
