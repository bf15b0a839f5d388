# CPack runs this on the staged tree, to put it into the shape that Debian's policy asks for.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(usr "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
set(doc "${usr}/share/doc/tracefold")

file(RENAME "${doc}/LICENSE" "${doc}/copyright")
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${doc}/changelog" "tracefold (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
  "  * Tracefold ${CPACK_PACKAGE_VERSION}.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
file(GLOB_RECURSE pages "${usr}/share/man/*")
execute_process(COMMAND gzip -9n "${doc}/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)

if(CPACK_PACKAGING_INSTALL_PREFIX STREQUAL "/usr")
  file(REMOVE_RECURSE "${usr}/share/modulefiles")
  if(EXISTS "${usr}/share/zsh")
    file(RENAME "${usr}/share/zsh/site-functions" "${usr}/share/zsh/vendor-completions")
  endif()
  file(MAKE_DIRECTORY "${usr}/lib/python3/dist-packages")
  file(CREATE_LINK ../../tracefold/python/tracefold "${usr}/lib/python3/dist-packages/tracefold" SYMBOLIC)
  configure_file("${CMAKE_CURRENT_LIST_DIR}/lintian-overrides" "${usr}/share/lintian/overrides/tracefold" COPYONLY)
endif()

# Whatever the umask of the one who builds it.
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
