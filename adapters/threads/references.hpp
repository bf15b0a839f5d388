// Decides whose calls of OpenMP's runtime and of pthreads lead to the wrappers.
#pragma once

#include <optional>

#include "adapters/linking/elf_image.hpp"

namespace tracefold::threads {

bool may_be_wrapped(const char* name);

/// Whether this process is one that the user meant, and not a tool that the program or its script started.
bool is_meant(Images images);

/// Lets a program without MPI and without hooks survive a kill. Call it before starting threads.
void keep_journal() noexcept;

/// Call for each thread that is to be recorded only for its OpenMP or pthread calls, or its samples. Its
/// recorder lasts to the end, so there is a limit.
bool admit_thread() noexcept;

class References {
 public:
  References(const ElfImage& image, Images images) : image_{image}, images_{images} {}

  /// Nothing if the reference is to stay.
  std::optional<void*> target_for(const ElfImage::Reference& reference);

 private:
  bool is_of_program(std::string_view name);

  const ElfImage& image_;
  Images images_;
  std::optional<bool> is_meant_;
  std::optional<bool> is_of_program_;
  std::optional<SearchOrder> order_;
};

}  // namespace tracefold::threads
