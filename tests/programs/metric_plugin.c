/* A metric plugin that shows the program's variable `progress`. PLUGIN_SYNC and PLUGIN_PER choose its kind,
 * and PLUGIN_FAULT breaks it. It tells on stdout what it is called for. */
#include <pthread.h>
#include <scorep/SCOREP_MetricPlugins.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern __thread int progress;

enum { kSteps, kEnergy, kLevel, kHeat, kFalling, kMetrics };
static const SCOREP_Metric_Plugin_MetricProperties kAll[kMetrics] = {
    {"steps", "Steps done", SCOREP_METRIC_MODE_ACCUMULATED_START, SCOREP_METRIC_VALUE_UINT64,
     SCOREP_METRIC_BASE_BINARY, 10, "B"},
    {"energy <&>", NULL, SCOREP_METRIC_MODE_ACCUMULATED_START, SCOREP_METRIC_VALUE_DOUBLE,
     SCOREP_METRIC_BASE_DECIMAL, 0, "J<"},
    {"level", NULL, SCOREP_METRIC_MODE_ABSOLUTE_POINT, SCOREP_METRIC_VALUE_INT64, SCOREP_METRIC_BASE_DECIMAL,
     0, NULL},
    {"heat", NULL, SCOREP_METRIC_MODE_ABSOLUTE_LAST, SCOREP_METRIC_VALUE_DOUBLE, SCOREP_METRIC_BASE_DECIMAL,
     -3, "K"},
    {"falling", NULL, SCOREP_METRIC_MODE_ACCUMULATED_START, SCOREP_METRIC_VALUE_INT64,
     SCOREP_METRIC_BASE_DECIMAL, 0, NULL}};

static uint64_t (*now)(void);
static uint64_t added_at;

static int setting(const char* name) { return getenv(name) ? atoi(getenv(name)) : 0; }
static int has_fault(const char* name) {
  return getenv("PLUGIN_FAULT") && !strcmp(getenv("PLUGIN_FAULT"), name);
}
static void tell(const char* what, int detail) { dprintf(1, "%s %d\n", what, detail); }

static uint64_t value_at(int32_t id, int done) {
  const double real = id == kEnergy ? 1e6 + 0.125 * done : 20.5 + done;
  uint64_t bits = id == kSteps ? 5000 + done : -3 - done;
  if (kAll[id].value_type == SCOREP_METRIC_VALUE_DOUBLE) memcpy(&bits, &real, sizeof bits);
  return bits;
}

static void* read_sensor(void* unused) {
  FILE* const sensor = fopen("sensor", "w");
  fputs("42", sensor);
  fclose(sensor);
  return unused;
}

static void run_own_thread(void) {
  pthread_t thread;
  if (!has_fault("threads")) return;
  if (pthread_create(&thread, NULL, read_sensor, NULL) != 0 || pthread_join(thread, NULL) != 0) abort();
}

static int32_t initialize(void) {
  run_own_thread();
  return has_fault("initialize") ? 7 : 0;
}
static void finalize(void) { tell("finalize", 0); }
static void set_clock(uint64_t (*clock)(void)) { now = clock; }
static void synchronize(bool is_responsible, SCOREP_MetricSynchronizationMode mode) {
  tell(is_responsible ? "responsible" : "idle", mode);
  if (mode != SCOREP_METRIC_SYNCHRONIZATION_MODE_END) run_own_thread();
}

/* "*" is all but the last. */
static SCOREP_Metric_Plugin_MetricProperties* get_event_info(char* token) {
  SCOREP_Metric_Plugin_MetricProperties* found = calloc(kMetrics + 1, sizeof *found);
  for (int id = 0, count = 0; id < kMetrics; ++id) {
    if (strcmp(token, "*") == 0 ? id != kFalling : strstr(kAll[id].name, token) != NULL)
      found[count++] = kAll[id];
  }
  return found;
}

static int32_t add_counter(char* name) {
  int32_t id = 0;
  while (strcmp(kAll[id].name, name) != 0) ++id;
  tell("add", id);
  added_at = now ? now() : 0;
  return has_fault("add_counter") ? -1 : id;
}

static uint64_t get_current_value(int32_t id) { return value_at(id, progress); }

static bool get_optional_value(int32_t id, uint64_t* value) {
  static __thread int told[kMetrics];
  *value = told[id] == progress + 1 ? 12345 : value_at(id, progress);
  const bool is_new = told[id] != progress + 1;
  told[id] = progress + 1;
  return is_new;
}

/* A sample for each step, a microsecond apart. */
static uint64_t get_all_values(int32_t id, SCOREP_MetricTimeValuePair** list) {
  static __thread int told[kMetrics];
  const int count = progress - told[id];
  if (setting("PLUGIN_SYNC") == SCOREP_METRIC_ASYNC) tell("collect", id);
  *list = count == 0 ? NULL : malloc(count * sizeof **list);
  for (int i = 0; i < count; ++i) {
    const int done = ++told[id];
    (*list)[i] = (SCOREP_MetricTimeValuePair){added_at + 1000 * done, value_at(id, done)};
  }
  return count;
}

SCOREP_METRIC_PLUGIN_ENTRY(Probe) {
  return (SCOREP_Metric_Plugin_Info){.plugin_version = SCOREP_METRIC_PLUGIN_VERSION + has_fault("version"),
                                     .run_per = setting("PLUGIN_PER"),
                                     .sync = setting("PLUGIN_SYNC"),
                                     .delta_t = has_fault("slow") ? UINT64_MAX : 0,
                                     .initialize = initialize,
                                     .finalize = has_fault("finalize") ? NULL : finalize,
                                     .get_event_info = get_event_info,
                                     .add_counter = add_counter,
                                     .get_current_value = get_current_value,
                                     .get_optional_value = get_optional_value,
                                     .set_clock_function = set_clock,
                                     .get_all_values = get_all_values,
                                     .synchronize = synchronize};
}

/* A plugin that was compiled for Score-P must find everything in its place. */
_Static_assert(sizeof(SCOREP_Metric_Plugin_Info) == 24 + 9 * 8 + 92 * 8, "the layout of version 1");
_Static_assert(sizeof(SCOREP_Metric_Plugin_MetricProperties) == 48, "the layout of version 1");
