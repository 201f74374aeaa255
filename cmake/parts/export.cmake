if(JOULEKIT_TESTS)
  add_library(no_tmpfile SHARED tests/programs/no_tmpfile.c)
  set_target_properties(no_tmpfile PROPERTIES
    C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(no_tmpfile PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
  target_link_options(no_tmpfile PRIVATE -fno-sanitize=all)
endif()
