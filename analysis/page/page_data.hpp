// The JSON that the page's scripts read. It is written as it comes, since it has millions of numbers.
#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>

namespace tracefold::page {

class PageData {
 public:
  /// Each takes the name of a member, or "" inside an array.
  void object(std::string_view key = "") { open(key, '{', '}'); }
  void array(std::string_view key = "") { open(key, '[', ']'); }
  void close();

  /// Control characters become visible escapes, and an overlong text is cut.
  void text(std::string_view key, std::string_view text);
  void texts(std::string_view key, std::span<const std::string> texts);
  void flag(std::string_view key, bool value) { literal(key, value ? "true" : "false"); }
  void number(std::string_view key, double value);
  void number(std::string_view key, std::integral auto value) { literal(key, std::to_string(value)); }
  template <class List>
  void numbers(std::string_view key, const List& values) {
    array(key);
    for (const auto value : values) number("", value);
    close();
  }
  /// An array inside an array.
  void tuple(auto... values) {
    array();
    (number("", values), ...);
    close();
  }

  /// A view that has nothing to show, and says what it needs.
  void needs(std::string_view view, std::string_view sentence);

  [[nodiscard]] const std::string& result() const { return text_; }

 private:
  void open(std::string_view key, char opening, char closing);
  void literal(std::string_view key, std::string_view literal);

  std::string text_;
  std::string closings_;
  bool is_first_ = true;
};

}  // namespace tracefold::page
