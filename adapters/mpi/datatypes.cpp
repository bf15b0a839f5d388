#include "adapters/mpi/datatypes.hpp"

#include <cmath>

#include "model/support/bytes.hpp"

namespace tracefold::mpi {
namespace {

BufferShape shape_from(const TypeFacts& facts, bool has_addresses, std::int64_t count) {
  const std::int64_t bytes = wrapping_mul(count, facts.one.bytes);
  if (facts.is_plain) return {bytes};
  const TypePattern all = facts.pattern.repeated(count, facts.extent);
  if (all.pieces <= 1) return {bytes};
  const std::int64_t block = bytes / all.pieces;
  const double gaps = has_addresses ? all.gaps_between_addresses : all.gaps;
  return {bytes, block, block + std::llround(gaps / static_cast<double>(all.pieces - 1))};
}

std::int64_t size_of(MPI_Datatype type) {
  MPI_Count size = 0;
  PMPI_Type_size_x(type, &size);
  return size;
}

TypeFacts facts_of(MPI_Datatype type) {
  TypeFacts facts{.one = {size_of(type)}, .extent = extent_of(type), .pattern = pattern_of(type)};
  facts.one = shape_from(facts, false, 1);
  facts.is_plain = facts.pattern.repeated(2, facts.extent).pieces <= 1;
  return facts;
}

}  // namespace

/// An attribute tells when a handle is about to be reused, even if the type is freed out of sight.
class Datatypes::Table {
 public:
  Table() { PMPI_Type_create_keyval(never_copy, on_delete, &keyval_, this); }

  TypeFacts find(MPI_Datatype type) {
    if (const std::optional<TypeFacts> known = facts_.find(type)) {
      cache.offer(type, *known);  // Its slot may have become free.
      return *known;
    }
    const TypeFacts facts = facts_of(type);
    if (!is_predefined(type)) PMPI_Type_set_attr(type, keyval_, nullptr);
    facts_.put(type, facts);
    cache.offer(type, facts);
    return facts;
  }

 private:
  static int never_copy(MPI_Datatype /*type*/, int /*keyval*/, void* /*table*/, void* /*in*/, void* /*out*/,
                        int* copied) {
    *copied = 0;
    return MPI_SUCCESS;
  }

  static int on_delete(MPI_Datatype type, int /*keyval*/, void* /*value*/, void* table) {
    cache.drop(type);
    static_cast<Table*>(table)->facts_.take(type);
    return MPI_SUCCESS;
  }

  int keyval_ = MPI_KEYVAL_INVALID;
  HandleMap<MPI_Datatype, TypeFacts> facts_{true};
};

/// Never destroyed, since a type may be freed at any point of the exit.
Datatypes::Table& Datatypes::table() {
  static Table& the_table = *new Table;
  return the_table;
}

/// A derived type may be large and serve only once, so its size alone is no reason to look into it.
std::int64_t Datatypes::ask_size(MPI_Datatype type) {
  if (type == MPI_DATATYPE_NULL) return 0;
  if (cache.has_room_for(type) && is_predefined(type)) return table().find(type).one.bytes;
  return size_of(type);
}

BufferShape Datatypes::work_out_shape(const void* buffer, std::int64_t count, MPI_Datatype type) {
  if (type == MPI_DATATYPE_NULL) return {};
  if (const TypeFacts* facts = cache.find(type)) return shape_from(*facts, buffer == MPI_BOTTOM, count);
  return shape_from(table().find(type), buffer == MPI_BOTTOM, count);
}

}  // namespace tracefold::mpi
