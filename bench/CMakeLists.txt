set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(bench-figures STATIC figures.c)
target_include_directories(bench-figures PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench-figures PUBLIC joulekit m)

foreach(benchmark capture fit)
  add_executable(bench-${benchmark} ${benchmark}.c)
  target_link_libraries(bench-${benchmark} PRIVATE bench-figures)
endforeach()
