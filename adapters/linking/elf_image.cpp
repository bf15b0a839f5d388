#include "adapters/linking/elf_image.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "model/team.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as numbers.
namespace tracefold {
namespace {

constinit pthread_rwlock_t no_fork = PTHREAD_RWLOCK_INITIALIZER;

/// The child of a fork would inherit the loader's lock as taken, so a fork waits for the walk to end.
void walk_modules(int (*visit)(dl_phdr_info*, std::size_t, void*), void* state) {
  static constinit std::atomic<bool> is_registered = false;
  if (!is_registered.exchange(true)) {
    pthread_atfork([] { pthread_rwlock_wrlock(&no_fork); }, [] { pthread_rwlock_unlock(&no_fork); },
                   [] { pthread_rwlock_init(&no_fork, nullptr); });
  }
  // This fails on the thread that is forking, if another of its handlers comes here.
  const bool is_locked = pthread_rwlock_rdlock(&no_fork) == 0;
  dl_iterate_phdr(visit, state);
  if (is_locked) pthread_rwlock_unlock(&no_fork);
}

/// The relocations that put nothing but a symbol's address into a word.
bool fills_in_an_address(const ElfW(Rela) & relocation) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
#if defined(__x86_64__)
  const bool is_plain = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#elif defined(__aarch64__)
  const bool is_plain = type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#else
  const bool is_plain = type == R_PPC64_JMP_SLOT || type == R_PPC64_GLOB_DAT;
#endif
  return is_plain && relocation.r_addend == 0;
}

bool fills_in_a_variable(const ElfW(Rela) & relocation) {
#if defined(__x86_64__)
  constexpr auto kType = R_X86_64_64;
#elif defined(__aarch64__)
  constexpr auto kType = R_AARCH64_ABS64;
#else
  constexpr auto kType = R_PPC64_ADDR64;
#endif
  return ELF64_R_TYPE(relocation.r_info) == kType && relocation.r_addend == 0 &&
         relocation.r_offset % sizeof(void*) == 0;
}

}  // namespace

ElfImage::ElfImage(const dl_phdr_info& module)
    : path_{module.dlpi_name}, bias_{module.dlpi_addr}, segments_{module.dlpi_phdr, module.dlpi_phnum} {
  const auto dynamic = std::ranges::find(segments_, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  if (dynamic != segments_.end()) dynamic_ = reinterpret_cast<const ElfW(Dyn)*>(bias_ + dynamic->p_vaddr);
  symbols_ = table<ElfW(Sym)>(DT_SYMTAB);
  names_ = table<char>(DT_STRTAB);
}

ElfW(Xword) ElfImage::number(ElfW(Sxword) tag) const {
  for (const ElfW(Dyn)* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

/// The loader has added the bias, unless the dynamic section is read-only.
template <class Table>
const Table* ElfImage::table(ElfW(Sxword) tag) const {
  const ElfW(Addr) address = number(tag);
  return reinterpret_cast<const Table*>(address != 0 && address < bias_ ? address + bias_ : address);
}

bool ElfImage::is_named(std::initializer_list<std::string_view> beginnings) const {
  return std::ranges::any_of(beginnings,
                             [this](std::string_view each) { return file_name().starts_with(each); });
}

bool ElfImage::contains(const void* address) const {
  return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD &&
           reinterpret_cast<ElfW(Addr)>(address) - bias_ - segment.p_vaddr < segment.p_memsz;
  });
}

void* ElfImage::find(std::string_view name) const {
  const auto is_old_version = [this](std::uint32_t index) {
    constexpr ElfW(Versym) kHidden = 0x8000;
    const auto* versions = table<ElfW(Versym)>(DT_VERSYM);
    return versions != nullptr && (versions[index] & kHidden) != 0;
  };
  const auto address_if_named = [&](std::uint32_t index) -> void* {
    const ElfW(Sym)& symbol = symbols_[index];
    return symbol.st_shndx != SHN_UNDEF && names_ + symbol.st_name == name && !is_old_version(index)
               ? reinterpret_cast<void*>(bias_ + symbol.st_value)
               : nullptr;
  };
  if (const auto* header = table<std::uint32_t>(DT_GNU_HASH); header != nullptr && header[0] != 0) {
    std::uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
    const std::uint32_t* buckets = header + 4 + header[2] * (sizeof(ElfW(Addr)) / sizeof(std::uint32_t));
    const std::uint32_t* chain = buckets + header[0];
    for (std::uint32_t index = buckets[hash % header[0]]; index != 0; ++index) {
      if (void* address = address_if_named(index)) return address;
      if ((chain[index - header[1]] & 1U) != 0) break;
    }
  } else if (const auto* old_header = table<std::uint32_t>(DT_HASH)) {
    for (std::uint32_t index = 0; index < old_header[1]; ++index) {
      if (void* address = address_if_named(index)) return address;
    }
  }
  return nullptr;
}

bool ElfImage::needs(const ElfImage& other) const {
  const ElfW(Xword) soname = other.number(DT_SONAME);
  for (const ElfW(Dyn)* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_NEEDED) continue;
    const std::string_view needed = names_ + entry->d_un.d_val;
    if (needed == other.file_name() || needed == other.path_ ||
        (soname != 0 && needed == other.names_ + soname))
      return true;
  }
  return false;
}

std::vector<ElfImage::Reference> ElfImage::references(bool (*is_wanted)(const char* name)) const {
  return relocated(fills_in_an_address, is_wanted);
}

std::vector<ElfImage::Reference> ElfImage::stored_addresses(bool (*is_wanted)(const char* name)) const {
  std::vector<Reference> found = relocated(fills_in_a_variable, is_wanted);
  std::erase_if(found, [this](const Reference& reference) {
    return std::ranges::none_of(segments_, [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 &&
             reinterpret_cast<ElfW(Addr)>(reference.slot) - bias_ - segment.p_vaddr < segment.p_memsz;
    });
  });
  return found;
}

std::vector<ElfImage::Reference> ElfImage::relocated(bool (*has_type)(const ElfW(Rela) &),
                                                     bool (*is_wanted)(const char* name)) const {
  using Relocations = std::span<const ElfW(Rela)>;
  const Relocations calls{table<ElfW(Rela)>(DT_JMPREL),
                          number(DT_PLTREL) == DT_RELA ? number(DT_PLTRELSZ) / sizeof(ElfW(Rela)) : 0};
  const Relocations others{table<ElfW(Rela)>(DT_RELA), number(DT_RELASZ) / sizeof(ElfW(Rela))};
  std::vector<Reference> found;
  // Most relocations name no symbol, and those come first.
  for (const Relocations relocations :
       {calls, others.subspan(std::min<std::size_t>(number(DT_RELACOUNT), others.size()))}) {
    for (const ElfW(Rela) & relocation : relocations) {
      if (!has_type(relocation)) continue;
      const ElfW(Sym)& symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT || !is_wanted(names_ + symbol.st_name)) continue;
      found.push_back({names_ + symbol.st_name, reinterpret_cast<void**>(bias_ + relocation.r_offset),
                       symbol.st_shndx != SHN_UNDEF, ELF64_ST_BIND(symbol.st_info) == STB_WEAK,
                       relocations.data() == calls.data()});
    }
  }
  return found;
}

/// Other threads may be calling through the slot, which gives them the old target or the new one.
[[gnu::no_sanitize_thread]] void ElfImage::overwrite(void** slot, void* target) const {
  if (*slot == target) return;
  const auto page_size = static_cast<ElfW(Addr)>(sysconf(_SC_PAGESIZE));
  const auto address = reinterpret_cast<ElfW(Addr)>(slot);
  const ElfW(Addr) page = address / page_size * page_size;
  const auto read_only = std::ranges::find(segments_, PT_GNU_RELRO, &ElfW(Phdr)::p_type);
  // The loader protects only the pages that end within that segment.
  const bool is_protected = read_only != segments_.end() && address >= bias_ + read_only->p_vaddr &&
                            page + page_size <= bias_ + read_only->p_vaddr + read_only->p_memsz;
  if (is_protected && mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0) return;
  *slot = target;
  if (is_protected) mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
}

void with_loaded_images(const std::function<void(Images)>& use) {
  struct Visit {
    const std::function<void(Images)>& use;
    std::vector<ElfImage> images;
    FirstFailure failure;
  } visit{use, {}, {}};
  // The outer walk holds the loader's list, which the inner one may take again.
  walk_modules(
      [](dl_phdr_info* /*first*/, std::size_t /*size*/, void* outer) {
        dl_iterate_phdr(
            [](dl_phdr_info* module, std::size_t /*size*/, void* inner) {
              Visit& self = *static_cast<Visit*>(inner);
              self.failure.attempt([&] { self.images.emplace_back(*module); });
              return 0;
            },
            outer);
        Visit& self = *static_cast<Visit*>(outer);
        self.failure.attempt([&] { self.use(self.images); });
        return 1;
      },
      &visit);
  visit.failure.rethrow();
}

unsigned long long count_of_loads() {
  unsigned long long count = 0;
  walk_modules(
      [](dl_phdr_info* module, std::size_t /*size*/, void* out) {
        *static_cast<unsigned long long*>(out) = module->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

const ElfImage* image_at(Images images, const void* address) {
  const auto found =
      std::ranges::find_if(images, [address](const ElfImage& image) { return image.contains(address); });
  return found == images.end() ? nullptr : &*found;
}

const ElfImage* first_to_define(Images images, std::string_view name) {
  const auto found =
      std::ranges::find_if(images, [name](const ElfImage& image) { return image.find(name) != nullptr; });
  return found == images.end() ? nullptr : &*found;
}

const ElfImage& own_image(Images images) { return *image_at(images, &no_fork); }

Images first_images(Images images) {
  static constinit std::atomic<std::size_t> count = 0;
  if (count == 0) count = images.size();
  return images.first(std::min<std::size_t>(count, images.size()));
}

SearchOrder::SearchOrder(Images images, const ElfImage* start) {
  std::vector<bool> is_listed(images.size());
  is_listed[static_cast<std::size_t>(&own_image(images) - images.data())] = true;
  const auto add = [&](const ElfImage& image) {
    const auto index = static_cast<std::size_t>(&image - images.data());
    if (!is_listed[index]) order_.push_back(&image);
    is_listed[index] = true;
  };
  std::ranges::for_each(first_images(images), add);
  std::size_t next = order_.size();
  if (start != nullptr) add(*start);
  for (; next < order_.size(); ++next) {
    for (const ElfImage& image : images) {
      if (order_[next]->needs(image)) add(image);
    }
  }
  std::ranges::for_each(images, add);
}

const ElfImage* SearchOrder::first_to_define(std::string_view name) const {
  const auto found =
      std::ranges::find_if(order_, [name](const ElfImage* image) { return image->find(name) != nullptr; });
  return found == order_.end() ? nullptr : *found;
}

}  // namespace tracefold
// NOLINTEND(performance-no-int-to-ptr)
