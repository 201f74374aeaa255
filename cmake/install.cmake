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

# To leave room for the installed search path, CMake would end the build's own with an empty entry.
# That means the current folder, so under sudo anybody's library there would be loaded as root.
foreach(target joulekit-cli joulekit joulekit-marks jk-watcher plugin-frames plugin-kernels lua-module)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES
      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endforeach()
set_property(TARGET joulekit-cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
