include(CMakePackageConfigHelpers)

install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(TARGETS joulekit-cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

if(JOULEKIT_STATIC)
  install(TARGETS joulekit-marks ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(FILES include/joulekit/api.h include/joulekit/marks.h include/joulekit/marks.f90
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/joulekit)
  return()
endif()

install(TARGETS joulekit joulekit-marks EXPORT joulekit-targets
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/joulekit DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/joulekit)
install(EXPORT joulekit-targets NAMESPACE joulekit:: FILE joulekit-config.cmake
        DESTINATION ${package_dir})
write_basic_package_version_file(joulekit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/joulekit-config-version.cmake DESTINATION ${package_dir})

# The .pc files find the prefix from where they lie, so an installation can be moved.
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library joulekit joulekit-marks)
  configure_file(cmake/${library}.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
