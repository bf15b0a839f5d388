tracefold_room(compression
  SOURCES delta_sampler.cpp event_log.cpp expander.cpp field_cursor.cpp field_folder.cpp flow_counts.cpp folder.cpp histogram.cpp
    loop_finder.cpp merge.cpp online_histogram.cpp pattern.cpp prefix.cpp timestamp_codec.cpp
  USES model)
