// The stand-ins for POSIX calls that read, write or change a file. `kName` is the function, and `kShown` the
// name that it has in source code.
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "adapters/io/file_call.hpp"
#include "adapters/io/watching.hpp"
#include "adapters/sampling/sampler.hpp"

namespace tracefold::io {
namespace {

using op::Transfer;

std::int64_t asked_of(const void* /*buffer*/, std::size_t size, ssize_t /*moved*/) {
  return static_cast<std::int64_t>(size);
}

/// The list is known to be readable only if the call has moved something.
std::int64_t asked_of(const iovec* pieces, int count, ssize_t moved) {
  std::size_t size = 0;
  for (int i = 0; moved > 0 && i < count; ++i) size += pieces[i].iov_len;
  return static_cast<std::int64_t>(size);
}

/// An offset is the only argument of its type.
template <class... Rest>
std::int64_t offset_among(Rest... rest) {
  std::int64_t offset = op::kAtFilePointer;
  ((offset = std::is_same_v<Rest, off_t> ? static_cast<std::int64_t>(rest) : offset), ...);
  return std::max(offset, op::kAtFilePointer);
}

template <Symbol kName, Symbol kShown, Transfer kTransfer, class Buffer, class Size, class... Rest>
ssize_t transfer(int descriptor, Buffer buffer, Size size, Rest... rest) {
  const auto real = [&] {
    return real_function<kName, ssize_t(int, Buffer, Size, Rest...)>()(descriptor, buffer, size, rest...);
  };
  // A pipe or a socket may keep the thread waiting, which no sample would show.
  if (kTransfer == Transfer::Read && sampling::shows_waits() && file_of(descriptor) == nullptr) [[unlikely]] {
    return sampling::waiting<kShown>(TRACEFOLD_CALLER, real);
  }
  return record_call(kPosixData<kShown>, TRACEFOLD_CALLER, descriptor, real,
                     [&](FileCall& call, OpenFile& file, ssize_t moved) {
                       call.add_transfer(file, kTransfer, offset_among(rest...),
                                         asked_of(buffer, size, moved), moved);
                     });
}

/// One side of a copy within the kernel.
struct CopyEnd {
  int descriptor;
  const off_t* offset = nullptr;  ///< The call advances this, or else the file pointer.

  void add_to(const FileCall& call, Transfer transfer, std::int64_t asked, ssize_t moved) const {
    OpenFile* const file = file_of(descriptor);
    if (file == nullptr) return;
    // The offset is known to be readable only if the call has succeeded.
    const std::int64_t start = offset != nullptr && moved >= 0 ? *offset - moved : op::kAtFilePointer;
    call.add_transfer(*file, transfer, start, asked, moved);
  }
};

template <class Real>
ssize_t copy_between(const DescribedRegion& region, Caller caller, CopyEnd from, CopyEnd to, std::size_t size,
                     Real real) {
  const int recorded = file_of(to.descriptor) != nullptr ? to.descriptor : from.descriptor;
  return record_call(region, caller, recorded, real, [&](FileCall& call, OpenFile& /*file*/, ssize_t moved) {
    // SIZE_MAX is a way to ask for all that there is.
    const std::int64_t asked = std::max<std::int64_t>(static_cast<std::int64_t>(size), moved);
    to.add_to(call, Transfer::Write, asked, moved);
    from.add_to(call, Transfer::Read, asked, moved);
  });
}

template <Symbol kName>
ssize_t send_file(int to, int from, off_t* offset, std::size_t size) {
  return copy_between(kPosixData<"sendfile">, TRACEFOLD_CALLER, {from, offset}, {to}, size, [&] {
    return real_function<kName, decltype(send_file<kName>)>()(to, from, offset, size);
  });
}

ssize_t copy_range(int from, off_t* source, int to, off_t* target, std::size_t size, unsigned flags) {
  return copy_between(kPosixData<"copy_file_range">, TRACEFOLD_CALLER, {from, source}, {to, target}, size,
                      [&] {
                        return real_function<"copy_file_range", decltype(copy_range)>()(from, source, to,
                                                                                        target, size, flags);
                      });
}

template <Symbol kName>
off_t seek_descriptor(int descriptor, off_t offset, int whence) {
  return record_call(
      kPosixMetadata<"lseek">, TRACEFOLD_CALLER, descriptor,
      [&] { return real_function<kName, off_t(int, off_t, int)>()(descriptor, offset, whence); },
      [&](FileCall& call, OpenFile& file, off_t result) {
        const std::optional<op::SeekOrigin> origin = origin_of(whence);
        if (result < 0) return;
        call.add(op::IoSeek{file.handle().label, origin ? offset : result,
                            origin.value_or(op::SeekOrigin::Start), result});
      });
}

template <Symbol kName>
int synchronize(int descriptor) {
  return record_call(
      kPosixData<kName>, TRACEFOLD_CALLER, descriptor,
      [&] { return real_function<kName, int(int)>()(descriptor); },
      [](FileCall& call, OpenFile& file, int) {
        call.add_transfer(file, Transfer::Flush, op::kAtFilePointer, 0, 0);
      });
}

template <Symbol kName, Symbol kShown, class... Rest>
int change(int descriptor, Rest... rest) {
  return record_call(
      kPosixMetadata<kShown>, TRACEFOLD_CALLER, descriptor,
      [&] { return real_function<kName, int(int, Rest...)>()(descriptor, rest...); },
      [](FileCall& call, OpenFile& file, int) { call.add(op::IoOther{file.handle().label}); });
}

template <Symbol kName, Symbol kShown, class Operation, class... Rest>
int by_path(const char* path, Rest... rest) {
  return record_by_path<Operation>(kPosixMetadata<kShown>, TRACEFOLD_CALLER, AT_FDCWD, path, [&] {
    return real_function<kName, int(const char*, Rest...)>()(path, rest...);
  });
}

template <Symbol kName, class Operation, class... Rest>
int by_path_at(int folder, const char* path, Rest... rest) {
  return record_by_path<Operation>(kPosixMetadata<kName>, TRACEFOLD_CALLER, folder, path, [&] {
    return real_function<kName, int(int, const char*, Rest...)>()(folder, path, rest...);
  });
}

template <Symbol kName, Symbol kShown, Transfer kTransfer, class... Arguments>
StandIn mover() {
  return for_all<kName, ssize_t(int, Arguments...)>(transfer<kName, kShown, kTransfer, Arguments...>);
}

}  // namespace

void offer_posix_calls() {
  using std::size_t;
  using Text = const char*;
  using Bytes = const void*;
  using Pieces = const iovec*;
  constexpr Transfer kIn = Transfer::Read;
  constexpr Transfer kOut = Transfer::Write;
  offer_stand_ins(std::array{
      mover<"read", "read", kIn, Bytes, size_t>(),
      mover<"__read_chk", "read", kIn, Bytes, size_t, size_t>(),
      mover<"pread", "pread", kIn, Bytes, size_t, off_t>(),
      mover<"pread64", "pread", kIn, Bytes, size_t, off_t>(),
      mover<"__pread_chk", "pread", kIn, Bytes, size_t, off_t, size_t>(),
      mover<"__pread64_chk", "pread", kIn, Bytes, size_t, off_t, size_t>(),
      mover<"readv", "readv", kIn, Pieces, int>(),
      mover<"preadv", "preadv", kIn, Pieces, int, off_t>(),
      mover<"preadv64", "preadv", kIn, Pieces, int, off_t>(),
      mover<"preadv2", "preadv2", kIn, Pieces, int, off_t, int>(),
      mover<"preadv64v2", "preadv2", kIn, Pieces, int, off_t, int>(),
      mover<"write", "write", kOut, Bytes, size_t>(),
      mover<"pwrite", "pwrite", kOut, Bytes, size_t, off_t>(),
      mover<"pwrite64", "pwrite", kOut, Bytes, size_t, off_t>(),
      mover<"writev", "writev", kOut, Pieces, int>(),
      mover<"pwritev", "pwritev", kOut, Pieces, int, off_t>(),
      mover<"pwritev64", "pwritev", kOut, Pieces, int, off_t>(),
      mover<"pwritev2", "pwritev2", kOut, Pieces, int, off_t, int>(),
      mover<"pwritev64v2", "pwritev2", kOut, Pieces, int, off_t, int>(),
      for_program<"sendfile">(send_file<"sendfile">),
      for_program<"sendfile64">(send_file<"sendfile64">),
      for_program<"copy_file_range">(copy_range),
      for_all<"lseek">(seek_descriptor<"lseek">),
      for_all<"lseek64">(seek_descriptor<"lseek64">),
      for_all<"fsync">(synchronize<"fsync">),
      for_all<"fdatasync">(synchronize<"fdatasync">),
      for_all<"flock", int(int, int)>(change<"flock", "flock", int>),
      for_all<"ftruncate", int(int, off_t)>(change<"ftruncate", "ftruncate", off_t>),
      for_all<"ftruncate64", int(int, off_t)>(change<"ftruncate64", "ftruncate", off_t>),
      for_all<"fallocate", int(int, int, off_t, off_t)>(change<"fallocate", "fallocate", int, off_t, off_t>),
      for_all<"fallocate64", int(int, int, off_t, off_t)>(
          change<"fallocate64", "fallocate", int, off_t, off_t>),
      for_all<"posix_fallocate", int(int, off_t, off_t)>(
          change<"posix_fallocate", "posix_fallocate", off_t, off_t>),
      for_all<"posix_fallocate64", int(int, off_t, off_t)>(
          change<"posix_fallocate64", "posix_fallocate", off_t, off_t>),
      for_program<"unlink", int(Text)>(by_path<"unlink", "unlink", op::IoDelete>),
      for_program<"remove", int(Text)>(by_path<"remove", "remove", op::IoDelete>),
      for_program<"unlinkat", int(int, Text, int)>(by_path_at<"unlinkat", op::IoDelete, int>),
      for_program<"truncate", int(Text, off_t)>(by_path<"truncate", "truncate", op::IoOther, off_t>),
      for_program<"truncate64", int(Text, off_t)>(by_path<"truncate64", "truncate", op::IoOther, off_t>),
      for_program<"rename", int(Text, Text)>(by_path<"rename", "rename", op::IoOther, Text>),
      for_program<"renameat", int(int, Text, int, Text)>(by_path_at<"renameat", op::IoOther, int, Text>),
      for_program<"renameat2", int(int, Text, int, Text, unsigned)>(
          by_path_at<"renameat2", op::IoOther, int, Text, unsigned>),
  });
}

}  // namespace tracefold::io
