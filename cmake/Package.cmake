# The Debian package. Only it has the service, as that belongs in no prefix.

set(debian "${CMAKE_CURRENT_LIST_DIR}/debian")
install(FILES "${debian}/partita.service" DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES "${debian}/partita.toml" DESTINATION /etc/partita COMPONENT service EXCLUDE_FROM_ALL)
install(DIRECTORY docs DESTINATION share/doc/partita COMPONENT service EXCLUDE_FROM_ALL)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/partita COMPONENT service EXCLUDE_FROM_ALL)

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
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, libboost-serialization-dev, libcaf-dev, libcsv-dev, \
libspdlog-dev, libssl-dev, nlohmann-json3-dev, prometheus-cpp-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${debian}/conffiles" "${debian}/postinst" "${debian}/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
