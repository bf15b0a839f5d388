tracefold_room(analysis
  SOURCES causal_clock.cpp event_dump.cpp gaps.cpp inventory.cpp loop_dump.cpp loop_nest.cpp messages.cpp
    open_trace.cpp report.cpp report_output.cpp units.cpp
  USES model compression format
  LIBRARIES fmt::fmt-header-only nlohmann_json::nlohmann_json)
