# What `run --kernels` and `run --frames` load into the measured program. They need only libc and the
# marks library.
if(JOULEKIT_STATIC)
  message(STATUS "Left out: --kernels and --frames, whose plugins a static build cannot load.")
  return()
endif()

foreach(name kernels frames)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugins/${name}/*.c)
  add_library(plugin-${name} MODULE ${sources})
  target_include_directories(plugin-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(plugin-${name} PRIVATE joulekit-marks Threads::Threads ${CMAKE_DL_LIBS})
  # Their threads and hooks outlive whoever loaded them.
  target_link_options(plugin-${name} PRIVATE LINKER:-z,nodelete)
  set_target_properties(plugin-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/joulekit INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS plugin-${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/joulekit)
endforeach()
target_sources(plugin-kernels PRIVATE ${PROJECT_SOURCE_DIR}/src/base/map.c)
# Its dlsym has to end in a jump, whatever the build type.
target_compile_options(plugin-frames PRIVATE -O2 -foptimize-sibling-calls -fno-sanitize=all)

find_path(CUPTI_INCLUDE_DIR cupti.h PATHS /usr/local/cuda/include /usr/local/cuda/extras/CUPTI/include)
find_path(CUDA_INCLUDE_DIR cuda.h PATHS /usr/local/cuda/include)
if(CUPTI_INCLUDE_DIR AND CUDA_INCLUDE_DIR)
  set(cupti_headers ${CUPTI_INCLUDE_DIR} ${CUDA_INCLUDE_DIR})
  target_include_directories(plugin-kernels SYSTEM PRIVATE ${cupti_headers})
  target_compile_definitions(plugin-kernels PRIVATE JK_HAVE_CUPTI)
endif()

# PM sampling takes too many of CUPTI's structs to be declared by hand.
if(cupti_headers AND EXISTS ${CUPTI_INCLUDE_DIR}/cupti_pmsampling.h)
  # One of its C headers includes C++'s <string>, and uses nothing of it.
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/cupti-in-c/string CONTENT "")
  list(APPEND cupti_headers ${PROJECT_BINARY_DIR}/cupti-in-c)
  add_plugin(sampling HEADER dlfcn.h PACKAGE libc6-dev)
  target_sources(plugin-sampling PRIVATE ${PROJECT_SOURCE_DIR}/plugins/kernels/open_cupti.c)
  target_include_directories(plugin-sampling SYSTEM PRIVATE ${cupti_headers})
  target_link_libraries(plugin-sampling PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
else()
  message(STATUS "Left out: cupti: counters. The CUDA toolkit 12.6 or later brings them.")
endif()

# A stand-in for CUPTI that is written against its real headers, and a program that drives it.
if(JOULEKIT_TESTS AND TARGET plugin-sampling)
  set(folder ${PROJECT_BINARY_DIR}/tests)
  add_library(cupti SHARED ${PROJECT_SOURCE_DIR}/tests/programs/stub_cupti.c
                           ${PROJECT_SOURCE_DIR}/tests/programs/stub_sampling.c)
  target_include_directories(cupti SYSTEM PRIVATE ${cupti_headers})
  target_link_libraries(cupti PRIVATE Threads::Threads)
  set_target_properties(cupti PROPERTIES C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${folder}/cupti)
  add_executable(cuda_program ${PROJECT_SOURCE_DIR}/tests/programs/cuda_program.c)
  target_link_libraries(cuda_program PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(cuda_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
endif()
