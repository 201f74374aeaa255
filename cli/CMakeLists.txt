file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(joulekit-cli ${sources})
target_link_libraries(joulekit-cli PRIVATE joulekit)
if(JOULEKIT_STATIC)
  target_link_libraries(joulekit-cli PRIVATE static-libc)
endif()
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(joulekit-cli PROPERTIES
  OUTPUT_NAME joulekit INSTALL_RPATH "$ORIGIN/${to_libraries}")
