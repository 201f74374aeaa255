# These build with joulekit, and also on their own against an installed one.
cmake_minimum_required(VERSION 3.16)
if(NOT TARGET joulekit::joulekit)
  project(joulekit-examples LANGUAGES C)
  find_package(joulekit REQUIRED)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(sorting sorting.c)
target_link_libraries(sorting PRIVATE joulekit::marks)

foreach(example session analyze_log)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE joulekit::joulekit)
endforeach()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/lua/CMakeLists.txt)
  add_subdirectory(lua)
endif()
