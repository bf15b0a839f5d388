// Points references that would pass Tracefold by at its entry points. There are two kinds:
// - MPI's Fortran bindings call the C library's PMPI_ functions, with their arguments converted.
// - If only a library of the program was linked with Tracefold, MPI and the C library are searched first.
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "adapters/mpi/entry_points.hpp"

namespace {

// NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as numbers.

bool is_fortran_binding(std::string_view path) {
  constexpr std::array<std::string_view, 4> kNames{"libmpi_mpifh", "libmpi_usempi", "libmpichfort",
                                                   "libmpifort"};
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(kNames, [file](std::string_view name) { return file.starts_with(name); });
}

void overwrite_slot(ElfW(Addr) slot, void* target, const ElfW(Phdr) * read_only, ElfW(Addr) bias) {
  const auto page_size = static_cast<ElfW(Addr)>(sysconf(_SC_PAGESIZE));
  const ElfW(Addr) page = slot / page_size * page_size;
  // The loader protects only the pages that end within that segment.
  const bool is_protected = read_only != nullptr && slot >= bias + read_only->p_vaddr &&
                            page + page_size <= bias + read_only->p_vaddr + read_only->p_memsz;
  if (is_protected && mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0) return;
  *reinterpret_cast<void**>(slot) = target;
  if (is_protected) mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
}

struct SearchedFirst {
  bool mpi;
  bool c_library;
};

void* target_for(std::string_view name, bool in_fortran_binding, SearchedFirst first) {
  if (name == "dlclose") return first.c_library ? reinterpret_cast<void*>(&dlclose) : nullptr;
  if (in_fortran_binding && name.starts_with("PMPI_")) name.remove_prefix(1);
  return (in_fortran_binding || first.mpi) && name.starts_with("MPI_") ? tracefold::mpi::entry_point_for(name)
                                                                       : nullptr;
}

int redirect_module(dl_phdr_info* module, std::size_t /*size*/, void* searched_first) {
  const SearchedFirst first = *static_cast<SearchedFirst*>(searched_first);
  const bool is_binding = is_fortran_binding(module->dlpi_name);
  if (!is_binding && !first.mpi && !first.c_library) return 0;
  const ElfW(Phdr)* read_only = nullptr;
  std::array<ElfW(Addr), DT_NUM> table{};
  for (const ElfW(Phdr) & segment : std::span{module->dlpi_phdr, module->dlpi_phnum}) {
    if (segment.p_type == PT_GNU_RELRO) read_only = &segment;
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(module->dlpi_addr + segment.p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag < DT_NUM) table[static_cast<std::size_t>(entry->d_tag)] = entry->d_un.d_ptr;
    }
  }
  if (table[DT_PLTREL] != DT_RELA) return 0;
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(table[DT_SYMTAB]);
  const auto* names = reinterpret_cast<const char*>(table[DT_STRTAB]);
  for (const auto& [start, bytes] :
       {std::pair{table[DT_JMPREL], table[DT_PLTRELSZ]}, std::pair{table[DT_RELA], table[DT_RELASZ]}}) {
    for (const ElfW(Rela) & relocation :
         std::span{reinterpret_cast<const ElfW(Rela)*>(start), bytes / sizeof(ElfW(Rela))}) {
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      void* target =
          symbol.st_shndx == SHN_UNDEF ? target_for(names + symbol.st_name, is_binding, first) : nullptr;
      if (target != nullptr)
        overwrite_slot(module->dlpi_addr + relocation.r_offset, target, read_only, module->dlpi_addr);
    }
  }
  return 0;
}

// NOLINTEND(performance-no-int-to-ptr)

[[gnu::constructor]] void redirect_references() {
  void* const program = dlopen(nullptr, RTLD_LAZY);  // RTLD_DEFAULT would search this library first.
  // In both libraries, each MPI_ function is another name for its PMPI_ function.
  const void* const init = dlsym(program, "MPI_Init");
  // The C library has function hooks of its own, which show whether it comes first.
  const void* const hook = dlsym(program, "__cyg_profile_func_enter");
  SearchedFirst first{init != nullptr && init == dlsym(program, "PMPI_Init"),
                      hook == dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "__cyg_profile_func_enter")};
  dlerror();  // A failed look-up is no business of the program's.
  dl_iterate_phdr(redirect_module, &first);
}

}  // namespace
