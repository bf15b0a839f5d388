#include "adapters/mpi/buffer_layout.hpp"

#include <cmath>

#include "adapters/mpi/type_pattern.hpp"
#include "model/bytes.hpp"

namespace tracefold::mpi {
namespace {

struct TypeFacts {
  TypePattern pattern;
  MPI_Count size = 0;
  std::int64_t extent = 0;
  bool is_plain = false;
};

/// An attribute tells when a handle is about to be reused, even if the type is freed out of sight.
class TypeTable {
 public:
  TypeTable() { PMPI_Type_create_keyval(never_copy, on_delete, &keyval_, this); }

  TypeFacts find(MPI_Datatype type) {
    if (const std::optional<TypeFacts> known = facts_.find(type)) return *known;
    TypeFacts facts{.pattern = pattern_of(type), .extent = extent_of(type)};
    PMPI_Type_size_x(type, &facts.size);
    if (is_predefined(type)) {
      facts.is_plain = facts.size == facts.extent;
    } else {
      PMPI_Type_set_attr(type, keyval_, nullptr);
    }
    facts_.put(type, facts);
    return facts;
  }

 private:
  static int never_copy(MPI_Datatype /*type*/, int /*keyval*/, void* /*table*/, void* /*in*/, void* /*out*/,
                        int* copied) {
    *copied = 0;
    return MPI_SUCCESS;
  }

  static int on_delete(MPI_Datatype type, int /*keyval*/, void* /*value*/, void* table) {
    static_cast<TypeTable*>(table)->facts_.take(type);
    return MPI_SUCCESS;
  }

  int keyval_ = MPI_KEYVAL_INVALID;
  HandleMap<MPI_Datatype, TypeFacts> facts_{true};
};

}  // namespace

op::Layout BufferLayouts::look_up(bool receives, const void* buffer, std::int64_t count, MPI_Datatype type) {
  if (type == MPI_DATATYPE_NULL) return {};
  // Never destroyed, since a type may be freed at any point of the exit.
  static TypeTable& table = *new TypeTable;
  const TypeFacts facts = table.find(type);
  if (facts.is_plain) slot_for(type).store(key_of(type), std::memory_order_relaxed);
  const TypePattern all = facts.pattern.repeated(count, facts.extent);
  if (all.pieces <= 1) return {};
  const std::int64_t block = wrapping_mul(count, facts.size) / all.pieces;
  const double gaps = buffer == MPI_BOTTOM ? all.gaps_between_addresses : all.gaps;
  return {receives ? 1 : 0, block, block + std::llround(gaps / static_cast<double>(all.pieces - 1))};
}

}  // namespace tracefold::mpi
