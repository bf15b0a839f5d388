#include "format/otf2/library_chunk.hpp"

#include <cstdlib>
#include <new>

namespace tracefold::otf2 {
namespace {

std::uint64_t native_word(ByteReader& in) {
  std::uint64_t word = 0;
  std::memcpy(&word, in.raw(sizeof word).data(), sizeof word);
  return word;
}

/// Passes over what follows a tag.
void skip_content(Tag tag, ByteReader& in) {
  if (tag == Tag::Timestamp) {
    native_word(in);
  } else if (const std::uint8_t size = in.raw(1).front(); size != EventFile::kSpecial) {
    in.raw(size);
  } else if (!is_single_number(tag)) {
    in.raw(native_word(in));
  }
}

}  // namespace

// Refusing a second chunk makes the library flush.
const OTF2_MemoryCallbacks LibraryChunk::kCallbacks{
    [](void* self, OTF2_FileType type, OTF2_LocationRef, void** chunk, std::uint64_t size) -> void* {
      if (*chunk != nullptr) return nullptr;
      return *chunk = type == OTF2_FILETYPE_EVENTS ? static_cast<LibraryChunk*>(self)->lend(size)
                                                   : std::malloc(size);
    },
    [](void*, OTF2_FileType type, OTF2_LocationRef, void** chunk, bool) {
      void* const given_back = std::exchange(*chunk, nullptr);
      if (type != OTF2_FILETYPE_EVENTS) std::free(given_back);
    }};

void* LibraryChunk::lend(std::size_t size) {
  try {
    const ByteSpan rest = take_new();
    waiting_.insert(waiting_.end(), rest.begin(), rest.end());
    // The zeros show how far the library has got.
    chunk_.assign(size, 0);
    taken_ = EventFile::kHeaderBytes;
    return chunk_.data();
  } catch (const std::exception&) {
    return nullptr;
  }
}

ByteSpan LibraryChunk::take_new() {
  const ByteSpan rest = ByteSpan{chunk_}.subspan(taken_);
  std::size_t size = 0;
  for (ByteReader in{rest}; !in.at_end(); size = rest.size() - in.remaining()) {
    const auto tag = static_cast<Tag>(in.raw(1).front());
    if (tag < Tag::Timestamp) break;
    skip_content(tag, in);
  }
  taken_ += size;
  return rest.first(size);
}

void LibraryChunk::move_to(EventFile& file) {
  for (const Bytes earlier = std::exchange(waiting_, {});
       const ByteSpan records : {ByteSpan{earlier}, take_new()}) {
    for (ByteReader in{records}; !in.at_end();) {
      const ByteSpan rest = records.last(in.remaining());
      auto tag = static_cast<Tag>(in.raw(1).front());
      if (tag == Tag::Timestamp) {
        time_ = native_word(in);
        continue;
      }
      for (skip_content(tag, in); tag == Tag::Attributes; skip_content(tag, in))
        tag = static_cast<Tag>(in.raw(1).front());
      file.copy(time_, rest.first(rest.size() - in.remaining()));
    }
  }
}

}  // namespace tracefold::otf2
