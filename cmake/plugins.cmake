# add_plugin(NAME HEADER header PACKAGE package LIBRARIES library...) builds plugins/NAME/ into
# lib/joulekit/NAME.so, for src/base/plugin.h. Without its libraries it is left out, with a word.
function(add_plugin name)
  cmake_parse_arguments(plugin "" "HEADER;PACKAGE" "LIBRARIES" ${ARGN})
  find_path(${name}_INCLUDE_DIR ${plugin_HEADER})
  set(found ${${name}_INCLUDE_DIR})
  foreach(library ${plugin_LIBRARIES})
    find_library(${library}_LIBRARY ${library})
    list(APPEND found ${${library}_LIBRARY})
  endforeach()
  if(found MATCHES NOTFOUND)
    message(STATUS "Left out: the ${name} plugin. ${plugin_PACKAGE} brings it.")
    return()
  endif()
  list(POP_FRONT found headers)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugins/${name}/*.c)
  add_library(plugin-${name} MODULE ${sources})
  target_include_directories(plugin-${name} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${headers})
  target_link_libraries(plugin-${name} PRIVATE ${found})
  set_target_properties(plugin-${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/joulekit)
  install(TARGETS plugin-${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/joulekit)
endfunction()
