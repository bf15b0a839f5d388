file(GLOB sources CONFIGURE_DEPENDS *.cpp machine/*.cpp predict/*.cpp)
file(GLOB calibrate_sources CONFIGURE_DEPENDS calibrate/*.cpp)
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
  add_executable(tracefold_calibrate_${library} ${calibrate_sources})
  target_link_libraries(tracefold_calibrate_${library} PRIVATE tracefold_replay tracefold_${library}_library)
  tracefold_unite(tracefold_calibrate_${library})
  foreach(program IN ITEMS replay calibrate)
    # MPICH's MPI_STATUSES_IGNORE is a small address, which GCC takes for an array of no size.
    target_compile_options(tracefold_${program}_${library} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
    set_target_properties(tracefold_${program}_${library} PROPERTIES
      OUTPUT_NAME ${program}-${library} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tracefold)
    install(TARGETS tracefold_${program}_${library} DESTINATION lib/tracefold)
  endforeach()
endforeach()
