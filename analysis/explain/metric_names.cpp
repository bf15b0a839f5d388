#include "analysis/explain/metric_names.hpp"

namespace tracefold::explain {
namespace {

struct MetricRow {
  const char* key;
  const char* cube_name;
  const char* title;
  const char* delay = nullptr;
};

constexpr std::array<MetricRow, static_cast<std::size_t>(waits::Metric::FirstShortTerm)> kMetricRows{{
    {"late_sender", "mpi_latesender", "Late sender", "delay_latesender"},
    {"late_receiver", "mpi_latereceiver", "Late receiver", "delay_latereceiver"},
    {"wait_at_barrier", "mpi_barrier_wait", "Wait at barrier", "delay_barrier"},
    {"wait_at_nxn", "mpi_wait_nxn", "Wait at N x N", "delay_n2n"},
    {"early_reduce", "mpi_earlyreduce", "Early reduce", "delay_n21"},
    {"late_broadcast", "mpi_latebroadcast", "Late broadcast", "delay_12n"},
    {"early_scan", "mpi_earlyscan", "Early scan", "delay_scan"},
    {"wait_in_probe", "mpi_probe_wait", "Wait in a probe", "delay_probe"},
    {"wait_at_other_collective", "mpi_collective_wait", "Wait at another collective", "delay_collective"},
    {"wait_at_thread_barrier", "omp_ebarrier_wait", "Wait at an OpenMP barrier", "delay_ompebarrier"},
    {"wait_at_implicit_barrier", "omp_ibarrier_wait", "Wait at an implicit barrier", "delay_ompibarrier"},
    {"wait_for_tasks", "omp_task_wait", "Wait for tasks", "delay_omptask"},
    {"openmp_lock_contention", "omp_lock_contention", "Wait for an OpenMP lock", "delay_omplock"},
    {"mutex_contention", "pthread_lock_contention_mutex_lock", "Wait for a mutex", "delay_mutex"},
    {"wait_for_condition", "pthread_lock_contention_conditional", "Wait for a condition", "delay_condition"},
    {"wait_in_join", "pthread_join_wait", "Wait for a thread's end", "delay_join"},
    {"wait_at_finalize", "mpi_finalize_wait", "Wait at MPI_Finalize", "delay_finalize"},
    {"wrong_order_same_source", "mpi_lswo_same", "Late sender, in the wrong order from one source"},
    {"wrong_order_different_sources", "mpi_lswo_different", "Late sender, in the wrong order from several"},
    {"late_receiver_after_sender", "mpi_latereceiver_after_sender", "Late receiver, after a late sender"},
    {"send_without_progress", "mpi_send_stall", "Send without progress"},
    {"receive_without_progress", "mpi_receive_stall", "Receive without progress"},
    {"barrier_completion", "mpi_barrier_completion", "Barrier completion"},
    {"nxn_completion", "mpi_nxn_completion", "N x N completion"},
    {"init_completion", "mpi_init_completion", "MPI_Init completion"},
    {"caused_by_recording", "recording_wait", "Wait for the recorder"},
    {"idle_threads", "omp_idle_threads", "Idle threads"},
    {"visits", "visits", "Visits"},
    {"time", "time", "Time"},
    {"unexamined", "mpi_unexamined", "MPI calls in which waiting is not seen"},
    {"busy", "busy", "Time without waiting"},
    {"critical_path", "critical_path", "Critical path"},
    {"critical_path_imbalance", "critical_path_imbalance", "Critical-path imbalance"},
}};

}  // namespace

MetricName name_of(waits::Metric metric) {
  const auto number = static_cast<std::size_t>(metric);
  if (number < kMetricRows.size()) {
    const MetricRow& row = kMetricRows[number];
    return {row.key, row.cube_name, row.title};
  }
  const MetricRow& wait = kMetricRows[(number - kMetricRows.size()) % waits::kWaitKinds];
  const bool is_long = metric >= waits::Metric::FirstLongTerm;
  const std::string name = std::string{wait.delay} + (is_long ? "_longterm" : "");
  return {name, name,
          std::string{wait.title} + (is_long ? ", long-term delay cost" : ", short-term delay cost")};
}

}  // namespace tracefold::explain
