#include "format/otf2/library.hpp"

#include <atomic>
#include <cstdio>
#include <utility>

#include "model/support/error.hpp"

namespace tracefold::otf2 {
namespace {

constinit std::atomic<int> living_captures = 0;
constinit std::atomic<OTF2_ErrorCallback> displaced_callback = nullptr;

/// The first complaint is the cause; the rest come from each layer above it.
std::string& first_complaint() {
  static auto* const text = new std::string;
  return *text;
}

OTF2_ErrorCode keep_complaint(void* /*user*/, const char* /*file*/, std::uint64_t /*line*/,
                              const char* /*function*/, OTF2_ErrorCode code, const char* format,
                              va_list arguments) {
  if (code <= OTF2_SUCCESS || !first_complaint().empty()) return code;
  std::array<char, 512> detail{};
  const bool has_detail =
      format != nullptr && std::vsnprintf(detail.data(), detail.size(), format, arguments) > 0;
  first_complaint() = OTF2_Error_GetDescription(code);
  if (has_detail) first_complaint().append(" (").append(detail.data()).append(")");
  return code;
}

}  // namespace

ErrorCapture::ErrorCapture() {
  if (living_captures++ == 0) displaced_callback = OTF2_Error_RegisterCallback(keep_complaint, nullptr);
  forget();
}

ErrorCapture::~ErrorCapture() {
  if (--living_captures == 0) OTF2_Error_RegisterCallback(displaced_callback, nullptr);
}

void ErrorCapture::forget() { first_complaint().clear(); }

void ErrorCapture::check_quiet_failures(const char* doing) {
  if (!first_complaint().empty()) fail(OTF2_ERROR_INVALID, doing);
}

void fail(OTF2_ErrorCode code, const char* doing) {
  const std::string complaint = std::exchange(first_complaint(), {});
  throw Error{std::string{"OTF2 failed while "} + doing + ": " +
              (complaint.empty() ? OTF2_Error_GetDescription(code) : complaint)};
}

AttributeList attribute_list(OTF2_AttributeRef attribute, std::uint64_t value) {
  AttributeList list{checked(OTF2_AttributeList_New(), "making an attribute"), OTF2_AttributeList_Delete};
  check(OTF2_AttributeList_AddUint64(list.get(), attribute, value), "making an attribute");
  return list;
}

std::uint32_t root_code(std::int64_t root) {
  switch (root) {
    case op::kAnyPeer: return OTF2_COLLECTIVE_ROOT_NONE;
    case op::kRootPeer: return OTF2_COLLECTIVE_ROOT_SELF;
    case op::kNullPeer: return OTF2_COLLECTIVE_ROOT_THIS_GROUP;
    default: return static_cast<std::uint32_t>(root);
  }
}

std::int64_t root_from_code(std::uint32_t code) {
  for (const std::int64_t special : {op::kAnyPeer, op::kRootPeer, op::kNullPeer}) {
    if (root_code(special) == code) return special;
  }
  return code;
}

}  // namespace tracefold::otf2
