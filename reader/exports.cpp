// The functions that the library exports. No exception gets past them.
#include "reader/tables.hpp"

struct tracefold::reader::wire::Handle {
  virtual ~Handle() = default;
};

namespace tracefold::reading {
namespace {

struct RunHandle final : wire::Handle {
  std::shared_ptr<OpenRun> run;
};

/// What the names and texts of a table's blocks point into.
struct OpenTable {
  std::shared_ptr<OpenRun> run;
  Table rows;
};

struct RowsHandle final : wire::Handle {
  std::shared_ptr<OpenTable> table;
  std::exception_ptr failure;  ///< Is repeated, so that rows after a gap are never taken for all.

  ~RowsHandle() override {
    if (table) table->rows->stop();
  }
};

struct BlockHandle final : wire::Handle {
  std::shared_ptr<OpenTable> table;
  RowBlock block;
  wire::Block view{};
};

thread_local std::string last_failure;

void note_failure(const char* text) noexcept {
  try {
    last_failure = text;
  } catch (const std::bad_alloc&) {
    last_failure.clear();
  }
}

/// `make` returns a new handle.
template <class Make>
wire::Handle* or_null(Make make) noexcept {
  try {
    return make().release();
  } catch (const std::exception& error) {
    note_failure(error.what());
    return nullptr;
  }
}

/// An Error has the file's name already.
template <class Read>
auto blaming(const std::filesystem::path& file, Read read) {
  try {
    return read();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw Error{file.string() + ": there is not enough memory to read it"};
  } catch (const std::exception& error) {
    throw Error{file.string() + ": " + error.what()};
  }
}

template <class Kind>
Kind& handle_as(wire::Handle* handle) {
  auto* const found = dynamic_cast<Kind*>(handle);
  if (found == nullptr) throw Error{"this object was moved from"};
  return *found;
}

Table table_named(std::string_view name, OpenRun& run, const ThreadChoice& choice) {
  using Layout = reporting::Sheet::Layout;
  if (name == "facts") return fact_table(run);
  if (name == "command") return text_table(run.description().facts.command);
  if (name == "warnings") return text_table(run.description().facts.warnings);
  if (name == "ranks") return rank_table(run);
  if (name == "threads") return thread_table(run, choice);
  if (name == "regions") return region_table(run);
  if (name == "members") return member_table(run);
  if (name == "events") return event_table(run, choice);
  if (name == "profile") return profile_table(run, Layout::Flat);
  if (name == "profile_by_rank") return profile_table_by_rank(run, Layout::Flat, choice);
  if (name == "call_paths") return profile_table(run, Layout::Tree);
  if (name == "call_paths_by_rank") return profile_table_by_rank(run, Layout::Tree, choice);
  if (name == "notes") return note_table(run);
  throw Error{"this libtracefold_reader has no table '" + std::string{name} + "'; a later release may"};
}

std::optional<std::int64_t> if_given(const std::int64_t* number) {
  return number != nullptr ? std::optional{*number} : std::nullopt;
}

}  // namespace
}  // namespace tracefold::reading

namespace tracefold::reader::wire {

using namespace reading;

Handle* tracefold_reader_open(const char* path, std::size_t size) noexcept {
  return or_null([name = std::string_view{path, size}] {
    if (name.find('\0') != std::string_view::npos) throw Error{"the name of the run has a null byte in it"};
    auto handle = std::make_unique<RunHandle>();
    handle->run = blaming(name, [name] { return std::make_shared<OpenRun>(name); });
    return handle;
  });
}

Handle* tracefold_reader_select(Handle* run, const char* table, const std::int64_t* rank,
                                const std::int64_t* thread) noexcept {
  return or_null([&] {
    const std::shared_ptr<OpenRun>& open = handle_as<RunHandle>(run).run;
    Table rows = blaming(open->file().path, [&] {
      return table_named(table, *open, {if_given(rank), if_given(thread)});
    });
    auto handle = std::make_unique<RowsHandle>();
    handle->table = std::make_shared<OpenTable>(OpenTable{open, std::move(rows)});
    return handle;
  });
}

Handle* tracefold_reader_next(Handle* rows, const Block** block) noexcept {
  return or_null([&] {
    auto& source = handle_as<RowsHandle>(rows);
    if (source.failure) std::rethrow_exception(source.failure);
    try {
      return blaming(source.table->run->file().path, [&] {
        auto handle = std::make_unique<BlockHandle>();
        handle->table = source.table;
        source.table->rows->fill(handle->block);
        handle->view = handle->block.view();
        *block = &handle->view;
        return handle;
      });
    } catch (const std::exception&) {
      source.failure = std::current_exception();
      throw;
    }
  });
}

void tracefold_reader_free(Handle* handle) noexcept { delete handle; }

const char* tracefold_reader_failure() noexcept {
  return last_failure.empty() ? "there is not enough memory" : last_failure.c_str();
}

}  // namespace tracefold::reader::wire
