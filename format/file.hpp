// Files whose every failure becomes an Error that names the path and the reason.
#pragma once

#include <filesystem>
#include <new>
#include <string_view>
#include <utility>

#include "model/support/bytes.hpp"

namespace tracefold {

// The names in an experiment directory.
inline constexpr std::string_view kManifestName = "manifest.json";
inline constexpr std::string_view kProfileName = "profile.cubex";
inline constexpr std::string_view kOtf2Name = "traces.otf2";
inline constexpr std::string_view kFoldedName = "trace.tfold";

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_{number} {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  /// False, with errno set, if data may have been lost.
  bool close();
  /// Moves it well above the numbers that a program expects from its own open(), if there is room.
  void move_out_of_the_way();

 private:
  int number_;
};

/// A file that is gone once it is closed. If it is not open, errno says why.
Descriptor open_nameless(const std::string& directory);

/// Device and inode, which show whether a descriptor still stands for the same file.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;
FileIdentity identity_of(int descriptor);
FileIdentity identity_at(const std::filesystem::path& path);

/// Both return false, with errno set, unless all bytes were moved.
bool write_at(const Descriptor& file, ByteSpan bytes, std::uint64_t offset);
bool read_at(const Descriptor& file, std::span<std::uint8_t> bytes, std::uint64_t offset);

inline constexpr std::string_view kPartialEnding = ".tracefold-partial";

/// Appears under its name only when it is whole, and then replaces what was there. Until then it has a name
/// that was free and has that ending.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(ByteSpan bytes);
  /// Replaces bytes that are written already.
  void rewrite(ByteSpan bytes, std::uint64_t offset);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path partial_path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] ByteSpan bytes() const { return {static_cast<const std::uint8_t*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

/// Runs `read`, and puts the path in front of any failure that the file can cause.
template <class Read>
auto naming_file(const std::filesystem::path& path, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error{path.string() + ": " + error.what()};
  } catch (const std::bad_alloc&) {
    throw Error{path.string() + ": there is not enough memory to read it"};
  } catch (const std::out_of_range&) {
    throw Error{path.string() + ": the file is damaged (it refers to something that it does not define)"};
  }
}

}  // namespace tracefold
