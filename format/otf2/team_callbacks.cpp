#include "format/otf2/team_callbacks.hpp"

#include <algorithm>

namespace tracefold::otf2 {
namespace {

using Context = OTF2_CollectiveContext;

std::size_t size_of(OTF2_Type type) {
  switch (type) {
    case OTF2_TYPE_UINT8:
    case OTF2_TYPE_INT8: return 1;
    case OTF2_TYPE_UINT16:
    case OTF2_TYPE_INT16: return 2;
    case OTF2_TYPE_UINT32:
    case OTF2_TYPE_INT32:
    case OTF2_TYPE_FLOAT: return 4;
    default: return 8;
  }
}

Bytes copy_of(const void* data, std::size_t size) {
  const auto* bytes = static_cast<const std::uint8_t*>(data);
  return {bytes, bytes + size};
}

/// No exception may cross the library. It roots every operation at rank 0, as Team does.
template <class Operation>
OTF2_CallbackCode guarded(std::uint32_t root, Operation operation) {
  FirstFailure failure;
  if (root == 0) failure.attempt(operation);
  return root != 0 || failure ? OTF2_CALLBACK_ERROR : OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode get_size(void* /*user*/, Context* context, std::uint32_t* size) {
  *size = static_cast<std::uint32_t>(context->team->size());
  return OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode get_rank(void* /*user*/, Context* context, std::uint32_t* rank) {
  *rank = static_cast<std::uint32_t>(context->team->rank());
  return OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode barrier(void* /*user*/, Context* context) {
  return guarded(0, [&] { all_agree(*context->team, true); });
}

OTF2_CallbackCode bcast(void* /*user*/, Context* context, void* data, std::uint32_t count, OTF2_Type type,
                        std::uint32_t root) {
  return guarded(root, [&] {
    Bytes mine = context->team->is_root() ? copy_of(data, count * size_of(type)) : Bytes{};
    std::ranges::copy(broadcast(*context->team, std::move(mine)), static_cast<std::uint8_t*>(data));
  });
}

OTF2_CallbackCode gatherv(void* /*user*/, Context* context, const void* in, std::uint32_t count, void* out,
                          const std::uint32_t* /*counts*/, OTF2_Type type, std::uint32_t root) {
  return guarded(root, [&] {
    auto* next = static_cast<std::uint8_t*>(out);
    for (const Bytes& part : gather(*context->team, copy_of(in, count * size_of(type))))
      next = std::ranges::copy(part, next).out;
  });
}

OTF2_CallbackCode gather_equal(void* user, Context* context, const void* in, void* out, std::uint32_t count,
                               OTF2_Type type, std::uint32_t root) {
  return gatherv(user, context, in, count, out, nullptr, type, root);
}

OTF2_CallbackCode scatterv(void* /*user*/, Context* context, const void* in, const std::uint32_t* counts,
                           void* out, std::uint32_t count, OTF2_Type type, std::uint32_t root) {
  return guarded(root, [&] {
    std::vector<Bytes> parts;
    const auto* next = static_cast<const std::uint8_t*>(in);
    for (int rank = 0; context->team->is_root() && rank < context->team->size(); ++rank) {
      next += parts.emplace_back(copy_of(next, (counts == nullptr ? count : counts[rank]) * size_of(type)))
                  .size();
    }
    std::ranges::copy(scatter(*context->team, std::move(parts)), static_cast<std::uint8_t*>(out));
  });
}

OTF2_CallbackCode scatter_equal(void* user, Context* context, const void* in, void* out, std::uint32_t count,
                                OTF2_Type type, std::uint32_t root) {
  return scatterv(user, context, in, nullptr, out, count, type, root);
}

}  // namespace

const OTF2_CollectiveCallbacks& team_callbacks() {
  static constexpr OTF2_CollectiveCallbacks kCallbacks{nullptr, get_size,      get_rank, nullptr,
                                                       nullptr, barrier,       bcast,    gather_equal,
                                                       gatherv, scatter_equal, scatterv};
  return kCallbacks;
}

}  // namespace tracefold::otf2
