cmake_minimum_required(VERSION 3.16)

file(STRINGS include/joulekit/api.h version_lines REGEX "define JK_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)
# Under pip, CMake's own complaint would not say what to install.
find_program(any_compiler NAMES cc gcc clang)
if(SKBUILD AND NOT any_compiler AND NOT DEFINED ENV{CC})
  message(FATAL_ERROR "A C compiler is missing. On Debian or Ubuntu:\n"
                      "  sudo apt-get install gcc libc6-dev")
endif()
project(joulekit VERSION ${version} LANGUAGES C
        DESCRIPTION "Tells how much energy code uses, and how far that number can be trusted")

option(JOULEKIT_TESTS "Build the tests (needs cmocka)" OFF)
option(JOULEKIT_STATIC "Link the command statically, with no plugins and no vendor libraries" OFF)
option(JOULEKIT_WERROR "Treat warnings as errors" OFF)
option(JOULEKIT_FUZZ "Build for libFuzzer, as scripts/fuzz does" OFF)
set(JOULEKIT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(SKBUILD)
  set(CMAKE_INSTALL_LIBDIR lib)
  set(CMAKE_INSTALL_DATADIR ${SKBUILD_DATA_DIR}/share)
endif()
if(JOULEKIT_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a _s.a)
endif()
include(GNUInstallDirs)
include(cmake/dependencies.cmake)

# CMake learnt C_STANDARD 17 only in 3.21.
add_compile_options(-std=gnu17 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wformat=2 -Wvla $<$<BOOL:${JOULEKIT_WERROR}>:-Werror>)
# These let loops be vectorised, and leave NaN and rounding as they are.
add_compile_options(-ftree-vectorize -fopenmp-simd -fno-math-errno -fno-trapping-math)
add_compile_definitions(_GNU_SOURCE)
if(JOULEKIT_SANITIZE)
  add_compile_options(-fsanitize=${JOULEKIT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${JOULEKIT_SANITIZE})
endif()
if(JOULEKIT_FUZZ)
  # Tracing every comparison of numbers would take more than half of the fuzzer's time.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth)
endif()

# A part adds to library_dependencies, command_dependencies, library_sources (generated ones) or
# missing_packages, or declares a plugin.
include(cmake/plugins.cmake)
file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
if(missing_packages)
  message(FATAL_ERROR "Libraries are missing. On Debian or Ubuntu:\n"
                      "  sudo apt-get install${missing_packages}")
endif()

add_subdirectory(src)
add_subdirectory(cli)
add_subdirectory(packaging)
if(NOT SKBUILD AND NOT JOULEKIT_STATIC)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(JOULEKIT_TESTS)
  add_subdirectory(tests)
endif()
if(JOULEKIT_TESTS OR JOULEKIT_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

install(DIRECTORY schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/joulekit)
install(FILES packaging/60-joulekit-rapl.rules DESTINATION ${CMAKE_INSTALL_DATADIR}/joulekit)
include(cmake/manuals.cmake)
install_manuals()
if(SKBUILD)
  include(cmake/wheel.cmake)
else()
  include(cmake/install.cmake)
endif()
