#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/hangs/hang_report.hpp"
#include "analysis/hangs/wording.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

using hang::ranks_text;
using Place = HangReport::Place;
using Value = HangReport::Value;

// The text stays short whatever the job's size. The JSON has everything.
constexpr std::size_t kMostFindingsOfAKind = 4;
constexpr std::size_t kMostPaths = 24;
constexpr std::size_t kMostPlacesOfAPath = 12;
constexpr std::size_t kMostWaits = 8;
constexpr std::size_t kMostFrames = 24;

void write_paragraph(std::ostream& out, const std::string& text) {
  write_wrapped(out, printable(text), 0, 2);
}

/// The runs of neighbours that are `alike`.
template <class Item>
std::vector<std::span<const Item>> runs_of(const std::vector<Item>& items, auto alike) {
  std::vector<std::span<const Item>> runs;
  for (auto first = items.begin(); first != items.end();) {
    const auto end = std::find_if(first, items.end(), [&](const Item& item) { return !alike(*first, item); });
    runs.emplace_back(first, end);
    first = end;
  }
  return runs;
}

template <class Item>
RankList ranks_in(std::span<const Item> items) {
  std::vector<int> all;
  for (const Item& item : items) std::ranges::copy(item.ranks.to_vector(), std::back_inserter(all));
  return hang::list_of(std::move(all));
}

void write_findings(std::ostream& out, const HangReport& report) {
  const auto alike = [](const auto& left, const auto& right) { return left.kind == right.kind; };
  for (const auto findings : runs_of(report.findings, alike)) {
    const std::size_t shown = std::min(kMostFindingsOfAKind, findings.size());
    for (const HangReport::Finding& finding : findings.first(shown)) write_paragraph(out, finding.text);
    if (shown == findings.size()) continue;
    write_paragraph(out, fmt::format("... and {} more like this, on {}.", count_text(findings.size() - shown),
                                     ranks_text(ranks_in(findings.subspan(shown)))));
  }
}

/// `noun` is "rank" or "tag".
std::string value_text(const Value& value, std::string_view noun, std::size_t ranks) {
  switch (value.form) {
    case Value::Form::None: return fmt::format("an unknown {}", noun);
    case Value::Form::Any: return fmt::format("any {}", noun);
    case Value::Form::Fixed: return fmt::format("{} {}", noun, value.number);
    case Value::Form::Offset: return fmt::format("rank{:+}", value.number);
    case Value::Form::WrappedOffset: return fmt::format("rank{:+} mod {}", value.number, ranks);
    default: return fmt::format("various {}s", noun);
  }
}

std::string wait_text(const HangReport::Wait& wait, std::size_t ranks) {
  const std::string peer = value_text(wait.peer, "rank", ranks);
  const std::string envelope =
      peer + ", " + value_text(wait.tag, "tag", ranks) + (wait.communicator.empty() ? "" : ",");
  const bool has_peer = wait.peer.form != Value::Form::None;
  std::string text;
  switch (wait.kind) {
    case note::Kind::Send: text = "a send to " + envelope; break;
    case note::Kind::Receive: text = "a message from " + envelope; break;
    case note::Kind::Matched: text = "the rest of a message from " + envelope; break;
    case note::Kind::Exchange: text = "a send, and a message from " + envelope; break;
    case note::Kind::Collective:
      text = wait.collective + (has_peer ? " with its root at " + peer : "");
      break;
    case note::Kind::Window: text = has_peer ? "the memory of " + peer : "other ranks"; break;
    case note::Kind::File: text = "a read or write"; break;
    default:
      text = wait.communicator.empty() ? "something that is not recorded" : "ranks that are not known,";
  }
  return printable(wait.communicator.empty() ? text : text + " on " + wait.communicator);
}

std::string heading_of(const Place& place, bool names_threads) {
  std::string text = ranks_text(place.ranks);
  if (names_threads)
    text += (place.threads.size() == 1 ? ", thread " : ", threads ") + place.threads.to_string();
  std::string length = duration_text(to_seconds(place.shortest));
  if (const std::string longest = duration_text(to_seconds(place.longest)); longest != length)
    length += " to " + longest;
  const std::string doing =
      place.call.empty() ? "outside MPI" : (place.polls ? "polling with " : "in ") + place.call;
  if (place.has_died) return printable(fmt::format("{}: died {}", text, doing));
  if (place.call.empty() && !place.callpath.empty())
    return printable(fmt::format("{}: outside MPI, in a call of {}{}", text, place.callpath.back().name,
                                 place.longest == 0 ? "" : " that has lasted " + length));
  return printable(fmt::format("{}: {} for {}", text, doing, length));
}

void write_waits(std::ostream& out, const Place& place, std::size_t ranks) {
  const std::size_t shown = std::min(kMostWaits, place.waits.size());
  for (const HangReport::Wait& wait : std::span{place.waits}.first(shown))
    out << "    waits for " << wait_text(wait, ranks) << '\n';
  if (place.requests > shown) {
    out << "    ... and " << count_text(place.requests - shown) << " more\n";
  } else if (place.waits_for_more || place.waits.size() > shown) {
    out << "    ... and more\n";
  }
}

void write_stack(std::ostream& out, const std::vector<HangReport::Frame>& callpath) {
  const std::size_t shown = std::min(kMostFrames, callpath.size());
  for (std::size_t depth = 0; depth < shown; ++depth) {
    const HangReport::Frame& frame = callpath[callpath.size() - 1 - depth];
    out << "  " << printable(frame.site.empty() ? frame.name : frame.name + ", called at " + frame.site)
        << '\n';
  }
  if (shown < callpath.size())
    out << "  ... and " << count_text(callpath.size() - shown) << " more callers\n";
}

void write_places(std::ostream& out, const HangReport& report) {
  const bool names_threads = std::ranges::any_of(
      report.places, [](const Place& place) { return place.threads != RankList::range(0, 1); });
  const auto paths = runs_of(
      report.places, [](const Place& left, const Place& right) { return left.callpath == right.callpath; });
  for (std::size_t i = 0; i < paths.size(); ++i) {
    // The crowded paths and the lonely ones say the most.
    if (i == kMostPaths / 2 && paths.size() > kMostPaths) {
      out << "\n... " << count_text(paths.size() - kMostPaths) << " more call paths, which --json lists\n";
      i = paths.size() - kMostPaths / 2;
    }
    out << '\n';
    const std::size_t shown = std::min(kMostPlacesOfAPath, paths[i].size());
    for (const Place& place : paths[i].first(shown)) {
      out << heading_of(place, names_threads) << '\n';
      write_waits(out, place, report.ranks);
    }
    if (shown < paths[i].size()) out << ranks_text(ranks_in(paths[i].subspan(shown))) << ": here too\n";
    write_stack(out, paths[i].front().callpath);
  }
  if (!report.ended.empty()) out << '\n' << ranks_text(report.ended) << ": ended\n";
  if (!report.unknown.empty()) out << '\n' << ranks_text(report.unknown) << ": no journal here\n";
}

Json json_of(const Value& value, std::size_t ranks) {
  switch (value.form) {
    case Value::Form::None: return nullptr;
    case Value::Form::Any: return "any";
    case Value::Form::Fixed: return value.number;
    case Value::Form::Various: return "various";
    default: return value_text(value, "rank", ranks);
  }
}

Json text_or_null(const std::string& text) { return text.empty() ? Json(nullptr) : Json(text); }

Json json_of(const Place& place, std::size_t ranks) {
  constexpr std::array<const char*, note::kKinds> kKinds{
      "other", "finished", "send", "receive", "matched", "exchange", "collective", "window", "file"};
  Json callpath = Json::array();
  Json sites = Json::array();
  for (const HangReport::Frame& frame : place.callpath) {
    callpath.push_back(frame.name);
    sites.push_back(frame.site);
  }
  Json waits = Json::array();
  for (const HangReport::Wait& wait : place.waits) {
    waits.push_back({{"kind", kKinds[static_cast<std::size_t>(wait.kind)]},
                     {"peer", json_of(wait.peer, ranks)},
                     {"tag", json_of(wait.tag, ranks)},
                     {"communicator", text_or_null(wait.communicator)},
                     {"collective", text_or_null(wait.collective)}});
  }
  return {{"ranks", place.ranks.to_string()},
          {"threads", place.threads.to_string()},
          {"callpath", std::move(callpath)},
          {"sites", std::move(sites)},
          {"call", text_or_null(place.call)},
          {"polls", place.polls},
          {"died", place.has_died},
          {"waits", std::move(waits)},
          {"waits_for_more", place.waits_for_more},
          {"seconds", to_seconds(place.longest)},
          {"min_seconds", to_seconds(place.shortest)}};
}

Json json_of(const HangReport::Cycle& cycle) {
  Json steps = Json::array();
  for (const auto& [rank, thread, call] : cycle.steps)
    steps.push_back({{"rank", rank}, {"thread", thread}, {"call", call}});
  return {{"deadlock", cycle.is_deadlock}, {"steps", std::move(steps)}};
}

}  // namespace

void write_text(std::ostream& out, const HangReport& report) {
  write_findings(out, report);
  write_places(out, report);
}

Json json_of(const HangReport& report) {
  Json findings = Json::array();
  for (const auto& [kind, ranks, text] : report.findings)
    findings.push_back({{"kind", kind}, {"ranks", ranks.to_string()}, {"text", text}});
  Json cycles = Json::array();
  for (const HangReport::Cycle& cycle : report.wait_cycles) cycles.push_back(json_of(cycle));
  Json absences = Json::array();
  for (const auto& [call, communicator, waiting, missing] : report.missing_from_collectives) {
    absences.push_back({{"call", call},
                        {"communicator", communicator},
                        {"waiting", waiting.to_string()},
                        {"missing", missing.to_string()}});
  }
  Json places = Json::array();
  for (const Place& place : report.places) places.push_back(json_of(place, report.ranks));
  return {{"findings", std::move(findings)},
          {"wait_cycles", std::move(cycles)},
          {"missing_from_collectives", std::move(absences)},
          {"places", std::move(places)},
          {"ended_ranks", report.ended.to_string()},
          {"unknown_ranks", report.unknown.to_string()}};
}

}  // namespace tracefold
