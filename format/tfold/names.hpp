// Each distinct string is spelt out once, where it first occurs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "format/tfold/packet.hpp"

namespace tracefold::tfold {

class NameWriter {
 public:
  explicit NameWriter(PacketWriter& out) : out_{out} {}

  void put(const std::string& text, std::uint64_t hint) {
    const auto [entry, added] = numbers_.try_emplace(text, numbers_.size() + 1);
    out_.put(Slot::Name, added ? 0 : entry->second, hint);
    if (added) out_.put_text(text);
  }

 private:
  PacketWriter& out_;
  std::map<std::string, std::size_t> numbers_;
};

class NameReader {
 public:
  explicit NameReader(PacketReader& in) : in_{in} {}

  std::string get(std::uint64_t hint) {
    const std::uint32_t number = in_.get_index(Slot::Name, texts_.size() + 1, "a string", hint);
    const std::string& text = number == 0 ? texts_.emplace_back(in_.get_text()) : texts_[number - 1];
    in_.allowance().spend(sizeof(std::string) + text.size());
    return text;
  }

 private:
  PacketReader& in_;
  std::vector<std::string> texts_;
};

/// For long lists of few names: the distinct ones, and a series that picks from them.
void put_name_series(PacketWriter& out, const std::vector<std::string_view>& names);
std::vector<std::string> get_name_series(PacketReader& in, std::size_t length);

}  // namespace tracefold::tfold
