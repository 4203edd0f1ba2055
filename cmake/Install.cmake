include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/partita")

install(TARGETS partita partita_plugin partita_host partita_harness EXPORT partita)
if(PARTITA_PROGRAM)
  install(TARGETS partita-program)
endif()
install(DIRECTORY ${partita_layers} tests/harness DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/partita"
        FILES_MATCHING PATTERN "*.hpp" PATTERN partita.hpp EXCLUDE PATTERN harness.hpp EXCLUDE
        PATTERN json.hpp EXCLUDE PATTERN sim EXCLUDE)
install(FILES actors/partita.hpp processors/connectors/json.hpp tests/harness/harness.hpp
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/partita")

install(EXPORT partita NAMESPACE partita:: FILE partita-targets.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(partita-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/partita-config.cmake cmake/FindCAF.cmake cmake/FindCSV.cmake cmake/FindPrometheusCore.cmake
              "${PROJECT_BINARY_DIR}/partita-config-version.cmake" DESTINATION "${package_dir}")

# The file finds its prefix from where it lies, so an installation can be moved.
file(RELATIVE_PATH pc_to_prefix "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" /)
foreach(library IN ITEMS partita partita-harness partita-plugin)
  configure_file(cmake/${library}.pc.in ${library}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${library}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()
