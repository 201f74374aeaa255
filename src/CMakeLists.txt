function(add_public_library name export_name)
  if(JOULEKIT_STATIC)
    add_library(${name} STATIC ${ARGN})
  else()
    add_library(${name} SHARED ${ARGN})
  endif()
  add_library(joulekit::${export_name} ALIAS ${name})
  target_include_directories(${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/lib${name}.map)
  target_link_options(${name} PRIVATE LINKER:--version-script=${script} LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES
    SOVERSION 0 EXPORT_NAME ${export_name} LINK_DEPENDS ${script} INSTALL_RPATH "$ORIGIN")
  # A wheel cannot hold links, so there the file has the name that the loader asks for.
  if(NOT SKBUILD)
    set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION})
  endif()
endfunction()

add_public_library(joulekit-marks marks marks/writer.c marks/follow.c)
# Other threads may be inside it at any time, so it is never unloaded.
target_link_options(joulekit-marks PRIVATE LINKER:-z,nodelete)

# Tests and benchmarks link these objects, to reach what the library hides.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/src/marks/[^/]*$")
add_library(joulekit-objects OBJECT ${sources} ${library_sources})
target_include_directories(joulekit-objects PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(joulekit-objects PRIVATE JK_VERSION_TEXT="${PROJECT_VERSION}")
set(dependencies deps::z deps::jansson deps::csv deps::pcre2-8 deps::yajl deps::zstd
                 ${library_dependencies} Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_libraries(joulekit-objects PUBLIC joulekit-marks ${dependencies})

add_public_library(joulekit joulekit $<TARGET_OBJECTS:joulekit-objects>)
target_link_libraries(joulekit PUBLIC joulekit-marks PRIVATE ${dependencies})
