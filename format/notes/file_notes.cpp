#include <fmt/format.h>

#include <charconv>

#include "format/notes/notes.hpp"

namespace tracefold {

std::string note_on(const FileTotals& file) {
  std::string text = fmt::format("{} {} {} ", static_cast<int>(file.layer), file.ranks, file.slowest);
  FileWork::for_each_number([&text](std::uint64_t number) { text += std::to_string(number) + ' '; },
                            file.work);
  for (const char letter : file.path) {
    const auto code = static_cast<unsigned char>(letter);
    text += code < ' ' || code > '~' || letter == '%' ? fmt::format("%{:02X}", code) : std::string(1, letter);
  }
  return text;
}

std::optional<FileTotals> file_of_note(std::string_view text) {
  bool fits = true;
  const auto take = [&](auto& number) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    fits = fits && error == std::errc{} && end != text.end() && *end == ' ';
    if (fits) text = {end + 1, text.end()};
  };
  FileTotals file;
  std::size_t layer = 0;
  take(layer);
  take(file.ranks);
  take(file.slowest);
  FileWork::for_each_number(take, file.work);
  if (!fits || layer >= kIoLayers) return std::nullopt;
  file.layer = static_cast<IoLayer>(layer);
  for (; !text.empty(); text.remove_prefix(text.front() == '%' ? 3 : 1)) {
    auto code = static_cast<unsigned char>(text.front());
    if (code == '%' &&
        (text.size() < 3 || std::from_chars(&text[1], text.begin() + 3, code, 16).ptr != text.begin() + 3))
      return std::nullopt;
    file.path += static_cast<char>(code);
  }
  return file;
}

}  // namespace tracefold
