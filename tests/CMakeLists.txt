set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# pytest runs these too, so that there is one command and one count.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(unit-${name} ${source})
  target_link_libraries(unit-${name} PRIVATE joulekit-objects deps::cmocka)
endforeach()

foreach(program marker host week)
  add_executable(${program} programs/${program}.c)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${program} PRIVATE Threads::Threads)
endforeach()
target_link_libraries(marker PRIVATE joulekit::marks)
target_link_libraries(host PRIVATE joulekit::joulekit)
target_link_libraries(week PRIVATE joulekit::joulekit ${CMAKE_DL_LIBS})

# Stand-ins for the system. Shells and Python load them too, so they have no sanitizer.
add_library(nvidia-ml SHARED programs/stub_nvml.c programs/stub_gpm.c)
add_library(cuda SHARED programs/stub_cuda.c)
add_library(faults SHARED programs/faults.c)
add_library(pins SHARED programs/pins.c)
set_target_properties(cuda PROPERTIES
  SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cuda)
set_target_properties(nvidia-ml PROPERTIES
  SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nvml)
foreach(library nvidia-ml cuda faults pins)
  set_target_properties(${library} PROPERTIES C_VISIBILITY_PRESET default)
  target_compile_options(${library} PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
  target_link_options(${library} PRIVATE -fno-sanitize=all)
endforeach()
