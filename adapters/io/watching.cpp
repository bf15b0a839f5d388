#include "adapters/io/watching.hpp"

#include <climits>

#include "adapters/io/file_call.hpp"
#include "runtime/hooks/file_watcher.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::io {
namespace {

class Watcher final : public FileWatcher {
 public:
  void expect_mpi_file(const char* name) noexcept override { io::expect_mpi_file(name); }
  void hold_records(bool holds) noexcept override { io::hold_records(holds); }

  void settle() noexcept override {
    if (!owns_descriptors()) return;
    for_each_open_file(0, UINT_MAX, [](OpenFile& file) {
      if (file.gathered[0].calls == 0 && file.gathered[1].calls == 0) return;
      FileCall call{call_region<"buffered stdio calls", Label::Kind::StdioFile, RegionRole::FileIo>, {}};
      call.add_gathered(file);
      call.returned();
      call.leave();
    });
  }
};

}  // namespace

void start_watching_files() noexcept {
  Session& session = *Session::instance();
  if (!session.is_recording() || !session.records_io()) return;
  const OwnWork own_work;
  FirstFailure{}.attempt([&session] {
    note_own_process();
    file_watcher = std::make_unique<Watcher>().release();
    offer_descriptor_calls();
    offer_posix_calls();
    offer_stdio_calls(session.throttles());
  });
}

}  // namespace tracefold::io
