#include "format/tfold/graph_codec.hpp"

#include <unordered_map>

#include "compression/field_coding.hpp"
#include "format/tfold/column_codec.hpp"
#include "format/tfold/packet.hpp"

namespace tracefold::tfold {
namespace {

constexpr std::uint64_t kStepSite = 5;  ///< A hint.

std::uint64_t kind_hint(const FlowNode& node, std::uint32_t index) {
  return (node.site == kUnknownSite ? 0 : (std::uint64_t{node.region} + 1) << 8U) +
         (index == 0 ? 0 : 1 + static_cast<std::uint64_t>(node.steps[index].kind));
}

ColumnKind branch_kind(const Step& step) { return {ColumnKind::kBranch, step.edges.size() == 1 ? 2U : 3U}; }

ColumnKind field_kind(const Step& step, std::size_t field) {
  return {
      schema_of(step.kind).fields[field].role == FieldRole::Peer ? ColumnKind::kPeers : ColumnKind::kValues,
      static_cast<std::uint64_t>(step.kind) * kMaxValues + field};
}

/// Regions and sites are numbered as they first occur, so a new one is mostly the highest so far plus 1.
class NewestId {
 public:
  void put(NumberSink& out, Slot slot, std::uint32_t id, std::uint64_t hint) {
    out.put(slot, id == highest_ + 1 ? 0 : std::uint64_t{id} + 1, hint);
    highest_ = std::max(highest_, id);
  }
  std::uint32_t get(NumberSource& in, Slot slot, std::size_t limit, std::uint64_t hint) {
    const std::uint64_t code = in.get(slot, hint);
    const std::uint32_t id =
        NumberSource::in_range(code == 0 ? highest_ + 1 : code - 1, limit, "a region or call site");
    highest_ = std::max(highest_, id);
    return id;
  }

 private:
  std::uint32_t highest_ = 0;
};

class GraphEncoder {
 public:
  GraphEncoder(NumberSink& out, const FoldedTrace& trace, const Definitions& definitions)
      : trace_{trace}, definitions_{definitions}, out_{out} {}

  void encode() {
    out_.put(Slot::Count, trace_.nodes.size() - 1);
    NewestId regions;
    NewestId sites;
    for (std::uint32_t id = 1; id < trace_.nodes.size(); ++id) {
      const FlowNode& node = trace_.nodes[id];
      out_.put_signed(Slot::Parent, node.parent == id - 1 ? 0 : parent_code(id));
      regions.put(out_, Slot::Region, node.region, trace_.nodes[id - 1].region);
      sites.put(out_, Slot::Site, node.site,
                static_cast<std::uint64_t>(definitions_.regions[node.region].paradigm));
      out_.put(Slot::Twin, node.twin);
    }
    for (std::uint32_t id = 0; id < trace_.nodes.size(); ++id) put_node(id);
  }

 private:
  /// The step from the parent of the node before, with 0 left free for that node itself.
  [[nodiscard]] std::int64_t parent_code(std::uint32_t id) const {
    const std::int64_t step = std::int64_t{trace_.nodes[id].parent} - trace_.nodes[id - 1].parent;
    return step > 0 ? step : step - 1;
  }

  void put_node(std::uint32_t id) {
    const FlowNode& node = trace_.nodes[id];
    out_.put(Slot::Steps, node.steps.size() - 1, kind_hint(node, 0));
    std::uint32_t callee = id;
    for (std::uint32_t index = 1; index < node.steps.size(); ++index) {
      const Step& step = node.steps[index];
      out_.put_choice(Slot::Kind, step.kind, kind_hint(node, index - 1));
      if (step.kind != EventKind::Enter) continue;
      out_.put_signed(Slot::Callee, std::int64_t{step.callee} - std::exchange(callee, step.callee));
      if (trace_.nodes[callee].site == kUnknownSite) {
        out_.put_signed(Slot::Site, std::int64_t{step.site} - std::exchange(site_, step.site), kStepSite);
      }
      out_.put(Slot::Twin, step.twin);
    }
    for (std::uint32_t index = 0; index < node.steps.size(); ++index) put_step(node, index);
  }

  void put_step(const FlowNode& node, std::uint32_t index) {
    const Step& step = node.steps[index];
    out_.put(Slot::Edges, step.edges.size() - 1, kind_hint(node, index));
    for (const Edge& edge : step.edges) {
      out_.put(Slot::Target, edge.target == Edge::kReturn ? 0 : 1 + zigzag(std::int64_t{edge.target} - index),
               index + 1 == node.steps.size() ? 1 : 0);
    }
    columns_.put(choice_of(step.branch), branch_kind(step));
    for (std::size_t field = 0; field < step.fields.size(); ++field) {
      const ColumnKind kind = field_kind(step, field);
      if (kind.use == ColumnKind::kPeers) {
        put_peers(step, step.fields[field].chosen(), kind);
      } else {
        columns_.put(choice_of(step.fields[field].chosen().columns), kind);
      }
    }
  }

  [[nodiscard]] ColumnChoice choice_of(const Variants<Column>& variants) const {
    return {variants.values,
            variants.values.size() == 1 ? std::vector<std::uint32_t>{} : trace_.choices(variants)};
  }

  /// Merging keeps the form with the fewest variants, but the partners of a transpose have many in any form,
  /// and are most regular as plain ranks.
  void put_peers(const Step& step, const Field::Form& form, ColumnKind kind) {
    constexpr std::size_t kFewVariants = 3;
    const ColumnChoice merged = choice_of(form.columns);
    std::size_t entries = 0;
    for (const std::uint32_t variant : merged.chosen)
      entries += variant == kNone ? 0 : merged.columns[variant].table.size();
    if (form.form != PeerForm::Absolute && merged.columns.size() > kFewVariants &&
        entries <= kLargestMatrix && trace_.members.back().location < definitions_.locations.size()) {
      std::vector<Column> columns;
      ColumnChoice plain{{}, plain_peers(step, form, merged, columns)};
      plain.columns = columns;
      if (columns_.bits(plain, kind) < columns_.bits(merged, kind)) {
        out_.put_choice(Slot::Form, PeerForm::Absolute);
        return columns_.put(plain, kind);
      }
    }
    out_.put_choice(Slot::Form, form.form);
    columns_.put(merged, kind);
  }

  std::vector<std::uint32_t> plain_peers(const Step& step, const Field::Form& form,
                                         const ColumnChoice& merged, std::vector<Column>& columns) const {
    std::vector<std::uint32_t> chosen(merged.chosen.size(), kNone);
    std::unordered_map<std::uint64_t, std::uint32_t> known;
    for (std::size_t member = 0; member < chosen.size(); ++member) {
      if (merged.chosen[member] == kNone) continue;
      const std::uint32_t location = trace_.members[member].location;
      const Membership self = membership_of(definitions_, definitions_.locations[location].rank,
                                            step.fields.front().chosen().columns.at(location).table.front());
      Column column = merged.columns[merged.chosen[member]];
      for (std::int64_t& peer : column.table) peer = decode_peer(peer, form.form, self);
      const auto next = static_cast<std::uint32_t>(columns.size());
      const std::uint32_t same = known.try_emplace(hash_of(column), next).first->second;
      chosen[member] = same < next && columns[same] == column ? same : next;
      if (chosen[member] == next) columns.push_back(std::move(column));
    }
    return chosen;
  }

  const FoldedTrace& trace_;
  const Definitions& definitions_;
  NumberSink& out_;
  ColumnWriter columns_{out_};
  SiteId site_ = 0;
};

class GraphDecoder {
 public:
  GraphDecoder(ByteSpan bytes, const Definitions& definitions, FoldedTrace& trace, Allowance& allowance)
      : trace_{trace}, definitions_{definitions}, in_{bytes, allowance} {}

  void decode() {
    in_.resize(trace_.nodes, 1 + in_.get_count());
    NewestId regions;
    NewestId sites;
    for (std::uint32_t id = 1; id < trace_.nodes.size(); ++id) {
      FlowNode& node = trace_.nodes[id];
      const FlowNode& before = trace_.nodes[id - 1];
      const std::int64_t code = in_.get_signed(Slot::Parent);
      node.parent =
          NumberSource::in_range(code == 0 ? id - 1 : wrapping_add(before.parent, code > 0 ? code : code + 1),
                                 id, "a node's parent");
      node.region = regions.get(in_, Slot::Region, definitions_.regions.size(), before.region);
      node.site = sites.get(in_, Slot::Site, definitions_.sites.size(),
                            static_cast<std::uint64_t>(definitions_.regions[node.region].paradigm));
      node.twin = in_.get_index(Slot::Twin, kNone, "a twin");
    }
    for (std::uint32_t id = 0; id < trace_.nodes.size(); ++id) get_node(id);
    in_.finish();
  }

 private:
  void get_node(std::uint32_t id) {
    FlowNode& node = trace_.nodes[id];
    in_.resize(node.steps, 1 + in_.get_count(Slot::Steps, kind_hint(node, 0)));
    std::uint32_t callee = id;
    for (std::uint32_t index = 1; index < node.steps.size(); ++index) {
      Step& step = node.steps[index];
      step.kind = static_cast<EventKind>(
          in_.get_index(Slot::Kind, kEventKinds, "a step's kind", kind_hint(node, index - 1)));
      if (step.kind == EventKind::Leave) throw Error{"a step's kind is out of range"};
      if (step.kind != EventKind::Enter) continue;
      step.callee = callee = NumberSource::in_range(wrapping_add(callee, in_.get_signed(Slot::Callee)),
                                                    trace_.nodes.size(), "a callee");
      if (trace_.nodes[callee].parent != id) throw Error{"a callee belongs to another caller"};
      step.site = trace_.nodes[callee].site;
      if (step.site == kUnknownSite) {
        step.site = site_ = NumberSource::in_range(wrapping_add(site_, in_.get_signed(Slot::Site, kStepSite)),
                                                   definitions_.sites.size(), "a call site");
      }
      step.twin = in_.get_index(Slot::Twin, kNone, "a twin");
    }
    for (std::uint32_t index = 0; index < node.steps.size(); ++index) get_step(node, index);
  }

  void get_step(FlowNode& node, std::uint32_t index) {
    Step& step = node.steps[index];
    in_.resize(step.edges, 1 + in_.get_count(Slot::Edges, kind_hint(node, index)));
    for (Edge& edge : step.edges) {
      const std::uint64_t code = in_.get(Slot::Target, index + 1 == node.steps.size() ? 1 : 0);
      if (code != 0)
        edge.target =
            NumberSource::in_range(wrapping_add(index, unzigzag(code - 1)), node.steps.size(), "an edge");
    }
    step.branch = columns_.get(branch_kind(step));
    for (const Column& branch : step.branch.values) {
      for (const std::int64_t edge : branch.table)
        NumberSource::in_range(edge, step.edges.size(), "a branch");
    }
    in_.resize(step.fields, schema_of(step.kind).fields.size());
    for (std::size_t field = 0; field < step.fields.size(); ++field) {
      const ColumnKind kind = field_kind(step, field);
      Field::Form& form = step.fields[field].forms.emplace_back();
      if (kind.use == ColumnKind::kPeers)
        form.form = static_cast<PeerForm>(in_.get_index(Slot::Form, kPeerForms, "a form"));
      form.columns = columns_.get(kind);
      in_.allowance().spend(sizeof form + memory_to_expand(form));
    }
  }

  FoldedTrace& trace_;
  const Definitions& definitions_;
  PacketReader in_;
  ColumnReader columns_{in_, trace_.members};
  SiteId site_ = 0;
};

}  // namespace

std::size_t memory_to_expand(const Field::Form& form) {
  std::size_t lag = 0;
  for (const Column& column : form.columns.values) lag = std::max<std::size_t>(lag, column.lag);
  return lag * sizeof(std::int64_t);
}

void encode_graph(NumberSink& out, const FoldedTrace& trace, const Definitions& definitions) {
  GraphEncoder{out, trace, definitions}.encode();
}

void decode_graph(ByteSpan bytes, const Definitions& definitions, FoldedTrace& trace, Allowance& allowance) {
  GraphDecoder{bytes, definitions, trace, allowance}.decode();
}

}  // namespace tracefold::tfold
