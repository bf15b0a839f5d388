// Making, freeing and synchronizing windows.
#include "replay/mpi/windows.hpp"

#include <algorithm>
#include <cstring>

#include "replay/mpi/handlers.hpp"

namespace tracefold::replay {
namespace {

/// One call that makes a window. Its unit of displacement is a byte.
struct WindowCreation {
  Stage& stage;
  MPI_Comm comm;
  MPI_Aint size;    ///< As recorded, unless the largest access needs more.
  MPI_Aint in_use;  ///< How much of that is accessed.
  LiveWindow window;

  void touch(void* memory) const {
    if (in_use > 0) explicit_bzero(memory, static_cast<std::size_t>(in_use));
  }

  void allocate(decltype(&MPI_Win_allocate) function) {
    void* memory = nullptr;
    stage.make(function, size, 1, MPI_INFO_NULL, comm, &memory, &window.handle);
    touch(memory);
  }

  void* borrow_memory() {
    window.memory = stage.buffers.lend(size);
    touch(window.memory.memory);
    return window.memory.memory;
  }

  /// Open MPI refuses a window on the program's own memory with some transports, and on one rank alone. An
  /// allocated one then stands in, and this returns false.
  bool attempt(auto* function, auto... arguments) {
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    const int result = stage.make(function, arguments..., MPI_INFO_NULL, comm, &window.handle);
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
    if (result != MPI_SUCCESS) allocate(MPI_Win_allocate);
    return result == MPI_SUCCESS;
  }
};

void create(WindowCreation& creation) {
  creation.attempt(MPI_Win_create, creation.borrow_memory(), creation.size, 1);
}

void allocate(WindowCreation& creation) { creation.allocate(MPI_Win_allocate); }

/// Ranks that shared a node when they were recorded need not do so now.
void allocate_shared(WindowCreation& creation) {
  const bool can_share = creation.stage.shared<Windows>().all_ranks_share_memory ||
                         creation.stage.make(
                             +[](MPI_Comm comm) { return shares_memory(comm) ? 1 : 0; }, creation.comm) != 0;
  creation.allocate(can_share ? MPI_Win_allocate_shared : MPI_Win_allocate);
}

/// What the program attached is not recorded. One piece serves all accesses for the window's whole life.
void create_dynamic(WindowCreation& creation) {
  if (!creation.attempt(MPI_Win_create_dynamic)) return;
  MPI_Aint start = 0;
  if (creation.size > 0) {
    void* memory = creation.borrow_memory();
    creation.stage.make(PMPI_Win_attach, creation.window.handle, memory, creation.size);
    PMPI_Get_address(memory, &start);
  }
  int ranks = 0;
  PMPI_Comm_size(creation.comm, &ranks);
  creation.window.starts.resize(static_cast<std::size_t>(ranks));
  creation.stage.make(PMPI_Allgather, &start, 1, MPI_AINT, creation.window.starts.data(), 1, MPI_AINT,
                      creation.comm);
}

Handler creating_window(void (*make)(WindowCreation&)) {
  return on<op::WindowCreate>(
      [make](Stage& stage, const op::WindowCreate& recorded, const RecordedCall& /*call*/) {
        auto& windows = stage.shared<Windows>();
        const auto needed = windows.needed.extract(recorded.window);
        const std::int64_t in_use = needed ? needed.mapped() : 0;
        WindowCreation creation{stage, stage.comm(recorded.comm), std::max(recorded.bytes, in_use), in_use};
        make(creation);
        windows.live[recorded.window] = std::move(creation.window);
      });
}

void free_window(Stage& stage, const op::WindowFree& freed, const RecordedCall& /*call*/) {
  LiveWindow window = std::move(stage.shared<Windows>().at(freed.window));
  stage.shared<Windows>().live.erase(freed.window);
  stage.make(MPI_Win_free, &window.handle);
  stage.buffers.take_back(window.memory);
}

/// Attaches a page of its own to the newest dynamic window and detaches it again, one of them unseen.
Handler attaching(decltype(&MPI_Win_attach) attach, decltype(&MPI_Win_detach) detach) {
  return [attach, detach](Stage& stage, const RecordedCall& /*call*/) {
    const auto& live = stage.shared<Windows>().live;
    const auto dynamic = std::find_if(live.rbegin(), live.rend(),
                                      [](const auto& entry) { return !entry.second.starts.empty(); });
    stage.waits_call_out = dynamic == live.rend();
    if (dynamic == live.rend()) return;
    MPI_Win window = dynamic->second.handle;
    // A library may join pieces that share a page.
    constexpr MPI_Aint kPage = 4096;
    const Buffers::Loan loan = stage.buffers.lend(3 * kPage);
    void* page = static_cast<char*>(loan.memory) + kPage;
    stage.make(attach, window, page, kPage);
    stage.make(detach, window, page);
    stage.buffers.take_back(loan);
  };
}

/// One call that synchronizes a window.
struct Sync {
  Stage& stage;
  const RecordedCall& call;
  op::WindowSync recorded;
  MPI_Win window;

  [[nodiscard]] int peer() const { return static_cast<int>(recorded.peer); }
  [[nodiscard]] int lock_type() const {
    return recorded.kind == op::SyncKind::LockExclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED;
  }

  /// The argument has one bit for each of these.
  [[nodiscard]] int hints() const {
    std::int64_t bits = call.arguments.empty() ? 0 : call.arguments.front();
    int all = 0;
    for (const int hint :
         {MPI_MODE_NOCHECK, MPI_MODE_NOSTORE, MPI_MODE_NOPUT, MPI_MODE_NOPRECEDE, MPI_MODE_NOSUCCEED}) {
      if (bits % 2 != 0) all |= hint;
      bits /= 2;
    }
    return all;
  }

  [[nodiscard]] MPI_Group group() const {
    const auto [known, is_new] = stage.shared<Windows>().groups.try_emplace(recorded.group, MPI_GROUP_EMPTY);
    if (is_new) known->second = group_of(stage.definition(recorded.group).members);
    return known->second;
  }
};

Handler synchronizing(void (*make)(const Sync&)) {
  return [make](Stage& stage, const RecordedCall& call) {
    const std::optional<op::WindowSync> recorded = call.find<op::WindowSync>();
    stage.waits_call_out = !recorded;
    if (recorded) make({stage, call, *recorded, stage.shared<Windows>().at(recorded->window).handle});
  };
}

/// No call waits for the end of an epoch and leaves it open. So a test that succeeded gets an empty one.
void test(Stage& stage, const RecordedCall& call) {
  auto& windows = stage.shared<Windows>();
  int done = 0;
  if (const std::optional<op::WindowSync> recorded = call.find<op::WindowSync>()) {
    MPI_Win window = windows.at(recorded->window).handle;
    stage.make(PMPI_Win_wait, window);
    stage.make(PMPI_Win_post, MPI_GROUP_EMPTY, 0, window);
    while (done == 0) stage.make(MPI_Win_test, window, &done);
  } else if (windows.exposed != MPI_WIN_NULL) {
    stage.make(MPI_Win_test, windows.exposed, &done);
  }
}

void sync_memory(Stage& stage, const RecordedCall& /*call*/) {
  if (MPI_Win window = stage.shared<Windows>().locked; window != MPI_WIN_NULL)
    stage.make(MPI_Win_sync, window);
}

}  // namespace

void add_windows(Handlers& handlers) {
  handlers.insert({
      {"MPI_Win_create", creating_window(create)},
      {"MPI_Win_allocate", creating_window(allocate)},
      {"MPI_Win_allocate_shared", creating_window(allocate_shared)},
      {"MPI_Win_create_dynamic", creating_window(create_dynamic)},
      {"MPI_Win_free", on<op::WindowFree>(free_window)},
      {"MPI_Win_attach", attaching(MPI_Win_attach, PMPI_Win_detach)},
      {"MPI_Win_detach", attaching(PMPI_Win_attach, MPI_Win_detach)},
      {"MPI_Win_test", test},
      {"MPI_Win_sync", sync_memory},
  });
#define TRACEFOLD_SYNC(function, ...) \
  handlers[#function] = synchronizing([](const Sync& s) { s.stage.make(function, __VA_ARGS__); })
  TRACEFOLD_SYNC(MPI_Win_fence, s.hints(), s.window);
  TRACEFOLD_SYNC(MPI_Win_post, s.group(), 0, s.window);
  TRACEFOLD_SYNC(MPI_Win_start, s.group(), 0, s.window);
  TRACEFOLD_SYNC(MPI_Win_complete, s.window);
  TRACEFOLD_SYNC(MPI_Win_wait, s.window);
  TRACEFOLD_SYNC(MPI_Win_lock, s.lock_type(), s.peer(), s.hints(), s.window);
  TRACEFOLD_SYNC(MPI_Win_lock_all, s.hints(), s.window);
  TRACEFOLD_SYNC(MPI_Win_unlock, s.peer(), s.window);
  TRACEFOLD_SYNC(MPI_Win_unlock_all, s.window);
  TRACEFOLD_SYNC(MPI_Win_flush, s.peer(), s.window);
  TRACEFOLD_SYNC(MPI_Win_flush_all, s.window);
  TRACEFOLD_SYNC(MPI_Win_flush_local, s.peer(), s.window);
  TRACEFOLD_SYNC(MPI_Win_flush_local_all, s.window);
#undef TRACEFOLD_SYNC
}

}  // namespace tracefold::replay
