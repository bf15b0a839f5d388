#include "adapters/openmp/wrappers.hpp"

#include "adapters/openmp/member.hpp"

// The linker's marks around this library's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start, __etext;

namespace tracefold::openmp {

bool WrapperSearch::bind(std::atomic<void*>& real, std::string_view name) {
  void* const function = runtime_.find(name);
  void* known = nullptr;
  return function != nullptr && (real.compare_exchange_strong(known, function) || known == function);
}

void* wrapper_of(std::string_view name, const ElfImage& runtime) {
  WrapperSearch search{name, runtime};
  offer_locks(search);
  // LLVM's runtime has GCC's entry points too, and reports them through OMPT.
  if (name.starts_with("GOMP_") && runtime.find("__kmpc_fork_call") == nullptr &&
      search.bind<"omp_get_thread_num">() && search.bind<"omp_get_num_threads">() &&
      search.bind<"omp_get_max_threads">()) {
    offer_gomp_teams(search);
    offer_gomp_work(search);
    offer_gomp_tasks(search);
  }
  return search.found();
}

Word place_of(const void* return_address) {
  const Word place = address_of(return_address);
  if (place < address_of(&__ehdr_start) || place >= address_of(&__etext)) [[likely]] {
    return place;
  }
  const Member* const member = Member::own();
  if (member == nullptr) return 0;
  const DescribedRegion* const around =
      member->top() != nullptr ? member->top()->region : member->level().parallel;
  return around == nullptr ? 0 : around->description.code;
}

}  // namespace tracefold::openmp
