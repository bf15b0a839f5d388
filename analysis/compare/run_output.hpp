// What the outputs of `compare` and `scaling` share.
#pragma once

#include <ostream>

#include "analysis/compare/measured_run.hpp"
#include "analysis/report/records.hpp"
#include "model/text.hpp"

namespace tracefold::comparing {

inline void write_lines(std::ostream& out, std::span<const std::string> lines,
                        std::string_view opening = "") {
  for (const std::string& line : lines) out << opening << printable(line) << '\n';
}

inline reporting::Record::Value value_or_none(std::optional<double> number) {
  return number ? reporting::Record::Value{*number} : reporting::Record::Value{};
}

inline void put_run(reporting::Record& record, const RunSummary& run) {
  record.put({"run"}, run.name);
  record.put({"program"}, run.program);
  record.put({"arguments"}, run.arguments);
  record.put({"ranks"}, std::uint64_t{run.ranks});
  record.put({"threads"}, std::uint64_t{run.threads});
  record.put({"seconds"}, run.seconds);
  record.put({"net_seconds"}, run.net_seconds);
  record.put({"complete"}, run.complete);
}

}  // namespace tracefold::comparing
