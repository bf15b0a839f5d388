#include "analysis/page/page_data.hpp"

#include <fmt/format.h>

#include <utility>

#include "format/json_string.hpp"

namespace tracefold::page {

void PageData::close() {
  text_ += closings_.back();
  closings_.pop_back();
  is_first_ = false;
}

void PageData::text(std::string_view key, std::string_view text) {
  constexpr std::size_t kLongest = 2000;
  literal(key, json_string(printable(text.substr(0, kLongest)) + (text.size() > kLongest ? "..." : "")));
}

void PageData::texts(std::string_view key, std::span<const std::string> texts) {
  array(key);
  for (const std::string& each : texts) text("", each);
  close();
}

void PageData::number(std::string_view key, double value) { literal(key, fmt::format("{}", value)); }

void PageData::needs(std::string_view view, std::string_view sentence) {
  object(view);
  text("needs", sentence);
  close();
}

void PageData::open(std::string_view key, char opening, char closing) {
  literal(key, {&opening, 1});
  closings_ += closing;
  is_first_ = true;
}

void PageData::literal(std::string_view key, std::string_view literal) {
  if (!std::exchange(is_first_, false)) text_ += ',';
  if (!key.empty()) text_.append(1, '"').append(key).append("\":");
  text_ += literal;
}

}  // namespace tracefold::page
