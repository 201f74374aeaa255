/* The module, what it keeps for a Lua state, and how it ends. */
#include <string.h>

#include "bindings.h"

static const char state_key[] = "joulekit.state";

jk_lua_state *jk_lua_push_state(lua_State *lua)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, state_key);
    return lua_touserdata(lua, -1);
}

jk_lua_state *jk_lua_state_of(lua_State *lua)
{
    jk_lua_state *state = jk_lua_push_state(lua);
    lua_pop(lua, 1);
    return state;
}

void jk_lua_check(lua_State *lua, jk_status status, jk_error **error)
{
    if (status == JK_OK)
        return;
    char text[4096];
    const char *remedy = jk_error_remedy(*error);
    snprintf(text, sizeof text, "%s%s%s", jk_error_message(*error), *remedy ? "\n  " : "", remedy);
    jk_error_free(*error);
    *error = NULL;
    jk_lua_check_stop(lua);
    luaL_error(lua, "%s", text);
}

void jk_lua_check_stop(lua_State *lua)
{
    if (jk_stop_requested(jk_lua_state_of(lua)->stop))
        luaL_error(lua, "interrupted");
}

typedef struct holder {
    void *held;
    jk_lua_release release;
} holder;

void jk_lua_let_go(lua_State *lua, int index)
{
    holder *own = luaL_checkudata(lua, index, "joulekit.holder");
    if (own->held)
        own->release(own->held);
    own->held = NULL;
}

static int release_holder(lua_State *lua)
{
    jk_lua_let_go(lua, 1);
    return 0;
}

void **jk_lua_hold(lua_State *lua, jk_lua_release release)
{
    holder *own = lua_newuserdatauv(lua, sizeof *own, 0);
    *own = (holder){NULL, release};
    if (luaL_newmetatable(lua, "joulekit.holder"))
        luaL_setfuncs(lua, (luaL_Reg[]){{"__gc", release_holder}, {"__close", release_holder}, {0}},
                      0);
    lua_setmetatable(lua, -2);
    return &own->held;
}

static jk_status finish(jk_lua_state *state, jk_error **error)
{
    for (; state->session_count; state->session_count--)
        jk_session_close(state->sessions[state->session_count - 1]);
    state->era++;
    return jk_lua_close_settings(state, error);
}

static int collect_state(lua_State *lua)
{
    jk_error *error = NULL;
    if (finish(lua_touserdata(lua, 1), &error) != JK_OK)
        lua_warning(lua, jk_error_message(error), 0);
    jk_error_free(error);
    return 0;
}

jk_status jk_lua_finish(lua_State *lua, jk_error **error)
{
    jk_lua_state *state = jk_lua_state_of(lua);
    return state ? finish(state, error) : JK_OK;
}

void jk_lua_set_stop(lua_State *lua, jk_stop *stop)
{
    jk_lua_state *state = jk_lua_state_of(lua);
    if (state)
        state->stop = stop;
}

void jk_lua_adopt_orphans(lua_State *lua, bool adopt)
{
    jk_lua_state *state = jk_lua_state_of(lua);
    if (state)
        state->adopt_orphans = adopt;
}

static void make_state(lua_State *lua)
{
    memset(lua_newuserdatauv(lua, sizeof(jk_lua_state), 1), 0, sizeof(jk_lua_state));
    lua_newtable(lua);
    lua_setiuservalue(lua, -2, JK_LUA_DEFAULTS);
    lua_newtable(lua);
    lua_pushcfunction(lua, collect_state);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, -2);
    lua_setfield(lua, LUA_REGISTRYINDEX, state_key);
}

int luaopen_joulekit(lua_State *lua)
{
    const luaL_Reg *const parts[] = {jk_lua_option_functions, jk_lua_measuring_functions,
                                     jk_lua_step_functions,   jk_lua_setting_functions,
                                     jk_lua_result_functions, NULL};
    luaL_checkversion(lua);
    if (!jk_lua_state_of(lua))
        make_state(lua);
    lua_newtable(lua);
    for (size_t i = 0; parts[i]; i++)
        luaL_setfuncs(lua, parts[i], 0);
    lua_pushstring(lua, jk_version());
    lua_setfield(lua, -2, "version");
    return 1;
}
