tracefold_room(analysis
  SOURCES causal_clock.cpp event_dump.cpp gaps.cpp inventory.cpp loop_dump.cpp loop_nest.cpp messages.cpp
    open_trace.cpp report.cpp report_output.cpp units.cpp
    export/cube_export.cpp export/excerpt.cpp export/local_pairs.cpp export/milestone_finder.cpp export/milestones.cpp
    export/otf2_export.cpp export/outline.cpp export/pairing.cpp export/retelling.cpp export/passage.cpp
    export/landing.cpp export/partners.cpp export/walk.cpp import.cpp
  USES model compression format
  LIBRARIES fmt::fmt-header-only nlohmann_json::nlohmann_json)
