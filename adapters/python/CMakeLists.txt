# Any CPython's headers will do, since the extension keeps to what all versions from 3.9 on have.
pkg_check_modules(PYTHON python3>=3.9)
if(NOT PYTHON_FOUND)
  message(STATUS "Python's headers were not found, so this build has no Python module")
  return()
endif()

set(packages lib/tracefold/python)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
tracefold_loaded_library(tracefold_adapter_python EXTENSION ${sources})
tracefold_unite(tracefold_adapter_python)
target_include_directories(tracefold_adapter_python PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(tracefold_adapter_python SYSTEM PRIVATE ${PYTHON_INCLUDE_DIRS})
set_target_properties(tracefold_adapter_python PROPERTIES
  PREFIX "" OUTPUT_NAME _native.abi3 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${packages}/tracefold)
install(TARGETS tracefold_adapter_python DESTINATION ${packages}/tracefold)
install(SCRIPT link_package.cmake)

file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/packages CONFIGURE_DEPENDS packages/*/*.py packages/*/*.pyi
  packages/*/py.typed)
foreach(file IN LISTS files)
  configure_file(packages/${file} ${PROJECT_BINARY_DIR}/${packages}/${file} COPYONLY)
  get_filename_component(package ${file} DIRECTORY)
  install(FILES packages/${file} DESTINATION ${packages}/${package})
endforeach()
