// The stand-ins that open, duplicate and close descriptors. `kName` is the function, and `kShown` the name
// that it has in source code.
#include <fcntl.h>

#include <climits>
#include <cstdarg>

#include "adapters/io/file_call.hpp"
#include "adapters/io/watching.hpp"

namespace tracefold::io {
namespace {

std::int64_t mode_of_flags(int flags) {
  constexpr std::array<std::pair<int, op::FileMode>, 4> kBits{{{O_CREAT, op::kCreates},
                                                               {O_EXCL, op::kExclusive},
                                                               {O_APPEND, op::kAppends},
                                                               {O_TRUNC, op::kTruncates}}};
  std::int64_t mode = (flags & O_ACCMODE) != O_WRONLY ? op::kReads : std::int64_t{0};
  if ((flags & O_ACCMODE) != O_RDONLY) mode |= op::kWrites;
  for (const auto& [theirs, ours] : kBits) mode |= (flags & theirs) != 0 ? ours : std::int64_t{0};
  return mode;
}

template <class Real>
int open_descriptor(const DescribedRegion& region, Caller caller, Origin origin, const char* path, int flags,
                    Real real) {
  if (!may_record_new_file(origin) || (flags & O_PATH) != 0) return real();
  const Ticks start = clock_now();
  const int descriptor = real();
  record_opening(region, caller, start, descriptor, path, Label::Kind::PosixFile, mode_of_flags(flags));
  return descriptor;
}

bool takes_permissions(int flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

/// `Folder` is the first argument of the *at forms. The fortified ones never get permissions.
template <Symbol kName, Symbol kShown, Origin kOrigin, class... Folder>
int open_path(Folder... folder, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t permissions = takes_permissions(flags) ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return open_descriptor(kPosixMetadata<kShown>, TRACEFOLD_CALLER, kOrigin, path, flags, [&] {
    return real_function<kName, int(Folder..., const char*, int, ...)>()(folder..., path, flags, permissions);
  });
}

template <Symbol kName, Symbol kShown, Origin kOrigin, int kFlags, class Path, class... Rest>
int create_path(Path path, Rest... rest) {
  return open_descriptor(kPosixMetadata<kShown>, TRACEFOLD_CALLER, kOrigin, path, kFlags,
                         [&] { return real_function<kName, int(Path, Rest...)>()(path, rest...); });
}

int close_descriptor(int descriptor) {
  return record_closing(kPosixMetadata<"close">, TRACEFOLD_CALLER, descriptor,
                        [&] { return real_function<"close", int(int)>()(descriptor); });
}

void forget_descriptors(Caller caller, unsigned first, unsigned last) {
  if (!owns_descriptors()) return;
  for_each_open_file(first, last, [&caller](OpenFile& file) {
    if (is_watched(&file)) {
      FileCall call{kPosixMetadata<"close">, caller};
      call.add_gathered(file);
      call.returned();
      call.add(op::IoClose{file.handle().label});
      call.leave();
    }
    note_closing(file);
  });
}

int close_between(unsigned first, unsigned last, int flags) {
  const int result = real_function<"close_range", int(unsigned, unsigned, int)>()(first, last, flags);
  constexpr int kOnlyMarks = 4;  // CLOSE_RANGE_CLOEXEC, which older headers lack.
  if (result == 0 && (flags & kOnlyMarks) == 0) forget_descriptors(TRACEFOLD_CALLER, first, last);
  return result;
}

void close_from(int first) {
  forget_descriptors(TRACEFOLD_CALLER, static_cast<unsigned>(std::max(first, 0)), UINT_MAX);
  real_function<"closefrom", void(int)>()(first);
}

template <class Real>
int duplicate_descriptor(const DescribedRegion& region, Caller caller, int original, Real real) {
  OpenFile* const file = file_of(original);
  const Ticks start = is_watched(file) ? clock_now() : 0;
  const int copy = real();
  OpenFile* const replaced = file_of(copy);
  if (copy < 0 || copy == original || (start == 0 && replaced == nullptr) || !owns_descriptors()) return copy;
  const Handle closed = is_watched(replaced) ? replaced->handle() : Handle{};
  if (start == 0 && !closed) {
    note_closing(*replaced);
    return copy;
  }
  FileCall call{region, caller, start == 0 ? kNow : start};
  call.returned();
  if (closed) call.add_gathered(*replaced);
  if (closed) call.add(op::IoClose{closed.label});
  if (replaced != nullptr) note_closing(*replaced);
  if (const Handle handle = start == 0 ? Handle{} : file->handle()) {
    if (const Handle made = note_duplicate(copy, handle)) call.add(op::IoDuplicate{made.label, handle.label});
  }
  call.leave();
  return copy;
}

template <Symbol kName, class... Rest>
int duplicate(int original, Rest... rest) {
  return duplicate_descriptor(kPosixMetadata<kName>, TRACEFOLD_CALLER, original,
                              [&] { return real_function<kName, int(int, Rest...)>()(original, rest...); });
}

template <Symbol kName>
int control(int descriptor, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* const argument = va_arg(rest, void*);
  va_end(rest);
  const auto real = [&] { return real_function<kName, int(int, int, ...)>()(descriptor, command, argument); };
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
    return duplicate_descriptor(kPosixMetadata<"fcntl">, TRACEFOLD_CALLER, descriptor, real);
  if (command != F_SETLKW && command != F_OFD_SETLKW) return real();
  return record_call(kPosixMetadata<"fcntl">, TRACEFOLD_CALLER, descriptor, real,
                     [](FileCall& call, OpenFile& file, int) { call.add(op::IoOther{file.handle().label}); });
}

template <Symbol kName, Symbol kShown, class... Folder>
StandIn opener() {
  using Function = int(Folder..., const char*, int, ...);
  return stand_in<kName, kName, Function>(open_path<kName, kShown, Origin::Program, Folder...>,
                                          open_path<kName, kShown, Origin::MpiLibrary, Folder...>);
}

template <Symbol kName, Symbol kShown, int kFlags, class... Arguments>
StandIn creator() {
  return stand_in<kName, kName, int(Arguments...)>(
      create_path<kName, kShown, Origin::Program, kFlags, Arguments...>,
      create_path<kName, kShown, Origin::MpiLibrary, kFlags, Arguments...>);
}

}  // namespace

void offer_descriptor_calls() {
  using Text = const char*;
  constexpr int kCreat = O_WRONLY | O_CREAT | O_TRUNC;
  constexpr int kTemporary = O_RDWR | O_CREAT | O_EXCL;
  offer_stand_ins(std::array{
      opener<"open", "open">(),
      opener<"open64", "open">(),
      opener<"__open_2", "open">(),
      opener<"__open64_2", "open">(),
      opener<"openat", "openat", int>(),
      opener<"openat64", "openat", int>(),
      opener<"__openat_2", "openat", int>(),
      opener<"__openat64_2", "openat", int>(),
      creator<"creat", "creat", kCreat, Text, mode_t>(),
      creator<"creat64", "creat", kCreat, Text, mode_t>(),
      creator<"mkstemp", "mkstemp", kTemporary, char*>(),
      creator<"mkstemp64", "mkstemp", kTemporary, char*>(),
      creator<"mkstemps", "mkstemps", kTemporary, char*, int>(),
      creator<"mkstemps64", "mkstemps", kTemporary, char*, int>(),
      creator<"mkostemp", "mkostemp", kTemporary, char*, int>(),
      creator<"mkostemp64", "mkostemp", kTemporary, char*, int>(),
      creator<"mkostemps", "mkostemps", kTemporary, char*, int, int>(),
      creator<"mkostemps64", "mkostemps", kTemporary, char*, int, int>(),
      for_all<"close">(close_descriptor),
      for_all<"close_range">(close_between),
      for_all<"closefrom">(close_from),
      for_all<"dup", int(int)>(duplicate<"dup">),
      for_all<"dup2", int(int, int)>(duplicate<"dup2", int>),
      for_all<"dup3", int(int, int, int)>(duplicate<"dup3", int, int>),
      for_all<"fcntl">(control<"fcntl">),
      for_all<"fcntl64">(control<"fcntl64">),
  });
}

}  // namespace tracefold::io
