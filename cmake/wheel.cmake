# What pip installs. The package's native/ folder is the prefix, and the plugins are in it already.
install(TARGETS joulekit joulekit-marks LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} NAMELINK_SKIP)
install(TARGETS joulekit-cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(TARGETS joulekit-launcher RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
