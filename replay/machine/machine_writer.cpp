#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "format/json_output.hpp"
#include "replay/machine/machine_file.hpp"
#include "replay/machine/quantity.hpp"

namespace tracefold::predict {
namespace {

std::string time_text(double time) { return text_of(time, Quantity::Time); }
std::string share_text(double share) { return text_of(share, Quantity::Share); }
std::string limit_text(std::int64_t bytes) {
  return bytes == kNoLimit ? std::string{kUnlimited} : text_of(static_cast<double>(bytes), Quantity::Size);
}
std::string bandwidth_text(const Linear& time) {
  return time.per_byte > 0 ? text_of(1 / time.per_byte, Quantity::Rate) : std::string{kUnlimited};
}

Json json_of(const Curve& curve) {
  Json json = Json::object();
  for (const auto& [bytes, time] : curve.points) json[limit_text(bytes)] = time_text(time);
  return json;
}

Json json_of(const std::array<Curve, kPatternNames.size()>& curves) {
  Json json = Json::object();
  for (std::size_t index = 0; index < curves.size(); ++index)
    json[std::string{kPatternNames[index]}] = json_of(curves[index]);
  return json;
}

Json json_of(const Link& link) {
  Json json{{"eager_limit", limit_text(link.eager_limit)},
            {"acknowledged_above", limit_text(link.acknowledged_above)},
            {"sender_overlap", share_text(link.sender_overlap)},
            {"receiver_overlap", share_text(link.receiver_overlap)}};
  for (const Link::Range& range : link.ranges) {
    Json own{{"from", limit_text(range.from)},
             {"latency", time_text(range.time.fixed)},
             {"bandwidth", bandwidth_text(range.time)}};
    for (const auto& [key, line] : kRangeLines) {
      own[std::string{key}] = time_text((range.*line).fixed);
      own[std::string{key} + "_per_byte"] = time_text((range.*line).per_byte);
    }
    own["fit_error"] = share_text(range.fit_error);
    json["ranges"].push_back(std::move(own));
  }
  json["cold_extra"] = json_of(link.cold_extra);
  return json;
}

Json findings_on(const Link& link, const LinkTimes& times) {
  const auto error_json = [](FitError error) {
    return Json{{"typical", share_text(error.typical)}, {"worst", share_text(error.worst)}};
  };
  const LogGp classic = log_gp_of(link);
  Json json{{"loggp",
             {{"L", time_text(classic.latency)},
              {"o", time_text(classic.overhead)},
              {"g", time_text(classic.gap)},
              {"G_per_byte", time_text(classic.gap_per_byte)}}},
            {"fit_error",
             {{"one_way", error_json(one_way_error(link, times))},
              {"exchange", error_json(exchange_error(link, times))}}},
            {"spread_of_repeats", share_text(times.spread)}};
  for (const SizeTimes& size : times.sizes) {
    json["times"][limit_text(size.bytes)] = {{"one_way", time_text(size.one_way)},
                                             {"exchange", time_text(size.exchange)},
                                             {"stream", time_text(size.stream)},
                                             {"sending", time_text(size.sending)},
                                             {"receiving", time_text(size.receiving)}};
    if (size.cold_exchange > 0)
      json["times"][limit_text(size.bytes)]["cold_exchange"] = time_text(size.cold_exchange);
  }
  return json;
}

/// What holds nothing but plain values is a row of a table, unless it is a range.
void lay_out(const Json& json, std::size_t depth, std::string& out) {
  if (!json.is_structured()) {
    out += json_text(json);
    return;
  }
  const bool is_row =
      !json.contains("from") && std::none_of(json.begin(), json.end(), std::mem_fn(&Json::is_structured));
  const std::string margin = is_row ? "" : "\n" + std::string(2 * depth, ' ');
  out += json.is_object() ? '{' : '[';
  for (auto member = json.begin(); member != json.end(); ++member) {
    if (member != json.begin()) out += is_row ? ", " : ",";
    if (!is_row) out += margin + "  ";
    if (json.is_object()) out += json_text(member.key()) + ": ";
    lay_out(*member, depth + 1, out);
  }
  out += margin + (json.is_object() ? '}' : ']');
}

std::string link_summary(std::string_view title, const Link& link, const LinkTimes& times) {
  constexpr std::array kProtocols{"eager", "acknowledged", "rendezvous"};
  constexpr std::string_view kRow = "{:>12}  {:<14}{:>10}{:>14}{:>11}\n";
  std::string text = fmt::format("\n{}\n", title) +
                     fmt::format(kRow, "from", "protocol", "latency", "bandwidth", "fit error");
  for (const Link::Range& range : link.ranges) {
    text +=
        fmt::format(kRow, limit_text(range.from),
                    kProtocols[static_cast<std::size_t>(link.protocol_of(static_cast<double>(range.from)))],
                    time_text(range.time.fixed), bandwidth_text(range.time), share_text(range.fit_error));
  }
  const LogGp classic = log_gp_of(link);
  text += fmt::format("  eager limit  {}\n", limit_text(link.eager_limit));
  text += fmt::format("  LogGP        L {}, o {}, g {}, G {} a byte\n", time_text(classic.latency),
                      time_text(classic.overhead), time_text(classic.gap), time_text(classic.gap_per_byte));
  text += fmt::format("  overlap      {} for the sender, {} for the receiver\n",
                      share_text(link.sender_overlap), share_text(link.receiver_overlap));
  return text + fmt::format("  fit error    {} one way, {} for exchanges; repeats differ by {}\n",
                            share_text(one_way_error(link, times).typical),
                            share_text(exchange_error(link, times).typical), share_text(times.spread));
}

}  // namespace

std::string machine_file_text(const Machine& machine, const Calibration& calibration) {
  Json json{{"machine_file_version", kMachineFileVersion},
            {"comment",
             "A message takes latency + bytes / bandwidth. Edit any value, and remove the gap_per_byte of a "
             "bandwidth that you change. 'measured' and 'fit_error' are only for you to read."},
            {"network", json_of(machine.network)}};
  Json measured{{"library", calibration.library},
                {"host", calibration.host},
                {"date", calibration.date},
                {"ranks", calibration.ranks},
                {"nodes", calibration.nodes},
                {"warnings", calibration.warnings},
                {"network", findings_on(machine.network, calibration.network)}};
  if (machine.within_node) {
    json["ranks_per_node"] = machine.ranks_per_node;
    json["within_node"] = json_of(*machine.within_node);
    measured["within_node"] = findings_on(*machine.within_node, *calibration.within_node);
  }
  json["connect_delay"] = time_text(machine.connect_delay);
  json["poll"] = time_text(machine.poll);
  json["pack_piece"] = time_text(machine.piece);
  json["copy"] = json_of(machine.copy);
  json["collective_extras"] = json_of(machine.collective_extras);
  measured["collectives"] = json_of(calibration.collectives);
  json["measured"] = std::move(measured);
  std::string text;
  lay_out(json, 0, text);
  return text + "\n";
}

std::string machine_summary(const Machine& machine, const Calibration& calibration) {
  std::string text = fmt::format("{}, {} ranks on {} node{}\n", calibration.library, calibration.ranks,
                                 calibration.nodes, calibration.nodes == 1 ? "" : "s");
  text += link_summary(calibration.nodes > 1 ? "Messages between nodes" : "Messages", machine.network,
                       calibration.network);
  if (machine.within_node)
    text += link_summary("Messages within a node", *machine.within_node, *calibration.within_node);
  text += fmt::format("\nConnecting delays a rank's first message by {}\n", time_text(machine.connect_delay));
  if (!calibration.collectives.front().points.empty())
    text += "\nCollectives of all ranks, by the size of a block\n";
  for (std::size_t index = 0; index < kPatternNames.size(); ++index) {
    const auto& points = calibration.collectives[index].points;
    if (points.empty()) continue;
    text += fmt::format("  {:<16}{:>10}", kPatternNames[index], time_text(points.begin()->second));
    if (points.size() > 1) {
      text += fmt::format(" for {},{:>10} for {}", limit_text(points.begin()->first),
                          time_text(points.rbegin()->second), limit_text(points.rbegin()->first));
    }
    text += '\n';
  }
  return text;
}

}  // namespace tracefold::predict
