// The dynamic tables of the loaded program and libraries. Reading them directly, unlike dlopen, runs no
// constructor ahead of its time.
#pragma once

#include <link.h>

#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace tracefold {

class ElfImage {
 public:
  /// A word that the loader fills with the address of a function.
  struct Reference {
    std::string_view name;
    void** slot;
    bool is_defined_here;
    bool is_weak;
    bool is_only_called;  ///< If so, the loader may not have filled it yet.
  };

  explicit ElfImage(const dl_phdr_info& module);

  /// Empty for the program.
  [[nodiscard]] std::string_view path() const { return path_; }
  [[nodiscard]] std::string_view file_name() const { return path_.substr(path_.rfind('/') + 1); }
  /// Whether its file's name starts with one of these.
  [[nodiscard]] bool is_named(std::initializer_list<std::string_view> beginnings) const;
  [[nodiscard]] ElfW(Addr) bias() const { return bias_; }
  [[nodiscard]] bool contains(const void* address) const;
  /// Null unless this image exports the name.
  [[nodiscard]] void* find(std::string_view name) const;
  [[nodiscard]] bool needs(const ElfImage& other) const;
  [[nodiscard]] std::vector<Reference> references(bool (*is_wanted)(const char* name)) const;
  /// The variables that start out with the address of a function.
  [[nodiscard]] std::vector<Reference> stored_addresses(bool (*is_wanted)(const char* name)) const;
  void overwrite(void** slot, void* target) const;

 private:
  template <class Table>
  [[nodiscard]] const Table* table(ElfW(Sxword) tag) const;
  [[nodiscard]] std::vector<Reference> relocated(bool (*has_type)(const ElfW(Rela) &),
                                                 bool (*is_wanted)(const char* name)) const;
  [[nodiscard]] ElfW(Xword) number(ElfW(Sxword) tag) const;

  std::string_view path_;
  ElfW(Addr) bias_;
  std::span<const ElfW(Phdr)> segments_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
};

/// In the order of their loading.
using Images = std::span<const ElfImage>;

/// No library comes or goes, and no other thread does the same, while `use` runs. It must not call the
/// loader.
void with_loaded_images(const std::function<void(Images)>& use);
/// Grows with each library that is loaded.
unsigned long long count_of_loads();

const ElfImage* image_at(Images images, const void* address);
const ElfImage* first_to_define(Images images, std::string_view name);

/// The order in which the loader would search for one image's references, if Tracefold were not there.
class SearchOrder {
 public:
  /// What came with the program, then `start` and all that it needs, then the rest, which may be global.
  SearchOrder(Images images, const ElfImage* start);
  [[nodiscard]] const ElfImage* first_to_define(std::string_view name) const;

 private:
  std::vector<const ElfImage*> order_;
};

const ElfImage& own_image(Images images);
/// Those that were there when Tracefold first looked, and that every reference searches.
Images first_images(Images images);

}  // namespace tracefold
