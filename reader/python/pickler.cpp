// Hands rows to tracefold.reader as a pickle. Python then builds its dicts and lists in C, in any version,
// and this needs none of its headers. Only plain data is written, and every text goes with its length.
#include <array>
#include <cstring>
#include <unordered_map>

#include "tracefold/reader.hpp"

namespace {

namespace wire = tracefold::reader::wire;
using tracefold::reader::Type;

/// As in Python's pickletools, protocol 2.
enum class Opcode : std::uint8_t {
  Mark = '(',
  Stop = '.',
  Pop = '0',
  None = 'N',
  True = 0x88,
  False = 0x89,
  Int1 = 'K',
  Int4 = 'J',
  Long = 0x8a,
  Float = 'G',
  String = 'T',
  Get1 = 'h',
  Get4 = 'j',
  Put4 = 'r',
  List = 'l',
  EmptyDict = '}',
  SetItems = 'u',
};

class Opcodes {
 public:
  void put(Opcode opcode) { bytes_.push_back(static_cast<char>(opcode)); }
  /// With the `size` lowest bytes of `operand`, the lowest first.
  void put(Opcode opcode, std::uint64_t operand, unsigned size) {
    put(opcode);
    put_bytes(operand, size);
  }
  void put_bytes(std::uint64_t operand, unsigned size) {
    for (unsigned i = 0; i < size; ++i) bytes_.push_back(static_cast<char>(operand >> (8 * i)));
  }
  void put_text(std::uint32_t id) { id < 256 ? put(Opcode::Get1, id, 1) : put(Opcode::Get4, id, 4); }
  void append(std::string_view bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::vector<char> bytes_;
};

/// One pickle. It starts with its texts, so that each becomes one object that all rows share.
class Pickler {
 public:
  /// A list of dicts.
  Opcodes rows(const std::vector<const wire::Block*>& blocks) {
    Opcodes body;
    body.put(Opcode::Mark);
    for_each_row(blocks, [&](const wire::Cell* cell, const wire::Cell* end) {
      body.put(Opcode::EmptyDict);
      body.put(Opcode::Mark);
      for (; cell != end; ++cell) {
        body.put_text(id_of({cell->name, cell->name_size}));
        put_value(body, *cell);
      }
      body.put(Opcode::SetItems);
    });
    body.put(Opcode::List);
    pickle_.append(body.bytes());
    return finish();
  }

  /// A dict of equally long lists, with None where a row lacks the field.
  Opcodes columns(const std::vector<const wire::Block*>& blocks) {
    std::vector<Column> by_name;
    std::size_t count = 0;
    for_each_row(blocks, [&](const wire::Cell* cell, const wire::Cell* end) {
      for (; cell != end; ++cell) {
        const std::uint32_t name = id_of({cell->name, cell->name_size});
        if (name >= by_name.size()) by_name.resize(std::size_t{name} + 1);
        Column& column = by_name[name];
        if (column.size > count) continue;  // Two counters of a foreign trace may have one name.
        column.pad_to(count);
        put_value(column.values, *cell);
        ++column.size;
      }
      ++count;
    });
    pickle_.put(Opcode::EmptyDict);
    pickle_.put(Opcode::Mark);
    for (std::uint32_t name = 0; name < by_name.size(); ++name) {
      if (by_name[name].size == 0) continue;
      by_name[name].pad_to(count);
      pickle_.put_text(name);
      pickle_.put(Opcode::Mark);
      pickle_.append(by_name[name].values.bytes());
      pickle_.put(Opcode::List);
    }
    pickle_.put(Opcode::SetItems);
    return finish();
  }

 private:
  struct Column {
    Opcodes values;
    std::size_t size = 0;

    void pad_to(std::size_t count) {
      for (; size < count; ++size) values.put(Opcode::None);
    }
  };

  template <class Visit>
  static void for_each_row(const std::vector<const wire::Block*>& blocks, Visit visit) {
    for (const wire::Block* block : blocks) {
      for (std::size_t row = 0; row < block->rows; ++row)
        visit(block->cells + block->starts[row], block->cells + block->starts[row + 1]);
    }
  }

  /// Most texts come again at the same address, which spares hashing them.
  std::uint32_t id_of(std::string_view text) {
    auto& [seen, id] = recent_[reinterpret_cast<std::uintptr_t>(text.data()) * 0x9e3779b97f4a7c15U >> 54U];
    if (seen.data() == text.data() && seen.size() == text.size() && !text.empty()) return id;
    const auto [entry, is_new] = ids_.try_emplace(text, static_cast<std::uint32_t>(ids_.size()));
    if (is_new) {
      // Python decodes this kind of string with the error handler that the caller chooses.
      pickle_.put(Opcode::String, text.size(), 4);
      pickle_.append(text);
      pickle_.put(Opcode::Put4, entry->second, 4);
      pickle_.put(Opcode::Pop);
    }
    seen = text;
    return id = entry->second;
  }

  void put_value(Opcodes& out, const wire::Cell& cell) {
    switch (cell.type) {
      case Type::Unknown: return out.put(Opcode::None);
      case Type::Flag: return out.put(cell.whole != 0 ? Opcode::True : Opcode::False);
      case Type::Text: return out.put_text(id_of({cell.text, cell.text_size}));
      case Type::Real: {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &cell.real, sizeof bits);
        return out.put(Opcode::Float, __builtin_bswap64(bits), 8);
      }
      case Type::Integer:
        if (cell.whole < 256) return out.put(Opcode::Int1, cell.whole, 1);
        if (cell.whole + 0x8000'0000U <= UINT32_MAX) return out.put(Opcode::Int4, cell.whole, 4);
        out.put(Opcode::Long, 8, 1);
        return out.put_bytes(cell.whole, 8);
      case Type::Unsigned:
        out.put(Opcode::Long, 9, 1);
        out.put_bytes(cell.whole, 8);
        return out.put_bytes(0, 1);
    }
  }

  Opcodes finish() {
    pickle_.put(Opcode::Stop);
    return std::move(pickle_);
  }

  Opcodes pickle_;
  std::unordered_map<std::string_view, std::uint32_t> ids_;
  std::array<std::pair<std::string_view, std::uint32_t>, 1024> recent_{};
};

}  // namespace

/// Pickles about `wanted` further rows, or none at the end, into new bytes. Returns their number; or -1 if
/// the reader failed, and -2 if memory ran out.
extern "C" [[gnu::visibility("default")]] std::int64_t tracefold_pickle_rows(wire::Handle* rows,
                                                                             std::size_t wanted,
                                                                             bool as_columns,
                                                                             char** bytes) noexcept {
  try {
    std::vector<std::shared_ptr<wire::Handle>> owners;
    std::vector<const wire::Block*> blocks;
    for (std::size_t count = 0; count < wanted; count += blocks.back()->rows) {
      const wire::Block* block = nullptr;
      wire::Handle* const owner = wire::tracefold_reader_next(rows, &block);
      if (owner == nullptr && blocks.empty()) return -1;
      if (owner == nullptr) break;  // The rows before the fault come first, and the next call fails again.
      owners.push_back(wire::owned(owner));
      if (block->rows == 0) break;
      blocks.push_back(block);
    }
    const Opcodes pickle = as_columns ? Pickler{}.columns(blocks) : Pickler{}.rows(blocks);
    *bytes = new char[pickle.bytes().size()];
    return static_cast<std::int64_t>(pickle.bytes().copy(*bytes, pickle.bytes().size()));
  } catch (const std::exception&) {
    return -2;
  }
}

extern "C" [[gnu::visibility("default")]] void tracefold_pickle_free(const char* bytes) noexcept {
  delete[] bytes;
}
