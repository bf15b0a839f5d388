file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.cpp)
tracefold_room(replay
  SOURCES ${sources}
  USES model compression format
  LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)

foreach(library IN LISTS TRACEFOLD_MPI_LIBRARIES)
  add_executable(tracefold_replay_${library} ${mpi_sources})
  target_link_libraries(tracefold_replay_${library} PRIVATE tracefold_replay tracefold_${library}_library Threads::Threads)
  tracefold_precompile(tracefold_replay_${library} [["replay/mpi/handlers.hpp"]])
  tracefold_unite(tracefold_replay_${library})
  # MPICH's MPI_STATUSES_IGNORE is a small address, which GCC takes for an array of no size.
  target_compile_options(tracefold_replay_${library} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
  set_target_properties(tracefold_replay_${library} PROPERTIES
    OUTPUT_NAME replay-${library} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tracefold)
  install(TARGETS tracefold_replay_${library} DESTINATION lib/tracefold)
endforeach()
