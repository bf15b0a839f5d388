#include "adapters/metrics/rusage_source.hpp"

#include <algorithm>
#include <array>

#include "model/support/text.hpp"
#include "runtime/metering/metric_names.hpp"

namespace tracefold::metrics {
namespace {

struct RusageName {
  std::string_view name;
  std::int64_t (*value)(const rusage& usage);
  const char* description;
  const char* unit = "";
  std::int64_t exponent = 0;
};

constexpr std::int64_t microseconds_of(timeval time) { return time.tv_sec * 1'000'000 + time.tv_usec; }

constexpr std::string_view kPeakMemory = "ru_maxrss";

#define TRACEFOLD_FIELD(field) #field, [](const rusage& usage) -> std::int64_t { return usage.field; }
constexpr auto kRusageNames = std::to_array<RusageName>({
    {"ru_utime", [](const rusage& usage) { return microseconds_of(usage.ru_utime); }, "Time in user mode",
     "s", -6},
    {"ru_stime", [](const rusage& usage) { return microseconds_of(usage.ru_stime); }, "Time in the kernel",
     "s", -6},
    {TRACEFOLD_FIELD(ru_maxrss), "Growth of the peak of resident memory", "KiB"},
    {TRACEFOLD_FIELD(ru_minflt), "Page faults without I/O"},
    {TRACEFOLD_FIELD(ru_majflt), "Page faults with I/O"},
    {TRACEFOLD_FIELD(ru_inblock), "Blocks of 512 bytes read"},
    {TRACEFOLD_FIELD(ru_oublock), "Blocks of 512 bytes written"},
    {TRACEFOLD_FIELD(ru_nvcsw), "Voluntary context switches"},
    {TRACEFOLD_FIELD(ru_nivcsw), "Involuntary context switches"},
});
#undef TRACEFOLD_FIELD

constexpr auto kUnkeptFields = std::to_array<std::string_view>(
    {"ru_ixrss", "ru_idrss", "ru_isrss", "ru_nswap", "ru_msgsnd", "ru_msgrcv", "ru_nsignals"});

class RusageCounters final : public ThreadCounters {
 public:
  RusageCounters(std::vector<RusageSource::Field> fields, bool is_first) : fields_{std::move(fields)} {
    for (const RusageSource::Field& field : fields_) {
      reads_process_ = reads_process_ || (field.is_of_process && is_first);
      reads_thread_ = reads_thread_ || !field.is_of_process;
    }
    std::array<std::int64_t, kMaxValues> first{};
    read(first);
    latest_ = {};
    for (std::size_t i = 0; i < fields_.size(); ++i) before_[i] = fields_[i].starts_at_zero ? 0 : first[i];
  }

  bool read(std::span<std::int64_t> values) noexcept override {
    rusage process{};
    rusage thread{};
    const bool is_read = (!reads_process_ || getrusage(RUSAGE_SELF, &process) == 0) &&
                         (!reads_thread_ || getrusage(RUSAGE_THREAD, &thread) == 0);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const std::int64_t value = fields_[i].value(fields_[i].is_of_process ? process : thread) - before_[i];
      values[i] = latest_[i] = std::max(latest_[i], value);
    }
    return is_read;
  }

  [[nodiscard]] bool rise_gradually() const override { return true; }

 private:
  std::vector<RusageSource::Field> fields_;
  bool reads_process_ = false;
  bool reads_thread_ = false;
  std::array<std::int64_t, kMaxValues> before_{};
  std::array<std::int64_t, kMaxValues> latest_{};
};

}  // namespace

bool RusageSource::owns(std::string_view word) {
  const std::string key = lower_case(word);
  return key.starts_with(kRusagePrefix) || key.starts_with("ru_");
}

void RusageSource::add(std::string_view word, std::size_t room, std::vector<std::string>& problems) {
  std::string key = lower_case(word);
  if (key.starts_with(kRusagePrefix)) key.erase(0, kRusagePrefix.size());
  const bool asks_for_process = key.ends_with(kPerProcessSuffix);
  if (asks_for_process) key.resize(key.size() - kPerProcessSuffix.size());
  if (key != "all" && std::ranges::count(kRusageNames, key, &RusageName::name) == 0) {
    const bool is_field = std::ranges::count(kUnkeptFields, key) > 0;
    problems.push_back(key + (is_field ? " (Linux does not count it)" : " (getrusage has no such field)"));
  }
  for (const RusageName& known : kRusageNames) {
    if (key != "all" && key != known.name) continue;
    // Threads share their memory. Counted from zero, its growth in the whole program is its peak.
    const bool is_peak = known.name == kPeakMemory;
    const Field field{known.value, asks_for_process || is_peak, is_peak};
    const auto has = [&](bool is_of_process) {
      return std::ranges::any_of(fields_, [&](const Field& each) {
        return each.value == field.value && each.is_of_process == is_of_process;
      });
    };
    if (has(field.is_of_process)) continue;
    std::string name{known.name};
    if (has(!field.is_of_process)) name += field.is_of_process ? kPerProcessSuffix : "/thread";
    if (room == 0) {
      problems.push_back(name + kNoRoomForCounter);
      continue;
    }
    --room;
    fields_.push_back(field);
    forms_.push_back({.name = name,
                      .unit = known.unit,
                      .description = known.description,
                      .source = MetricForm::Source::Rusage,
                      .exponent = known.exponent});
  }
}

std::unique_ptr<ThreadCounters> RusageSource::start_thread(bool is_first) const {
  return std::make_unique<RusageCounters>(fields_, is_first);
}

}  // namespace tracefold::metrics
