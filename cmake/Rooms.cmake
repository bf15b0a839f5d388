# Parsing the standard library is a third of the work of compiling a file. Further arguments are further headers.
function(tracefold_precompile target)
  target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/standard_library.hpp ${ARGN})
endfunction()

# Compiles up to 8 files of a folder as one, which spares most of the time that goes to templates. Further
# arguments name the files that stay alone, so that what is inlined into their hot loops depends on no other file.
# The folders in the caller's `whole_folders` are not divided, so that their files are inlined into each other.
function(tracefold_unite target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(folder "${folder}" NAME)
    if(NOT name IN_LIST ARGN)
      list(LENGTH in_${folder} before)
      list(APPEND in_${folder} ${name})
      math(EXPR batch "${before} / 8")
      if(folder IN_LIST whole_folders)
        set(batch 0)
      endif()
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${batch})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TRACEFOLD_UNITY} UNITY_BUILD_MODE GROUP)
  # GCC takes every included file for a header, whose types must not use an anonymous namespace.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()

# Sets `door` to an include folder that has the current folder as `name`, and no other room.
function(tracefold_door name)
  set(door ${PROJECT_BINARY_DIR}/rooms/${name})
  file(MAKE_DIRECTORY ${door})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${door}/${name} SYMBOLIC)
  set(door ${door} PARENT_SCOPE)
endfunction()

# A room is a top-level folder and a target. It sees the headers of the rooms that it USES and no others,
# so a wrong dependency fails to compile.
function(tracefold_room name)
  cmake_parse_arguments(PARSE_ARGV 1 ROOM "" "" "SOURCES;USES;LIBRARIES;PRECOMPILE;ALONE")
  tracefold_door(${name})
  list(TRANSFORM ROOM_USES PREPEND tracefold_)
  if(ROOM_SOURCES)
    add_library(tracefold_${name} STATIC ${ROOM_SOURCES})
    target_include_directories(tracefold_${name} PUBLIC ${door})
    target_link_libraries(tracefold_${name} PUBLIC ${ROOM_USES} PRIVATE ${ROOM_LIBRARIES})
    tracefold_precompile(tracefold_${name} ${ROOM_PRECOMPILE})
    tracefold_unite(tracefold_${name} ${ROOM_ALONE})
  else()
    add_library(tracefold_${name} INTERFACE)
    target_include_directories(tracefold_${name} INTERFACE ${door})
    target_link_libraries(tracefold_${name} INTERFACE ${ROOM_USES})
  endif()
endfunction()

# Code that is linked whether or not anything refers to it.
function(tracefold_objects name)
  cmake_parse_arguments(PARSE_ARGV 1 PART "" "" "SOURCES;USES")
  list(TRANSFORM PART_USES PREPEND tracefold_)
  add_library(tracefold_${name} OBJECT ${PART_SOURCES})
  target_link_libraries(tracefold_${name} PRIVATE ${PART_USES})
endfunction()

# A relative symbolic link, in the build tree and the installed one. `path` starts at the root of either.
function(tracefold_link path target)
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/${path} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()
