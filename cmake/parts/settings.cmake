# Its name lacks "joulekit", so that it outlives `pkill -9 joulekit`. A static build forks instead.
if(NOT JOULEKIT_STATIC)
  add_executable(jk-watcher ${PROJECT_SOURCE_DIR}/plugins/watcher/main.c)
  target_include_directories(jk-watcher PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(jk-watcher PRIVATE joulekit)
  set_target_properties(jk-watcher PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/joulekit INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS jk-watcher RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/joulekit)
endif()

if(JOULEKIT_TESTS)
  add_executable(turner ${PROJECT_SOURCE_DIR}/tests/programs/turner.c)
  target_link_libraries(turner PRIVATE joulekit)
  set_target_properties(turner PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
