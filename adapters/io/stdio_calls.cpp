// The stand-ins for calls on streams. `kName` is the function, and `kShown` the name that it has in source
// code. `Checks` are the further arguments of a fortified form.
#include <cstdarg>
#include <cstring>

#include "adapters/io/stream_transfer.hpp"
#include "adapters/io/watching.hpp"

namespace tracefold::io {
namespace {

using op::Transfer;
using Text = const char*;

constexpr auto kAsksOne = [] { return std::int64_t{1}; };
constexpr auto kAsksUnknown = [] { return kSizeUnknown; };
constexpr auto kAsReturned = [](auto count) { return static_cast<std::int64_t>(count); };

std::int64_t length_of(Text text) { return static_cast<std::int64_t>(std::strlen(text)); }

/// A call without a stream among its arguments has `standard`.
template <class... Stream>
FILE* stream_or(FILE* standard, Stream... stream) {
  ((standard = stream), ...);
  return standard;
}

std::int64_t mode_of_letters(std::string_view letters) {
  letters = letters.substr(0, letters.find(','));
  const auto has = [letters](char letter) { return letters.find(letter) != std::string_view::npos; };
  std::int64_t mode = op::kReads;
  if (letters.starts_with('w')) mode = op::kWrites | op::kCreates | op::kTruncates;
  if (letters.starts_with('a')) mode = op::kWrites | op::kCreates | op::kAppends;
  if (has('+')) mode |= op::kReads | op::kWrites;
  if (has('x')) mode |= op::kExclusive;
  return mode;
}

template <class Real>
FILE* open_any_stream(const DescribedRegion& region, Caller caller, Origin origin, Text path, Text letters,
                      Real real) {
  if (!may_record_new_file(origin)) return real();
  const Ticks start = clock_now();
  FILE* const stream = real();
  if (stream != nullptr) {
    record_opening(region, caller, start, descriptor_of(stream), path, Label::Kind::StdioFile,
                   mode_of_letters(letters));
  }
  return stream;
}

template <Symbol kName, Origin kOrigin>
FILE* open_stream(Text path, Text letters) {
  return open_any_stream(kStdioMetadata<"fopen">, TRACEFOLD_CALLER, kOrigin, path, letters,
                         [&] { return real_function<kName, FILE*(Text, Text)>()(path, letters); });
}

template <Symbol kName, Origin kOrigin>
FILE* reopen_stream(Text path, Text letters, FILE* stream) {
  const Caller caller = TRACEFOLD_CALLER;
  record_closing(kStdioMetadata<"fclose">, caller, descriptor_of(stream), [] { return 0; });
  return open_any_stream(kStdioMetadata<"freopen">, caller, kOrigin, path, letters, [&] {
    return real_function<kName, FILE*(Text, Text, FILE*)>()(path, letters, stream);
  });
}

template <Symbol kName>
FILE* open_temporary() {
  return open_any_stream(kStdioMetadata<"tmpfile">, TRACEFOLD_CALLER, Origin::Program, nullptr, "w+x",
                         [] { return real_function<kName, FILE*()>()(); });
}

int close_stream(FILE* stream) {
  return record_closing(kStdioMetadata<"fclose">, TRACEFOLD_CALLER, descriptor_of(stream),
                        [&] { return real_function<"fclose", int(FILE*)>()(stream); });
}

template <Symbol kName>
int flush_stream(FILE* stream) {
  return record_call(
      kStdioData<"fflush">, TRACEFOLD_CALLER, descriptor_of(stream),
      [&] { return real_function<kName, int(FILE*)>()(stream); },
      [](FileCall& call, OpenFile& file, int) {
        call.add_gathered(file);
        call.add_transfer(file, Transfer::Flush, op::kAtFilePointer, 0, 0);
      });
}

template <Symbol kName, Symbol kShown>
int seek_stream(FILE* stream, off_t offset, int whence) {
  return record_call(
      kStdioMetadata<kShown>, TRACEFOLD_CALLER, descriptor_of(stream),
      [&] { return real_function<kName, int(FILE*, off_t, int)>()(stream, offset, whence); },
      [&](FileCall& call, OpenFile& file, int result) {
        const std::optional<op::SeekOrigin> origin = origin_of(whence);
        if (result != 0 || !origin) return;
        call.add_gathered(file);
        call.add(op::IoSeek{file.handle().label, offset, *origin,
                            whence == SEEK_SET ? offset : op::kAtFilePointer});
      });
}

void rewind_stream(FILE* stream) {
  record_call(
      kStdioMetadata<"rewind">, TRACEFOLD_CALLER, descriptor_of(stream),
      [&] {
        real_function<"rewind", void(FILE*)>()(stream);
        return 0;
      },
      [](FileCall& call, OpenFile& file, int) {
        call.add_gathered(file);
        call.add(op::IoSeek{file.handle().label, 0, op::SeekOrigin::Start, 0});
      });
}

template <Symbol kName, Symbol kShown, Transfer kTransfer, class... Checks>
std::size_t move_items(const void* buffer, Checks... checks, std::size_t size, std::size_t count,
                       FILE* stream) {
  using Function = std::size_t(const void*, Checks..., std::size_t, std::size_t, FILE*);
  return record_transfer(
      kStdioData<kShown>, TRACEFOLD_CALLER, stream, kTransfer,
      [&] { return static_cast<std::int64_t>(size * count); },
      [&] { return real_function<kName, Function>()(buffer, checks..., size, count, stream); },
      [size](std::size_t items) { return static_cast<std::int64_t>(size * items); });
}

template <Symbol kName, Symbol kShown, class... Stream>
int get_letter(Stream... stream) {
  return record_transfer(
      kStdioData<kShown>, TRACEFOLD_CALLER, stream_or(stdin, stream...), Transfer::Read, kAsksOne,
      [&] { return real_function<kName, int(Stream...)>()(stream...); },
      [](int letter) { return std::int64_t{letter != EOF}; });
}

template <Symbol kName, Symbol kShown, class... Stream>
int put_letter(int letter, Stream... stream) {
  return record_transfer(
      kStdioData<kShown>, TRACEFOLD_CALLER, stream_or(stdout, stream...), Transfer::Write, kAsksOne,
      [&] { return real_function<kName, int(int, Stream...)>()(letter, stream...); },
      [](int result) { return std::int64_t{result != EOF}; });
}

template <Symbol kName, Symbol kShown, class... Stream>
int put_text(Text text, Stream... stream) {
  std::int64_t size = sizeof...(stream) == 0 ? 1 : 0;  // puts() adds a line break.
  return record_transfer(
      kStdioData<kShown>, TRACEFOLD_CALLER, stream_or(stdout, stream...), Transfer::Write,
      [&] { return size += length_of(text); },
      [&] { return real_function<kName, int(Text, Stream...)>()(text, stream...); },
      [&](int result) { return result == EOF ? 0 : size; });
}

template <Symbol kName, class... Checks>
char* get_line(char* line, Checks... checks, int size, FILE* stream) {
  return record_transfer(
      kStdioData<"fgets">, TRACEFOLD_CALLER, stream, Transfer::Read, kAsksUnknown,
      [&] {
        return real_function<kName, char*(char*, Checks..., int, FILE*)>()(line, checks..., size, stream);
      },
      [](Text result) { return result == nullptr ? 0 : length_of(result); });
}

template <Symbol kName, Symbol kShown, class... Delimiter>
ssize_t get_delimited(char** line, std::size_t* size, Delimiter... delimiter, FILE* stream) {
  using Function = ssize_t(char**, std::size_t*, Delimiter..., FILE*);
  return record_transfer(
      kStdioData<kShown>, TRACEFOLD_CALLER, stream, Transfer::Read, kAsksUnknown,
      [&] { return real_function<kName, Function>()(line, size, delimiter..., stream); }, kAsReturned);
}

/// The printf and scanf families. `kList` takes a va_list, and `First` are the arguments before the format.
template <Symbol kList, Symbol kShown, Transfer kTransfer, class... First>
struct Formatted {
  static int with_list(First... first, Text format, va_list values) {
    return run(TRACEFOLD_CALLER, first..., format, values);
  }

  static int with_values(First... first, Text format, ...) {
    va_list values;
    va_start(values, format);
    const int result = run(TRACEFOLD_CALLER, first..., format, values);
    va_end(values);
    return result;
  }

 private:
  static FILE* stream_among(FILE* stream, auto... /*rest*/) { return stream; }
  static FILE* stream_among(int /*check*/ = 0) { return kTransfer == Transfer::Read ? stdin : stdout; }

  static int run(Caller caller, First... first, Text format, va_list values) {
    FILE* const stream = stream_among(first...);
    const auto real = [&] { return real_function<kList, decltype(with_list)>()(first..., format, values); };
    if constexpr (kTransfer == Transfer::Write) {
      return record_transfer(kStdioData<kShown>, caller, stream, kTransfer, kAsksUnknown, real, kAsReturned);
    } else {
      OpenFile* const file = file_of(descriptor_of(stream));
      if (!is_watched(file)) return real();
      const ReadMeter meter{stream};
      return watch_transfer(kStdioData<kShown>, caller, *file, stream, kTransfer, kSizeUnknown, real,
                            [&meter](int /*items*/) { return meter.bytes(); });
    }
  }
};

template <Symbol kName, Symbol kList, Symbol kShown, Transfer kTransfer, class... First>
void offer_formatted() {
  using Family = Formatted<kList, kShown, kTransfer, First...>;
  offer_stand_ins(std::array{stand_in<kName, kList>(Family::with_values, nullptr),
                             for_program<kList>(Family::with_list)});
}

}  // namespace

void offer_stdio_calls(bool may_gather) {
  using std::size_t;
  using Items = size_t(const void*, size_t, size_t, FILE*);
  using CheckedItems = size_t(const void*, size_t, size_t, size_t, FILE*);
  constexpr Transfer kIn = Transfer::Read;
  constexpr Transfer kOut = Transfer::Write;
  constexpr Origin kOwn = Origin::Program;
  constexpr Origin kMpis = Origin::MpiLibrary;
  if (may_gather) single_buffered_calls = 100'000;
  offer_stand_ins(std::array{
      stand_in<"fopen">(open_stream<"fopen", kOwn>, open_stream<"fopen", kMpis>),
      stand_in<"fopen64">(open_stream<"fopen64", kOwn>, open_stream<"fopen64", kMpis>),
      stand_in<"freopen">(reopen_stream<"freopen", kOwn>, reopen_stream<"freopen", kMpis>),
      stand_in<"freopen64">(reopen_stream<"freopen64", kOwn>, reopen_stream<"freopen64", kMpis>),
      for_program<"tmpfile">(open_temporary<"tmpfile">),
      for_program<"tmpfile64">(open_temporary<"tmpfile64">),
      for_all<"fclose">(close_stream),
      for_program<"fflush">(flush_stream<"fflush">),
      for_program<"fflush_unlocked">(flush_stream<"fflush_unlocked">),
      for_program<"fseek">(seek_stream<"fseek", "fseek">),
      for_program<"fseeko">(seek_stream<"fseeko", "fseeko">),
      for_program<"fseeko64">(seek_stream<"fseeko64", "fseeko">),
      for_program<"rewind">(rewind_stream),
      for_all<"fread", Items>(move_items<"fread", "fread", kIn>),
      for_program<"fread_unlocked", Items>(move_items<"fread_unlocked", "fread", kIn>),
      for_program<"__fread_chk", CheckedItems>(move_items<"__fread_chk", "fread", kIn, size_t>),
      for_program<"__fread_unlocked_chk", CheckedItems>(
          move_items<"__fread_unlocked_chk", "fread", kIn, size_t>),
      for_all<"fwrite", Items>(move_items<"fwrite", "fwrite", kOut>),
      for_program<"fwrite_unlocked", Items>(move_items<"fwrite_unlocked", "fwrite", kOut>),
      for_program<"fgetc", int(FILE*)>(get_letter<"fgetc", "fgetc", FILE*>),
      for_program<"fgetc_unlocked", int(FILE*)>(get_letter<"fgetc_unlocked", "fgetc", FILE*>),
      for_program<"getc", int(FILE*)>(get_letter<"getc", "getc", FILE*>),
      for_program<"getc_unlocked", int(FILE*)>(get_letter<"getc_unlocked", "getc", FILE*>),
      for_program<"_IO_getc", int(FILE*)>(get_letter<"_IO_getc", "getc", FILE*>),
      for_program<"getchar", int()>(get_letter<"getchar", "getchar">),
      for_program<"fputc", int(int, FILE*)>(put_letter<"fputc", "fputc", FILE*>),
      for_program<"fputc_unlocked", int(int, FILE*)>(put_letter<"fputc_unlocked", "fputc", FILE*>),
      for_program<"putc", int(int, FILE*)>(put_letter<"putc", "putc", FILE*>),
      for_program<"putc_unlocked", int(int, FILE*)>(put_letter<"putc_unlocked", "putc", FILE*>),
      for_program<"_IO_putc", int(int, FILE*)>(put_letter<"_IO_putc", "putc", FILE*>),
      for_program<"putchar", int(int)>(put_letter<"putchar", "putchar">),
      for_program<"fputs", int(Text, FILE*)>(put_text<"fputs", "fputs", FILE*>),
      for_program<"fputs_unlocked", int(Text, FILE*)>(put_text<"fputs_unlocked", "fputs", FILE*>),
      for_program<"puts", int(Text)>(put_text<"puts", "puts">),
      for_program<"fgets", char*(char*, int, FILE*)>(get_line<"fgets">),
      for_program<"fgets_unlocked", char*(char*, int, FILE*)>(get_line<"fgets_unlocked">),
      for_program<"__fgets_chk", char*(char*, size_t, int, FILE*)>(get_line<"__fgets_chk", size_t>),
      for_program<"__fgets_unlocked_chk", char*(char*, size_t, int, FILE*)>(
          get_line<"__fgets_unlocked_chk", size_t>),
      for_program<"getline", ssize_t(char**, size_t*, FILE*)>(get_delimited<"getline", "getline">),
      for_program<"getdelim", ssize_t(char**, size_t*, int, FILE*)>(
          get_delimited<"getdelim", "getdelim", int>),
      for_program<"__getdelim", ssize_t(char**, size_t*, int, FILE*)>(
          get_delimited<"__getdelim", "getline", int>),
  });
  offer_formatted<"fprintf", "vfprintf", "fprintf", kOut, FILE*>();
  offer_formatted<"__fprintf_chk", "__vfprintf_chk", "fprintf", kOut, FILE*, int>();
  offer_formatted<"printf", "vprintf", "printf", kOut>();
  offer_formatted<"__printf_chk", "__vprintf_chk", "printf", kOut, int>();
  offer_formatted<"fscanf", "vfscanf", "fscanf", kIn, FILE*>();
  offer_formatted<"__isoc99_fscanf", "__isoc99_vfscanf", "fscanf", kIn, FILE*>();
  offer_formatted<"__isoc23_fscanf", "__isoc23_vfscanf", "fscanf", kIn, FILE*>();
  offer_formatted<"scanf", "vscanf", "scanf", kIn>();
  offer_formatted<"__isoc99_scanf", "__isoc99_vscanf", "scanf", kIn>();
  offer_formatted<"__isoc23_scanf", "__isoc23_vscanf", "scanf", kIn>();
}

}  // namespace tracefold::io
