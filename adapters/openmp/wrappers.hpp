// The wrappers of an OpenMP runtime's entry points. GCC's runtime has no interface for tools, so all that it
// does is seen here. Of LLVM's, only the locks are: OMPT tells of a release when the next holder has the
// lock.
#pragma once

#include <atomic>
#include <string_view>
#include <utility>
#include <vector>

#include "adapters/linking/stand_ins.hpp"
#include "runtime/record.hpp"

namespace tracefold::openmp {

/// Null if the function has none, or if that serves another runtime than this one.
void* wrapper_of(std::string_view name, const ElfImage& runtime);

template <Symbol kName, class Result = void, class... Arguments>
Result call_real(Arguments... arguments) {
  return real_function<kName, Result(Arguments...)>()(arguments...);
}

/// Looks for one function's wrapper among those that it is offered.
class WrapperSearch {
 public:
  WrapperSearch(std::string_view name, const ElfImage& runtime) : name_{name}, runtime_{runtime} {}

  template <Symbol kName, class Function>
  void offer(Function* wrapper) {
    if (name_ == kName.view() && bind<kName>()) found_ = reinterpret_cast<void*>(wrapper);
  }
  /// For a wrapper that also calls `kOther`.
  template <Symbol kName, Symbol kOther, class Function>
  void offer_with(Function* wrapper) {
    if (name_ == kName.view() && bind<kOther>()) offer<kName>(wrapper);
  }
  /// False if the runtime lacks the function, or if another runtime's is in use.
  template <Symbol kName>
  bool bind() {
    return bind(real_address<kName>, kName.view());
  }
  [[nodiscard]] void* found() const { return found_; }

 private:
  bool bind(std::atomic<void*>& real, std::string_view name);

  std::string_view name_;
  const ElfImage& runtime_;
  void* found_ = nullptr;
};

void offer_locks(WrapperSearch& search);
void offer_gomp_teams(WrapperSearch& search);
void offer_gomp_work(WrapperSearch& search);
void offer_gomp_tasks(WrapperSearch& search);

/// For `Count` integers or pointers that a wrapper only passes on: `Wrapper<Word...>::call`.
template <template <class...> class Wrapper, std::size_t Count, class... Words>
constexpr auto passing_on() {
  if constexpr (Count == 0) {
    return &Wrapper<Words...>::call;
  } else {
    return passing_on<Wrapper, Count - 1, Word, Words...>();
  }
}

/// The place of a construct, from its wrapper's return address. The last call of a region's body returns
/// straight to Tracefold, and gets the place of that region.
Word place_of(const void* return_address);

}  // namespace tracefold::openmp
