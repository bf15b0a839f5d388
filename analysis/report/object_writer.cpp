#include "analysis/report/object_writer.hpp"

#include <utility>

namespace tracefold::reporting {

Json record_json(const Record& record) {
  Json json = Json::object();
  for (const Entry& entry : record.entries()) {
    Json* place = &json;
    for (const std::string& key : entry.keys) place = &(*place)[key];
    if (const auto* text = std::get_if<std::string>(&entry.value)) *place = *text;
    if (const auto* flag = std::get_if<bool>(&entry.value)) *place = *flag;
    if (const auto* count = std::get_if<std::uint64_t>(&entry.value)) *place = *count;
    if (const auto* number = std::get_if<double>(&entry.value)) *place = *number;
    if (const auto* texts = std::get_if<std::vector<std::string>>(&entry.value)) *place = *texts;
  }
  return json;
}

void ObjectWriter::put_all(const Json& members) {
  for (const auto& [key, value] : members.items()) {
    std::string text;
    for (const char letter : json_text(value, 2)) letter == '\n' ? text += indent_ + "  " : text += letter;
    start(key) << text;
  }
}

void ObjectWriter::put_list(const std::string& key, const Records& records, const Json& fallbacks) {
  start(key) << '[';
  Record record;
  for (std::size_t row = 0; row < records.count && out_; ++row) {
    record.rewind();
    records.fill(record, row);
    Json item = record_json(record);
    for (const auto& [name, value] : fallbacks.items()) {
      if (!item.contains(name)) item[name] = value;
    }
    out_ << (row == 0 ? "" : ",") << indent_ << "    " << json_text(item);
  }
  out_ << (records.count == 0 ? "" : indent_ + "  ") << ']';
}

std::ostream& ObjectWriter::start(const std::string& key) {
  return out_ << std::exchange(separator_, ',') << indent_ << "  " << json_text(key) << ": ";
}

}  // namespace tracefold::reporting
