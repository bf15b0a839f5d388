/* The types of Score-P's interface for metric plugins, as Tracefold provides it. */
#ifndef SCOREP_METRIC_TYPES_H
#define SCOREP_METRIC_TYPES_H

/* NOLINTBEGIN: this is C, and the names are the interface's. */
#include <stdint.h>

typedef enum SCOREP_MetricValueType {
  SCOREP_METRIC_VALUE_INT64 = 0,
  SCOREP_METRIC_VALUE_UINT64 = 1,
  SCOREP_METRIC_VALUE_DOUBLE = 2, /* Handed over as its 64 bits. */
  SCOREP_INVALID_METRIC_VALUE_TYPE
} SCOREP_MetricValueType;

/* The first two are running totals, which Tracefold adds up by region. It keeps all others as samples. */
typedef enum SCOREP_MetricMode {
  SCOREP_METRIC_MODE_ACCUMULATED_START = 0,
  SCOREP_METRIC_MODE_ACCUMULATED_POINT = 1,
  SCOREP_METRIC_MODE_ACCUMULATED_LAST = 2,
  SCOREP_METRIC_MODE_ACCUMULATED_NEXT = 3,
  SCOREP_METRIC_MODE_ABSOLUTE_POINT = 4,
  SCOREP_METRIC_MODE_ABSOLUTE_LAST = 5,
  SCOREP_METRIC_MODE_ABSOLUTE_NEXT = 6,
  SCOREP_METRIC_MODE_RELATIVE_POINT = 7,
  SCOREP_METRIC_MODE_RELATIVE_LAST = 8,
  SCOREP_METRIC_MODE_RELATIVE_NEXT = 9,
  SCOREP_INVALID_METRIC_MODE
} SCOREP_MetricMode;

/* A value counts base^exponent of its unit. */
typedef enum SCOREP_MetricBase {
  SCOREP_METRIC_BASE_BINARY = 0,
  SCOREP_METRIC_BASE_DECIMAL = 1,
  SCOREP_INVALID_METRIC_BASE
} SCOREP_MetricBase;

/* Who reads a plugin: every thread, or the first thread of each process, of each host, or of the job. */
typedef enum SCOREP_MetricPer {
  SCOREP_METRIC_PER_THREAD = 0,
  SCOREP_METRIC_PER_PROCESS = 1,
  SCOREP_METRIC_PER_HOST = 2,
  SCOREP_METRIC_ONCE = 3,
  SCOREP_METRIC_PER_MAX
} SCOREP_MetricPer;

typedef enum SCOREP_MetricSynchronicity {
  SCOREP_METRIC_STRICTLY_SYNC = 0, /* get_current_value at every enter and leave. */
  SCOREP_METRIC_SYNC = 1,          /* get_optional_value at an enter or leave, once delta_t has passed. */
  SCOREP_METRIC_ASYNC_EVENT = 2,   /* get_all_values at those moments, and at the end. */
  SCOREP_METRIC_ASYNC = 3,         /* get_all_values once, at the end. */
  SCOREP_METRIC_SYNC_TYPE_MAX
} SCOREP_MetricSynchronicity;

typedef enum SCOREP_MetricSynchronizationMode {
  SCOREP_METRIC_SYNCHRONIZATION_MODE_BEGIN = 0,
  SCOREP_METRIC_SYNCHRONIZATION_MODE_BEGIN_MPP = 1, /* In MPI_Init. */
  SCOREP_METRIC_SYNCHRONIZATION_MODE_END = 2,
  SCOREP_METRIC_SYNCHRONIZATION_MODE_MAX
} SCOREP_MetricSynchronizationMode;

typedef struct SCOREP_MetricTimeValuePair {
  uint64_t timestamp; /* From the function that set_clock_function was given. */
  uint64_t value;
} SCOREP_MetricTimeValuePair;
/* NOLINTEND */

#endif
