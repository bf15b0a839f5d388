#include "replay/mpi/message_types.hpp"

#include <memory>
#include <numeric>

namespace tracefold::replay {
namespace {

MPI_Datatype make_type(const BufferShape& shape, std::int64_t widest) {
  constexpr std::int64_t kLargeBlock = 1 << 30;
  const std::int64_t block = shape.has_gaps() ? shape.block : kLargeBlock;
  const std::int64_t stride = shape.has_gaps() ? shape.stride : kLargeBlock;
  const std::int64_t blocks = shape.bytes / block;
  const std::int64_t common = shape.has_gaps() ? std::gcd(widest, block | stride | shape.bytes) : 1;
  const std::int64_t unit = common >= 4 ? common : 1;
  MPI_Datatype element = unit == 8 ? MPI_INT64_T : unit == 4 ? MPI_INT32_T : MPI_BYTE;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  PMPI_Type_create_hvector(static_cast<int>(blocks), static_cast<int>(block / unit), stride, element, &type);
  if (const std::int64_t rest = shape.bytes % block; rest != 0) {
    std::array<MPI_Datatype, 2> parts{type, element};
    const std::array<int, 2> counts{1, static_cast<int>(rest / unit)};
    const std::array<MPI_Aint, 2> offsets{0, (blocks - 1) * stride + block};
    PMPI_Type_create_struct(2, counts.data(), offsets.data(), parts.data(), &type);
    PMPI_Type_free(parts.data());
  }
  PMPI_Type_commit(&type);
  return type;
}

void free_all(auto& types) {
  for (auto& [key, type] : types) PMPI_Type_free(&type);
}

}  // namespace

/// MPICH complains of types that are left at the end, and message memory has to outlive MPI.
MessageTypes::Cache* MessageTypes::make_cache() {
  const auto on_finalize = [](MPI_Comm /*comm*/, int /*keyval*/, void* value, void* /*state*/) {
    const std::unique_ptr<Cache> cache{static_cast<Cache*>(value)};
    free_all(cache->recent);
    free_all(cache->older);
    return MPI_SUCCESS;
  };
  auto* cache = new Cache;
  int keyval = MPI_KEYVAL_INVALID;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &keyval, nullptr);
  PMPI_Comm_set_attr(MPI_COMM_SELF, keyval, cache);
  PMPI_Comm_free_keyval(&keyval);
  return cache;
}

MPI_Datatype MessageTypes::type_for(const BufferShape& shape, std::int64_t unit) {
  constexpr std::size_t kMostRecent = 256;
  if (cache_ == nullptr) cache_ = make_cache();
  auto& [recent, older] = *cache_;
  const std::array key{shape.bytes, shape.block, shape.stride, unit};
  if (const auto known = recent.find(key); known != recent.end()) return known->second;
  if (auto entry = older.extract(key)) return recent.insert(std::move(entry)).position->second;
  if (recent.size() >= kMostRecent) {
    free_all(older);
    older = std::exchange(recent, {});
  }
  return recent[key] = make_type(shape, unit);
}

}  // namespace tracefold::replay
