/* The Lua bindings of `joulekit script`, for a program's own Lua 5.4 state:
 *
 *     luaL_requiref(lua, "joulekit", luaopen_joulekit, 1);
 *
 * They are in libjoulekit-lua (`pkg-config --libs joulekit-lua`), which links no Lua and so uses
 * the program's. docs/lua.md describes them. */
#ifndef JOULEKIT_SCRIPT_H
#define JOULEKIT_SCRIPT_H

#include <joulekit/jobs.h>

/* Marks what is in that library, and not in libjoulekit. */
#define JK_LUA_API JK_API

struct lua_State;

/* Pushes the module's table. Closing the state puts back what scripts have set. */
JK_LUA_API int luaopen_joulekit(struct lua_State *lua);

/* Ends the sessions that still run and puts the settings back, for a state that lives on after a
 * script, and to hear of a failure. The module can be used again afterwards. */
JK_LUA_API JK_MUST_CHECK jk_status jk_lua_finish(struct lua_State *lua, jk_error **error);

/* Once `stop` is requested, the module's functions end early with the error "interrupted". This
 * and the next are for after luaopen_joulekit. */
JK_LUA_API void jk_lua_set_stop(struct lua_State *lua, jk_stop *stop);

/* As `adopt_orphans` in jk_run_options. It is off at first. */
JK_LUA_API void jk_lua_adopt_orphans(struct lua_State *lua, bool adopt);

#endif
