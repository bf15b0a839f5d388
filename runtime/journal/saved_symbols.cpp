#include "runtime/journal/saved_symbols.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <libelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "runtime/journal/live_file.hpp"

namespace tracefold::journal {
namespace {

/// The headers come first, then the symbols, their names and a checksum of each of the three.
struct Headers {
  Elf64_Ehdr file;
  Elf64_Shdr none;
  Elf64_Shdr symbols;
  Elf64_Shdr names;
};

using Parts = std::array<ByteSpan, 3>;

std::uint64_t checksum_of(const Parts& parts) {
  std::uint64_t sum = 0;
  for (const ByteSpan part : parts) sum = spool::checksum(part, sum);
  return sum;
}

/// The full table, or else that of the loader.
Elf_Scn* symbol_section(Elf* elf) {
  Elf_Scn* found = nullptr;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    if (header != nullptr && header->sh_type == SHT_SYMTAB) return section;
    if (header != nullptr && header->sh_type == SHT_DYNSYM) found = section;
  }
  return found;
}

ByteSpan content_of(Elf_Scn* section) {
  const Elf_Data* data = elf_rawdata(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const std::uint8_t*>(data->d_buf), data->d_size};
}

Headers headers_for(const Elf64_Ehdr& original, std::size_t symbol_bytes, std::size_t name_bytes) {
  Headers headers{
      original,
      {},
      {.sh_type = SHT_SYMTAB,
       .sh_offset = sizeof(Headers),
       .sh_size = symbol_bytes,
       .sh_link = 2,
       .sh_addralign = alignof(Elf64_Sym),
       .sh_entsize = sizeof(Elf64_Sym)},
      {.sh_type = SHT_STRTAB, .sh_offset = sizeof(Headers) + symbol_bytes, .sh_size = name_bytes}};
  headers.file.e_phoff = headers.file.e_phnum = 0;
  headers.file.e_shoff = offsetof(Headers, none);
  headers.file.e_shnum = 3;
  headers.file.e_shstrndx = 2;
  return headers;
}

}  // namespace

std::uint64_t version_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  const std::array<std::int64_t, 3> facts{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  return spool::checksum(spool::bytes_of(facts), 0);
}

std::string symbols_name(const ModuleFile& file) {
  return fmt::format("{:016x}{}", spool::checksum(as_bytes(file.module.name), file.version), kSymbolsEnding);
}

bool save_symbols(const ModuleFile& file, const std::filesystem::path& target) {
  if (access(target.c_str(), F_OK) == 0) return false;
  const Descriptor source{open(file.module.path.c_str(), O_RDONLY | O_CLOEXEC)};
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf{elf_begin(source.get(), ELF_C_READ_MMAP, nullptr),
                                                     elf_end};
  Elf_Scn* const section = elf ? symbol_section(elf.get()) : nullptr;
  if (section == nullptr) return false;
  const ByteSpan symbols = content_of(section);
  const ByteSpan names = content_of(elf_getscn(elf.get(), elf64_getshdr(section)->sh_link));
  const Headers headers = headers_for(*elf64_getehdr(elf.get()), symbols.size(), names.size());
  const std::uint64_t checksum = checksum_of({spool::bytes_of(headers), symbols, names});

  const Descriptor copy = create_file(target).descriptor;
  if (!copy.is_open() && errno == EEXIST) return false;
  if (!copy.is_open()) throw std::system_error{errno, std::generic_category()};
  std::uint64_t offset = 0;
  for (const ByteSpan part : {spool::bytes_of(headers), symbols, names, spool::bytes_of(checksum)}) {
    if (!write_at(copy, part, offset)) {
      const int reason = errno;
      unlink(target.c_str());
      throw std::system_error{reason, std::generic_category()};
    }
    offset += part.size();
  }
  return true;
}

bool holds_whole_symbols(const std::filesystem::path& path) {
  try {
    const MappedFile file{path};
    ByteReader in{file.bytes()};
    const ByteSpan header_bytes = in.raw(sizeof(Headers));
    Headers headers{};
    std::memcpy(&headers, header_bytes.data(), sizeof headers);
    const Parts parts{header_bytes, in.raw(headers.symbols.sh_size), in.raw(headers.names.sh_size)};
    return in.fixed64() == checksum_of(parts);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tracefold::journal
