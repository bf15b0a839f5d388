tracefold_room(compression
  SOURCES adoption.cpp common_definitions.cpp delta_sampler.cpp event_log.cpp expander.cpp fast_forward.cpp
    field_cursor.cpp field_folder.cpp flow_counts.cpp folded_profile.cpp folded_trace.cpp folder.cpp histogram.cpp
    loop_finder.cpp merge.cpp merger.cpp number_model.cpp online_histogram.cpp pattern.cpp prefix.cpp ramps.cpp row.cpp
    timing_groups.cpp transfer.cpp walker.cpp
    rhythm/rhythm.cpp rhythm/rhythm_sampler.cpp rhythm/round_meter.cpp rhythm/round_series.cpp rhythm/slowest.cpp
    rhythm/turns.cpp
    timestamps/bounded_fit.cpp timestamps/clock_step.cpp timestamps/decoder.cpp timestamps/encoder.cpp timestamps/entropy_coder.cpp timestamps/number_coder.cpp timestamps/period.cpp
  USES model)
