#include "format/cube/anchor_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "format/cube/layout.hpp"
#include "format/notes/notes.hpp"
#include "format/xml_text.hpp"
#include "model/support/text.hpp"
#include "model/version.hpp"

namespace tracefold::cube {
namespace {

class AnchorWriter {
 public:
  explicit AnchorWriter(const Definitions& definitions) : definitions_{definitions} {}

  std::string write(const CallTree& tree, std::span<const Metric> metrics) {
    line(R"(<?xml version="1.0" encoding="UTF-8"?>)");
    line(R"(<cube version="4.4">)");
    write_attributes();
    line("<doc>\n<mirrors>\n</mirrors>\n</doc>");
    write_metrics(metrics);
    line("<program>");
    write_regions();
    write_call_tree(tree);
    line("</program>\n<system>");
    write_system_tree();
    write_topologies();
    line("</system>\n</cube>");
    return std::move(text_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }

  void attribute(std::string_view key, std::string_view value) {
    line(R"(<attr key="{}" value="{}"/>)", key, xml_text(value));
  }

  void write_attributes() {
    attribute("Cube anchor.xml syntax version", "4.4");
    attribute("CubePL Version", "1.1");
    attribute("CUBE_CT_AGGR", "SUM");
    attribute("Creator", fmt::format("Tracefold {}", kTracefoldVersion));
    attribute(kCompleteKey, definitions_.run.complete ? "true" : "false");
    std::size_t number = 0;
    for (const std::string& warning : definitions_.run.warnings)
      attribute(kWarningKey + std::to_string(++number), warning);
    for (const auto& [name, text] : notes_on(definitions_.run.intrusion)) attribute(kNoteKey + name, text);
    for (const auto& [name, text] : notes_on(definitions_.metrics)) attribute(kNoteKey + name, text);
    number = 0;
    for (const FileTotals& file : definitions_.run.files)
      attribute(kFileKey + std::to_string(++number), note_on(file));
  }

  void write_metrics(std::span<const Metric> metrics) {
    line("<metrics>");
    std::size_t id = 0;
    for (const Metric& metric : metrics) {
      line(R"(<metric id="{}" type="{}">)", id++, metric.inclusive ? "INCLUSIVE" : "EXCLUSIVE");
      line(
          "<disp_name>{0}</disp_name>\n<uniq_name>{1}</uniq_name>\n<dtype>{2}</dtype>\n<uom>{3}</"
          "uom>\n<url></url>\n<descr>{0}</descr>\n</metric>",
          xml_text(metric.title), xml_text(metric.name), metric.type, xml_text(metric.unit));
    }
    line("</metrics>");
  }

  void write_regions() {
    std::size_t id = 0;
    for (const Region& region : definitions_.regions) {
      line(R"(<region id="{}" mod="{}" begin="{}" end="-1">)", id++, xml_text(region.file),
           region.line == 0 ? -1 : std::int64_t{region.line});
      line(
          "<name>{}</name>\n<mangled_name>{}</mangled_name>\n<paradigm>{}</paradigm>\n<role>{}</"
          "role>\n<url></url>\n<descr></descr>\n</region>",
          xml_text(region.name), xml_text(region.canonical_name), name_of(region.paradigm),
          kRoleNames[static_cast<std::size_t>(region.role)]);
    }
  }

  void write_call_tree(const CallTree& tree) {
    std::size_t id = 0;
    std::uint32_t open = 0;
    for (const CallTree::Visit& visit : tree.preorder()) {
      for (; open > visit.depth; --open) line("</cnode>");
      line(R"(<cnode id="{}" calleeId="{}">)", id++, tree[visit.path].region);
      ++open;
    }
    for (; open > 0; --open) line("</cnode>");
  }

  /// Readers take columns in document order, so ranks stay in order even if that names a host twice.
  void write_system_tree() {
    line("<systemtreenode Id=\"0\">\n<name>Linux</name>\n<class>machine</class>");
    std::size_t nodes = 0;
    const std::string* host = nullptr;
    const std::vector<Location>& locations = definitions_.locations;
    for (std::size_t id = 0; id < locations.size(); ++id) {
      const std::uint32_t rank = locations[id].rank;
      const std::string& own_host = definitions_.processes[rank].host;
      if (host == nullptr || *host != own_host) {
        if (host != nullptr) line("</systemtreenode>");
        line("<systemtreenode Id=\"{}\">\n<name>{}</name>\n<class>node</class>", ++nodes, xml_text(own_host));
        host = &own_host;
      }
      if (id == 0 || locations[id - 1].rank != rank) {
        line("<locationgroup Id=\"{0}\">\n<name>{1}</name>\n<rank>{0}</rank>\n<type>process</type>", rank,
             definitions_.process_name(rank));
        main_locations_[rank] = id;
      }
      line("<location Id=\"{}\">\n<name>{}</name>\n<rank>{}</rank>\n<type>thread</type>\n</location>", id,
           locations[id].name(), locations[id].thread);
      if (id + 1 == locations.size() || locations[id + 1].rank != rank) line("</locationgroup>");
    }
    line("</systemtreenode>\n</systemtreenode>");
  }

  void write_topologies() {
    line("<topologies>");
    for (const CommId id : definitions_.cartesian_communicators()) {
      const Communicator& communicator = definitions_.communicators[id];
      line(R"(<cart name="Comm {}" ndims="{}">)", id, communicator.grid.size());
      for (const CartesianDimension& axis : communicator.grid)
        line(R"(<dim size="{}" periodic="{}"/>)", axis.size, axis.periodic);
      std::uint32_t rank = 0;
      for (const int member : communicator.members.to_vector()) {
        line(R"(<coord locId="{}">{}</coord>)", main_locations_[static_cast<std::uint32_t>(member)],
             fmt::join(communicator.coordinates(rank++), " "));
      }
      line("</cart>");
    }
    line("</topologies>");
  }

  const Definitions& definitions_;
  std::map<std::uint32_t, std::size_t> main_locations_;
  std::string text_;
};

}  // namespace

std::string anchor_for(const Definitions& definitions, const CallTree& tree,
                       std::span<const Metric> metrics) {
  return AnchorWriter{definitions}.write(tree, metrics);
}

}  // namespace tracefold::cube
