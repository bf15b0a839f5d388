# Runs while installing. Where a Python looks for packages under the prefix, as for /usr, /usr/local, ~/.local and
# its own environments, this links the package there, so that `python3 -m tracefold` needs no PYTHONPATH.
# The stand-in for Score-P's bindings gets no link: it must not hide the real ones from other programs.
function(tracefold_link_package)
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
  set(question "import os, site, sys
prefix = os.path.realpath(sys.argv[1])
for folder in (*site.getsitepackages(), site.getusersitepackages()):
    inside = os.path.relpath(os.path.realpath(folder), prefix)
    if sys.version_info >= (3, 9) and inside.split(os.sep)[0] in ('lib', 'lib64'):
        print(inside)
        break")
  set(folders)
  foreach(python IN ITEMS "${prefix}/bin/python3" python3 /usr/bin/python3)
    execute_process(COMMAND "${python}" -c "${question}" "${prefix}"
      OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    list(APPEND folders ${folder})
  endforeach()
  list(REMOVE_DUPLICATES folders)

  foreach(folder IN LISTS folders)
    set(link "$ENV{DESTDIR}${prefix}/${folder}/tracefold")
    if(EXISTS "${link}" AND NOT IS_SYMLINK "${link}")
      message(WARNING "${link} exists, and is left as it is.")
      continue()
    endif()
    message(STATUS "Installing: ${link}")
    file(RELATIVE_PATH package "/${folder}" /lib/tracefold/python/tracefold)
    file(MAKE_DIRECTORY "$ENV{DESTDIR}${prefix}/${folder}")
    file(CREATE_LINK "${package}" "${link}" SYMBOLIC)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${prefix}/${folder}/tracefold")
  endforeach()
  set(CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_MANIFEST_FILES}" PARENT_SCOPE)
endfunction()

tracefold_link_package()
