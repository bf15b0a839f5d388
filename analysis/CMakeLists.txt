tracefold_room(analysis
  SOURCES event_dump.cpp inventory.cpp loop_dump.cpp loop_nest.cpp report.cpp report_output.cpp units.cpp
  USES model compression format
  LIBRARIES fmt::fmt-header-only nlohmann_json::nlohmann_json)
