# One program holds every harness. With JOULEKIT_FUZZ it is a fuzzer, and otherwise it replays files.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(harnesses ${sources})
set_target_properties(harnesses PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(harnesses PRIVATE joulekit-objects)
target_compile_definitions(harnesses PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
# libFuzzer looks the mutator up by its name, and gcc's sanitizers refer to what is wrapped.
set_target_properties(harnesses PROPERTIES C_VISIBILITY_PRESET default)
foreach(name clock_gettime clock_nanosleep ppoll jk_wire_connect jk_thread_start jk_thread_join
             jk_rows_suit_bulk)
  target_link_options(harnesses PRIVATE LINKER:--wrap=${name})
endforeach()
if(JOULEKIT_FUZZ)
  target_compile_definitions(harnesses PRIVATE WITH_LIBFUZZER)
  target_link_options(harnesses PRIVATE -fsanitize=fuzzer)
endif()
