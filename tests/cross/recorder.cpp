#include "tests/cross/recorder.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "adapters/compiler/unwinding.hpp"
#include "runtime/decoder/record_decoder.hpp"
#include "runtime/hooks/hooks.hpp"

namespace tracefold {

constinit thread_local HookState tracefold_hook_state{};

namespace {

const Clock& the_clock() {
  static const Clock clock;
  return clock;
}

class Recorder final : public EventSink {
 public:
  explicit Recorder(HookState& state)
      : state_{state},
        decoder_{{.stack_low = state.stack_low,
                  .stack_high = state.stack_high,
                  .warn = [](const std::string& text) { throw std::runtime_error{text}; }},
                 the_clock().start_time(),
                 *this} {
    state.cursor = buffer_.data();
    state.limit = buffer_.data() + kBufferWords;
    state.seal = &seal_;
  }

  void drain() {
    if (std::exchange(seal_, 0) != sum_of({buffer_.data(), state_.cursor}))
      throw std::runtime_error{"the seal is not the sum of the records"};
    decoder_.decode({buffer_.data(), state_.cursor}, the_clock().scale());
    state_.cursor = buffer_.data();
  }

  CallPaths finish() {
    drain();
    decoder_.close(monotonic_now(), {});
    return paths_;
  }

  void consume(std::span<const Event> events) override {
    for (const Event& event : events) {
      if (event.region == Catalog::kProgram) continue;
      if (event.kind == EventKind::Enter) {
        path_ += "/" + name_of(decoder_.catalog().regions()[event.region]);
        ++paths_[path_].visits;
        paths_[path_].entered = event.time;
      } else {
        paths_[path_].left = event.time;
        path_.erase(path_.rfind('/'));
      }
    }
  }

 private:
  static constexpr std::size_t kBufferWords = 2048;

  static std::string name_of(const Catalog::RegionSource& region) {
    if (region.paradigm == Paradigm::User) return region.name;
    Dl_info symbol{};
    dladdr(reinterpret_cast<void*>(region.code.address), &symbol);  // NOLINT(performance-no-int-to-ptr)
    return symbol.dli_sname == nullptr ? "?" : symbol.dli_sname;
  }

  HookState& state_;
  std::vector<Word> buffer_ = std::vector<Word>(kBufferWords + kLongestRecord);
  Word seal_ = 0;
  std::string path_;
  CallPaths paths_;
  RecordDecoder decoder_;
};

thread_local std::unique_ptr<Recorder> recorder;

}  // namespace

void start_recording_thread() noexcept {
  pthread_attr_t attributes;
  void* low = nullptr;
  std::size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  tracefold_hook_state.stack_low = address_of(low);
  tracefold_hook_state.stack_high = address_of(low) + size;
  recorder = std::make_unique<Recorder>(tracefold_hook_state);
}

// NOLINTNEXTLINE(bugprone-exception-escape): that ends the check, as it should.
void append_slowly(Word header, Ticks /*ticks*/, std::span<const Word> words,
                   std::string_view name) noexcept {
  const Ticks ticks = read_counter();
  recorder->drain();
  Word* out = tracefold_hook_state.cursor;
  *out++ = header;
  *out++ = ticks;
  out = std::ranges::copy(words, out).out;
  if (!name.empty()) std::memcpy(out, name.data(), name.size());
  out += words_for(name.size());
  publish_record(tracefold_hook_state, out, sum_of({tracefold_hook_state.cursor, out}));
}

const Clock& start_recording() {
  with_loaded_images([](Images images) {
    const ElfImage& program = images.front();
    for (const ElfImage::Reference& reference : program.references(matters_to_unwinding)) {
      if (const std::optional<void*> hook = unwinding_hook_for(reference.name, images))
        program.overwrite(reference.slot, *hook);
    }
  });
  return the_clock();
}

CallPaths finish_thread() { return recorder->finish(); }

}  // namespace tracefold
