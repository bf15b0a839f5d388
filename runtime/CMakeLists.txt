tracefold_room(runtime
  SOURCES catalog.cpp clock.cpp clock_sync.cpp experiment_directory.cpp hook_meter.cpp hooks.cpp messages.cpp mpi_host.cpp
    output.cpp plugins.cpp record_decoder.cpp session.cpp session_team.cpp settings.cpp
    thread_recorder.cpp unification.cpp warnings.cpp
    symbols/debug_file.cpp symbols/modules.cpp symbols/names.cpp symbols/symbolizer.cpp
  USES model compression format
  LIBRARIES PkgConfig::LIBDW fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS})

# Only for the libraries that are loaded into a program.
tracefold_objects(private_heap SOURCES private_heap.cpp)
