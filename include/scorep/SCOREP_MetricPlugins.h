/* Score-P's interface for metric plugins, version 1, as Tracefold provides it.
 *
 * A plugin called NAME is libNAME.so, and defines SCOREP_METRIC_PLUGIN_ENTRY(NAME). */
#ifndef SCOREP_METRIC_PLUGINS_H
#define SCOREP_METRIC_PLUGINS_H

/* NOLINTBEGIN: this is C, and the names are the interface's. */
#include <stdbool.h>
#include <stdint.h>

#include "SCOREP_MetricTypes.h"

#define SCOREP_METRIC_PLUGIN_VERSION 1

typedef struct SCOREP_Metric_Plugin_MetricProperties {
  char* name;
  char* description;
  SCOREP_MetricMode mode;
  SCOREP_MetricValueType value_type;
  SCOREP_MetricBase base;
  int64_t exponent;
  char* unit;
} SCOREP_Metric_Plugin_MetricProperties;

/* Set all that is not used to zero. */
typedef struct SCOREP_Metric_Plugin_Info {
  uint32_t plugin_version;
  SCOREP_MetricPer run_per;
  SCOREP_MetricSynchronicity sync;
  uint64_t delta_t; /* The least time between two reads. A tick is a nanosecond here. */

  /* Every plugin needs these four. */
  int32_t (*initialize)(void); /* 0 for success. */
  void (*finalize)(void);
  /* The metrics that one word of SCOREP_METRIC_<NAME> stands for, up to an entry without a name. */
  SCOREP_Metric_Plugin_MetricProperties* (*get_event_info)(char* token);
  int32_t (*add_counter)(char* name); /* The id for the functions below, or a negative number. */

  uint64_t (*get_current_value)(int32_t id);
  bool (*get_optional_value)(int32_t id, uint64_t* value);
  void (*set_clock_function)(uint64_t (*clock)(void));
  /* The samples since the last call, in a list from malloc that the caller frees. Returns their number. */
  uint64_t (*get_all_values)(int32_t id, SCOREP_MetricTimeValuePair** list);
  void (*synchronize)(bool is_responsible, SCOREP_MetricSynchronizationMode mode); /* Optional. */

  uint64_t reserved[92];
} SCOREP_Metric_Plugin_Info;

#ifdef __cplusplus
#define SCOREP_METRIC_PLUGIN_LINKAGE extern "C"
#else
#define SCOREP_METRIC_PLUGIN_LINKAGE
#endif

#define SCOREP_METRIC_PLUGIN_ENTRY(name)                              \
  SCOREP_METRIC_PLUGIN_LINKAGE __attribute__((visibility("default"))) \
  SCOREP_Metric_Plugin_Info SCOREP_MetricPlugin_##name##_get_info(void)
/* NOLINTEND */

#endif
