#pragma once

#include <ostream>

#include "analysis/report/records.hpp"
#include "format/json_output.hpp"

namespace tracefold::reporting {

Json record_json(const Record& record);

/// Writes an object member by member, and long lists item by item, so that none is ever whole in memory.
class ObjectWriter {
 public:
  explicit ObjectWriter(std::ostream& out, std::string indent = "\n")
      : out_{out}, indent_{std::move(indent)} {}

  void put_all(const Json& members);
  /// Each item gets the members of `fallbacks` that it lacks.
  void put_list(const std::string& key, const Records& records, const Json& fallbacks = Json::object());

  ObjectWriter open(const std::string& key) { return ObjectWriter{start(key), indent_ + "  "}; }
  /// After at least one member.
  void close() { out_ << indent_ << '}'; }

 private:
  std::ostream& start(const std::string& key);

  std::ostream& out_;
  std::string indent_;
  char separator_ = '{';
};

}  // namespace tracefold::reporting
