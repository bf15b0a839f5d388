// Indexes a made-up text: strings, streams, and maps with strings as keys.
// Usage: words [ROUNDS]
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <iterator>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

using Words = std::vector<std::string>;
using Step = std::function<std::string(std::string)>;

std::string draw_text(std::mt19937& random) {
  const Words syllables{"Ka", "ro", "mi", "TEN", "sul", "a", "ver", "Lo", "nis", "tra", "e", "quo"};
  std::string text;
  for (int word = 0; word < 4000; ++word) {
    for (auto left = 1 + random() % 4; left > 0; --left) text += syllables[random() % syllables.size()];
    text += random() % 8 == 0 ? ", " : " ";
  }
  return text;
}

std::string in_lower_case(std::string word) {
  std::transform(word.begin(), word.end(), word.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return word;
}

std::string without_commas(std::string word) {
  word.erase(std::remove(word.begin(), word.end(), ','), word.end());
  return word;
}

Words split(const std::string& text, const std::vector<Step>& steps) {
  std::istringstream stream{text};
  Words words{std::istream_iterator<std::string>{stream}, {}};
  for (const Step& step : steps) std::transform(words.begin(), words.end(), words.begin(), step);
  return words;
}

std::string commonest(const Words& words) {
  std::unordered_map<std::string, int> counts;
  for (const std::string& word : words) ++counts[word];
  std::vector<std::pair<std::string, int>> ranking(counts.begin(), counts.end());
  std::sort(ranking.begin(), ranking.end(), [](const auto& a, const auto& b) {
    return a.second != b.second ? a.second > b.second : a.first < b.first;
  });
  std::ostringstream summary;
  for (std::size_t place = 0; place < 20; ++place) summary << ranking[place].first << ranking[place].second;
  return summary.str();
}

std::size_t anagram_classes(const Words& words) {
  std::map<std::string, Words> classes;
  for (const std::string& word : words) {
    std::string letters = word;
    std::sort(letters.begin(), letters.end());
    Words& members = classes[letters];
    if (std::find(members.begin(), members.end(), word) == members.end()) members.push_back(word);
  }
  return classes.size();
}

}  // namespace

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? std::stoi(argv[1]) : 600;
  const std::vector<Step> steps{in_lower_case, without_commas};
  std::mt19937 random{1};
  std::uint64_t checksum = 0;
  for (int round = 0; round < rounds; ++round) {
    const Words words = split(draw_text(random), steps);
    checksum = checksum * 31 + std::hash<std::string>{}(commonest(words)) + anagram_classes(words);
  }
  std::printf("%s\n", std::to_string(checksum).c_str());
}
