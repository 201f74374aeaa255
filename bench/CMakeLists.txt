set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(bench-figures STATIC figures.c)
target_include_directories(bench-figures PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench-figures PUBLIC joulekit m)

file(GLOB benchmarks CONFIGURE_DEPENDS *.c)
list(FILTER benchmarks EXCLUDE REGEX "/figures.c$")
foreach(source ${benchmarks})
  get_filename_component(benchmark ${source} NAME_WE)
  add_executable(bench-${benchmark} ${source})
  target_link_libraries(bench-${benchmark} PRIVATE bench-figures)
endforeach()
