// MPI's Fortran bindings call the C library's PMPI_ functions, past any tool. Pointing those references
// at Tracefold's entry points catches every form of Fortran call once, with its arguments converted.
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

int redirect_module(dl_phdr_info* module, std::size_t /*size*/, void* /*user*/) {
  if (!is_fortran_binding(module->dlpi_name)) return 0;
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
      constexpr std::string_view kPrefix = "PMPI_";
      const std::string_view name = names + symbols[ELF64_R_SYM(relocation.r_info)].st_name;
      void* target = name.starts_with(kPrefix) ? tracefold::mpi::entry_point_for(name.substr(1)) : nullptr;
      if (target != nullptr)
        overwrite_slot(module->dlpi_addr + relocation.r_offset, target, read_only, module->dlpi_addr);
    }
  }
  return 0;
}

// NOLINTEND(performance-no-int-to-ptr)

[[gnu::constructor]] void redirect_fortran_bindings() { dl_iterate_phdr(redirect_module, nullptr); }

}  // namespace
