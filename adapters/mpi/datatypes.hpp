// How large a buffer is, whether it has gaps, and what they are like. Each datatype is looked into once.
#pragma once

#include "adapters/mpi/handles.hpp"
#include "adapters/mpi/type_pattern.hpp"
#include "model/operations.hpp"

namespace tracefold::mpi {

struct BufferShape {
  std::int64_t bytes = 0;
  // As in op::Layout. The block is 0 if there are no gaps.
  std::int64_t block = 0;
  std::int64_t stride = 0;
};

struct TypeFacts {
  BufferShape one;        ///< Of a single element that does not lie at MPI_BOTTOM.
  bool is_plain = false;  ///< No number of elements has gaps.
  std::int64_t extent = 0;
  TypePattern pattern;
};

/// A library accepts a null type with a count of zero, so that type is never looked into.
class Datatypes {
 public:
  static std::int64_t bytes_of(std::int64_t count, MPI_Datatype type) {
    if (const TypeFacts* facts = cache.find(type)) [[likely]] {
      return count > 0 ? count * facts->one.bytes : 0;
    }
    return count > 0 ? count * ask_size(type) : 0;
  }

  static BufferShape shape_of(const void* buffer, std::int64_t count, MPI_Datatype type) {
    if (count <= 0) return {};
    if (const TypeFacts* facts = cache.find(type)) [[likely]] {
      if (facts->is_plain) [[likely]] {
        return {count * facts->one.bytes};
      }
      if (count == 1 && buffer != MPI_BOTTOM) return facts->one;
    }
    return work_out_shape(buffer, count, type);
  }

 private:
  class Table;
  static Table& table();
  static std::int64_t ask_size(MPI_Datatype type);
  static BufferShape work_out_shape(const void* buffer, std::int64_t count, MPI_Datatype type);

  static inline constinit HandleCache<MPI_Datatype, TypeFacts> cache;
};

}  // namespace tracefold::mpi
