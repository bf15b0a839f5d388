tracefold_room(replay
  SOURCES call_reader.cpp outcomes.cpp plan.cpp verdict.cpp
  USES model compression format
  LIBRARIES fmt::fmt-header-only nlohmann_json::nlohmann_json)

foreach(library IN LISTS TRACEFOLD_MPI_LIBRARIES)
  add_executable(tracefold_replay_${library}
    mpi/buffers.cpp mpi/collectives.cpp mpi/communicators.cpp mpi/completion.cpp mpi/local_calls.cpp mpi/main.cpp
    mpi/player.cpp mpi/point_to_point.cpp mpi/stage.cpp)
  target_link_libraries(tracefold_replay_${library} PRIVATE tracefold_replay tracefold_${library}_library)
  # MPICH's MPI_STATUSES_IGNORE is a small address, which GCC takes for an array of no size.
  target_compile_options(tracefold_replay_${library} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
  set_target_properties(tracefold_replay_${library} PROPERTIES
    OUTPUT_NAME replay-${library} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tracefold)
  install(TARGETS tracefold_replay_${library} DESTINATION lib/tracefold)
endforeach()
