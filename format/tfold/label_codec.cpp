#include "format/tfold/label_codec.hpp"

#include <limits>

#include "format/tfold/names.hpp"

namespace tracefold::tfold {
namespace {

/// A label's id mostly follows from the one that the rank before has in its place.
std::int64_t expected_label(const std::vector<LabelId>& of_rank_before, const std::vector<LabelId>& own,
                            std::size_t number) {
  if (number < of_rank_before.size()) return of_rank_before[number];
  return number == 0 ? 0 : std::int64_t{own[number - 1]} + 1;
}

void put_label_list(PacketWriter& out, NameWriter& names, const Definitions& definitions) {
  out.put(Slot::Count, definitions.labels.size());
  for (const Label& label : definitions.labels) {
    out.put_choice(Slot::Kind, label.kind);
    names.put(label.name, 0);
    names.put(label.detail, 1);
    out.put(Slot::Count, label.numbers.size(), 1);
    std::int64_t before = 0;
    for (const std::int64_t number : label.numbers)
      out.put_signed(Slot::Value, wrapping_sub(number, std::exchange(before, number)));
  }
  const std::vector<LabelId> none;
  const std::vector<LabelId>* before = &none;
  for (const Process& process : definitions.processes) {
    const std::vector<LabelId>& own = process.labels;
    out.put(Slot::Count, own.size(), 2);
    for (std::size_t number = 0; number < own.size(); ++number)
      out.put_signed(Slot::Difference, own[number] - expected_label(*before, own, number));
    before = &own;
  }
}

void get_label_list(PacketReader& in, NameReader& names, Definitions& definitions) {
  in.resize(definitions.labels, in.get_count());
  for (Label& label : definitions.labels) {
    label.kind = static_cast<Label::Kind>(in.get_index(Slot::Kind, Label::kKinds, "a label's kind"));
    label.name = names.get(0);
    label.detail = names.get(1);
    in.resize(label.numbers, in.get_count(Slot::Count, 1));
    std::int64_t before = 0;
    for (std::int64_t& number : label.numbers)
      number = before = wrapping_add(before, in.get_signed(Slot::Value));
  }
  const std::vector<LabelId> none;
  const std::vector<LabelId>* before = &none;
  for (Process& process : definitions.processes) {
    std::vector<LabelId>& own = process.labels;
    in.resize(own, in.get_count(Slot::Count, 2));
    for (std::size_t number = 0; number < own.size(); ++number) {
      own[number] = NumberSource::in_range(
          wrapping_add(expected_label(*before, own, number), in.get_signed(Slot::Difference)),
          definitions.labels.size(), "a label");
    }
    before = &own;
  }
}

void put_file_totals(PacketWriter& out, NameWriter& names, const std::vector<FileTotals>& files) {
  out.put(Slot::Count, files.size());
  for (const FileTotals& file : files) {
    names.put(file.path, 2);
    out.put_choice(Slot::Kind, file.layer, 1);
    out.put(Slot::Count, file.ranks, 3);
    std::uint64_t column = 0;
    FileWork::for_each_number([&](std::uint64_t number) { out.put(Slot::Total, number, column++); },
                              file.work);
    out.put(Slot::Total, file.work.time() - file.slowest, column);
  }
}

void get_file_totals(PacketReader& in, NameReader& names, Definitions& definitions) {
  in.resize(definitions.run.files, in.get_count());
  for (FileTotals& file : definitions.run.files) {
    file.path = names.get(2);
    file.layer = static_cast<IoLayer>(in.get_index(Slot::Kind, kIoLayers, "a file's layer", 1));
    file.ranks = in.get_index(Slot::Count, definitions.processes.size() + 1, "a count of ranks", 3);
    std::uint64_t column = 0;
    FileWork::for_each_number([&](std::uint64_t& number) { number = in.get(Slot::Total, column++); },
                              file.work);
    file.slowest = file.work.time() - in.get(Slot::Total, column);
  }
}

}  // namespace

Bytes encode_labels(const Definitions& definitions) {
  if (definitions.labels.empty() && definitions.run.files.empty()) return {};
  PacketWriter out;
  NameWriter names{out};
  put_label_list(out, names, definitions);
  put_file_totals(out, names, definitions.run.files);
  Bytes packet = out.finish();
  Allowance{packet.size()}.pad(packet, std::numeric_limits<double>::max(), [&](Allowance& allowance) {
    Definitions copy{.processes = std::vector<Process>(definitions.processes.size())};
    decode_labels(packet, copy, allowance);
  });
  return packet;
}

void decode_labels(ByteSpan bytes, Definitions& definitions, Allowance& allowance) {
  PacketReader in{bytes, allowance};
  NameReader names{in};
  get_label_list(in, names, definitions);
  get_file_totals(in, names, definitions);
  in.finish();
}

}  // namespace tracefold::tfold
