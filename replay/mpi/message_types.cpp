#include "replay/mpi/message_types.hpp"

namespace tracefold::replay {
namespace {

MPI_Datatype make_type(const BufferShape& shape) {
  constexpr std::int64_t kLargeBlock = 1 << 30;
  const std::int64_t block = shape.has_gaps() ? shape.block : kLargeBlock;
  const std::int64_t stride = shape.has_gaps() ? shape.stride : kLargeBlock;
  const std::int64_t blocks = shape.bytes / block;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  PMPI_Type_create_hvector(static_cast<int>(blocks), static_cast<int>(block), stride, MPI_BYTE, &type);
  if (const std::int64_t rest = shape.bytes % block; rest != 0) {
    std::array<MPI_Datatype, 2> parts{type, MPI_BYTE};
    const std::array<int, 2> counts{1, static_cast<int>(rest)};
    const std::array<MPI_Aint, 2> offsets{0, (blocks - 1) * stride + block};
    PMPI_Type_create_struct(2, counts.data(), offsets.data(), parts.data(), &type);
    PMPI_Type_free(parts.data());
  }
  PMPI_Type_commit(&type);
  return type;
}

}  // namespace

MPI_Datatype MessageTypes::type_for(const BufferShape& shape) {
  constexpr std::size_t kMostRecent = 256;
  const std::array key{shape.bytes, shape.block, shape.stride};
  if (const auto known = recent_.find(key); known != recent_.end()) return known->second;
  if (auto older = older_.extract(key)) return recent_.insert(std::move(older)).position->second;
  if (recent_.size() >= kMostRecent) {
    for (auto& [unused, type] : older_) PMPI_Type_free(&type);
    older_ = std::exchange(recent_, {});
  }
  return recent_[key] = make_type(shape);
}

}  // namespace tracefold::replay
