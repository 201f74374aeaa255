# Both are compiled in every build, so that the lint sees them.
add_executable(joulekit-launcher launcher.c)
target_compile_definitions(joulekit-launcher PRIVATE JK_VERSION_TEXT="${PROJECT_VERSION}")
set_target_properties(joulekit-launcher PROPERTIES
  OUTPUT_NAME joulekit RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(static-libc OBJECT static_libc.c)
target_link_options(static-libc INTERFACE
  -static LINKER:--wrap=dlopen,--wrap=dlerror,--wrap=__libc_dlopen_mode)
