#include "model/file_totals.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace tracefold {

void FileWork::add(const FileWork& other) {
  for_each_number([](std::uint64_t& own, std::uint64_t theirs) { own += theirs; }, *this, other);
}

std::string_view name_of(IoLayer layer) {
  static constexpr std::array<std::string_view, kIoLayers> kLayerNames{"posix", "stdio", "mpi-io",
                                                                       "below mpi-io"};
  return kLayerNames[static_cast<std::size_t>(layer)];
}

IoLayer layer_of(const Label& file) {
  if (file.detail == kOpenedByMpi) return IoLayer::BelowMpiIo;
  return file.kind == Label::Kind::StdioFile ? IoLayer::Stdio : IoLayer::Posix;
}

void add_other_ranks(std::vector<FileTotals>& files, std::vector<FileTotals> others) {
  if (others.empty()) return;
  const auto key = [](const FileTotals& file) { return std::tie(file.path, file.layer); };
  std::vector<FileTotals> merged;
  merged.reserve(files.size() + others.size());
  auto own = files.begin();
  for (FileTotals& other : others) {
    for (; own != files.end() && key(*own) < key(other); ++own) merged.push_back(std::move(*own));
    if (own != files.end() && key(*own) == key(other)) {
      other.ranks += own->ranks;
      other.work.add(own->work);
      other.slowest = std::max(other.slowest, own->slowest);
      ++own;
    }
    merged.push_back(std::move(other));
  }
  merged.insert(merged.end(), std::make_move_iterator(own), std::make_move_iterator(files.end()));
  files = std::move(merged);
}

}  // namespace tracefold
