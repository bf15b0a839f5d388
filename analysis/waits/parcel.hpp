// Plain structs as bytes, between processes that run the same binary.
#pragma once

#include <cstring>
#include <type_traits>
#include <vector>

#include "model/support/bytes.hpp"

namespace tracefold::waits {

template <class Record>
requires std::is_trivially_copyable_v<Record>
void pack(ByteWriter& out, const Record& record) {
  out.raw({reinterpret_cast<const std::uint8_t*>(&record), sizeof record});
}

template <class Record>
void pack(ByteWriter& out, const std::vector<Record>& records) {
  out.blob({reinterpret_cast<const std::uint8_t*>(records.data()), records.size() * sizeof(Record)});
}

template <class Record>
requires std::is_trivially_copyable_v<Record>
void unpack(ByteReader& in, Record& record) {
  std::memcpy(static_cast<void*>(&record), in.raw(sizeof record).data(), sizeof record);
}

template <class Record>
void unpack(ByteReader& in, std::vector<Record>& records) {
  const ByteSpan bytes = in.blob();
  records.resize(bytes.size() / sizeof(Record));
  if (!records.empty()) std::memcpy(static_cast<void*>(records.data()), bytes.data(), bytes.size());
}

}  // namespace tracefold::waits
