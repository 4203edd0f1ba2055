# The Debian package. Only it has the service, as that belongs in no prefix.

set(debian "${CMAKE_CURRENT_LIST_DIR}/debian")
install(FILES "${debian}/partita.service" DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES "${debian}/partita.toml" DESTINATION /etc/partita COMPONENT service EXCLUDE_FROM_ALL)
install(DIRECTORY docs DESTINATION share/doc/partita COMPONENT service EXCLUDE_FROM_ALL)
foreach(linked IN ITEMS apps/demo apps/examples apps/services apps/support tests/examples)
  install(DIRECTORY ${linked}/ DESTINATION share/doc/partita/${linked} COMPONENT service EXCLUDE_FROM_ALL
          FILES_MATCHING PATTERN "*pp")
endforeach()
install(FILES README.md CHANGELOG.md DESTINATION share/doc/partita COMPONENT service EXCLUDE_FROM_ALL)

# A server's C++ runtime may be older than the compiler's, so the program brings its own.
foreach(library IN ITEMS libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${library} OUTPUT_VARIABLE found
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH "${found}" found)
  install(FILES "${found}" DESTINATION lib/partita RENAME ${library} COMPONENT service EXCLUDE_FROM_ALL)
endforeach()
if(PARTITA_PROGRAM)
  set_target_properties(partita-program PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/partita")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_PACKAGE_CONTACT "The Partita project")
set(CPACK_PACKAGE_DESCRIPTION "The partita program and its service, the C++ library and the test harness.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
# A server needs none of them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libc6-dev, libboost-serialization-dev, libcaf-dev, libcsv-dev, \
libspdlog-dev, libssl-dev, nlohmann-json3-dev, prometheus-cpp-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${debian}/conffiles" "${debian}/postinst" "${debian}/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
