#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

namespace tracefold {

using Json = nlohmann::ordered_json;

/// Names and paths may hold any bytes; those that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline void write_object(std::ostream& out, const Json& object) { out << json_text(object, 2) << '\n'; }

}  // namespace tracefold
