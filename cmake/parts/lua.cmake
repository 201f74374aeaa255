# libjoulekit links no Lua, so that it cannot clash with a program's own. The bindings are an archive
# that takes Lua's functions from whatever it is linked into: the command, a program, or a module.
find_path(lua_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4 lua-5.4 lua54)
find_library(lua_LIBRARY NAMES lua5.4 lua-5.4 lua54 lua)
if(lua_INCLUDE_DIR)
  file(STRINGS ${lua_INCLUDE_DIR}/lua.h lua_is_5_4 REGEX "define LUA_VERSION_NUM[ \t]+504")
endif()
if(NOT lua_is_5_4 OR NOT lua_LIBRARY OR missing_packages)
  message(STATUS "Left out: `joulekit script` and the Lua bindings. liblua5.4-dev brings them.")
  unset(lua_INCLUDE_DIR CACHE)
  unset(lua_LIBRARY CACHE)
  return()
endif()

# Debian keeps one of Lua's headers in the architecture's own folder.
find_path(lua_ARCH_INCLUDE_DIR lua5.4-deb-multiarch.h)
set(lua_headers ${lua_INCLUDE_DIR} $<$<BOOL:${lua_ARCH_INCLUDE_DIR}>:${lua_ARCH_INCLUDE_DIR}>)

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plugins/lua/*.c)
add_library(joulekit-lua STATIC ${sources})
add_library(joulekit::lua ALIAS joulekit-lua)
set_target_properties(joulekit-lua PROPERTIES
  EXPORT_NAME lua ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(joulekit-lua SYSTEM PRIVATE ${lua_headers})
target_link_libraries(joulekit-lua
  PUBLIC joulekit $<BUILD_INTERFACE:deps::jansson> INTERFACE $<INSTALL_INTERFACE:jansson>)

add_library(deps::lua INTERFACE IMPORTED)
target_include_directories(deps::lua INTERFACE ${lua_headers})
target_compile_definitions(deps::lua INTERFACE JK_HAVE_LUA)
target_link_libraries(deps::lua INTERFACE ${lua_LIBRARY} m ${CMAKE_DL_LIBS})
list(APPEND command_dependencies joulekit-lua deps::lua)
if(JOULEKIT_STATIC OR SKBUILD)
  return()
endif()

# For `require "joulekit"` in any Lua 5.4.
add_library(lua-module MODULE ${sources})
target_include_directories(lua-module SYSTEM PRIVATE ${lua_headers})
target_link_libraries(lua-module PRIVATE joulekit deps::jansson)
set_target_properties(lua-module PROPERTIES
  PREFIX "" OUTPUT_NAME joulekit LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lua/5.4
  INSTALL_RPATH "$ORIGIN/../..")
install(TARGETS lua-module LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/lua/5.4)
install(TARGETS joulekit-lua EXPORT joulekit-targets ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/joulekit-lua.pc.in joulekit-lua.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/joulekit-lua.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
