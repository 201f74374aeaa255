/* Measuring a command, a function, or all between a start and a stop; and marks. */
#include <string.h>

#include "bindings.h"

static jk_status write_channels(const void *trace, jk_report_format format, FILE *stream,
                                jk_error **error)
{
    return jk_trace_write_channels(trace, format, stream, error);
}

static int list_sensors(lua_State *lua)
{
    jk_lua_choice choice;
    jk_lua_options(lua, 1, &choice);
    void **held = jk_lua_hold(lua, jk_lua_release_trace);
    jk_trace *trace = NULL;
    jk_error *error = NULL;
    jk_lua_check(lua, jk_sensors_list(&choice.session, &trace, &error), &error);
    *held = trace;
    jk_lua_push_document(lua, write_channels, trace);
    return 1;
}

static int run(lua_State *lua)
{
    luaL_argexpected(lua, lua_istable(lua, 1), 1, "a list such as {\"./app\", 4}");
    jk_lua_check_stop(lua);
    jk_lua_choice choice;
    jk_lua_options(lua, 2, &choice);
    int options = lua_gettop(lua);
    choice.run.command = jk_lua_texts(lua, 1, "a command");
    choice.run.adopt_orphans = jk_lua_state_of(lua)->adopt_orphans;
    void **held = jk_lua_hold(lua, jk_lua_release_trace);
    jk_trace *trace = NULL;
    jk_error *error = NULL;
    int exit_status = 0;
    fflush(NULL); /* what the script has printed comes before what the command prints */
    jk_status status = jk_run(&choice.session, &choice.run, &trace, &exit_status, &error);
    *held = trace;
    jk_lua_check(lua, status, &error);
    jk_lua_check_stop(lua);
    if (exit_status != 0 && !choice.allow_failure)
        luaL_error(lua, "%s exited with %d; allow_failure = true gives its result all the same",
                   *choice.run.command, exit_status);
    jk_lua_push_result(lua, options, &choice);
    return 1;
}

/* The state owns the sessions, so that it can end them before it puts the settings back. The
 * handle's user value is its table of options. */
typedef struct handle {
    jk_session *session;
    unsigned era; /* the state's, when it began */
} handle;

/* NULL if it has ended already. */
static jk_session *take_session(lua_State *lua, int index)
{
    handle *own = luaL_checkudata(lua, index, "joulekit.session");
    jk_lua_state *state = jk_lua_state_of(lua);
    jk_session *session = own->era == state->era ? own->session : NULL;
    size_t kept = 0;
    for (size_t i = 0; i < state->session_count; i++)
        if (state->sessions[i] != session)
            state->sessions[kept++] = state->sessions[i];
    state->session_count = kept;
    own->session = NULL;
    return session;
}

static int close_session(lua_State *lua)
{
    jk_session_close(take_session(lua, 1));
    return 0;
}

static int stop_at(lua_State *lua, int index)
{
    luaL_checkudata(lua, index, "joulekit.session");
    lua_getiuservalue(lua, index, 1);
    int options = lua_gettop(lua);
    void **held = jk_lua_hold(lua, jk_lua_release_trace);
    jk_session *session = take_session(lua, index);
    if (!session)
        luaL_error(lua, "the session has been stopped already");
    jk_trace *trace = NULL;
    jk_error *error = NULL;
    jk_status status = jk_session_stop(session, &trace, &error);
    jk_session_close(session);
    *held = trace;
    jk_lua_check(lua, status, &error);
    jk_lua_check_stop(lua);
    jk_lua_choice choice;
    jk_lua_read_options(lua, options, &choice);
    jk_lua_push_result(lua, options, &choice);
    return 1;
}

static int stop_session(lua_State *lua)
{
    return stop_at(lua, 1);
}

static void push_session(lua_State *lua, int given)
{
    static const luaL_Reg methods[] = {
        {"stop", stop_session}, {"__gc", close_session}, {"__close", close_session}, {0}};
    jk_lua_state *state = jk_lua_state_of(lua);
    jk_lua_choice choice;
    jk_lua_check_stop(lua);
    jk_lua_refuse_run_options(lua, given);
    jk_lua_options(lua, given, &choice);
    handle *own = lua_newuserdatauv(lua, sizeof *own, 1);
    *own = (handle){NULL, state->era};
    if (luaL_newmetatable(lua, "joulekit.session")) {
        luaL_setfuncs(lua, methods, 0);
        lua_pushvalue(lua, -1);
        lua_setfield(lua, -2, "__index");
    }
    lua_setmetatable(lua, -2);
    lua_insert(lua, -2);
    lua_setiuservalue(lua, -2, 1);
    if (state->session_count == JK_LUA_MOST_SESSIONS)
        luaL_error(lua, "too many sessions are running; stop some");
    jk_error *error = NULL;
    jk_lua_check(lua, jk_session_open(&choice.session, &own->session, &error), &error);
    state->sessions[state->session_count++] = own->session;
}

static int start(lua_State *lua)
{
    push_session(lua, 1);
    return 1;
}

static int measure(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    lua_settop(lua, 2);
    push_session(lua, 2);
    lua_toclose(lua, 3);
    lua_pushvalue(lua, 1);
    lua_call(lua, 0, 0);
    return stop_at(lua, 3);
}

static jk_region *check_region(lua_State *lua)
{
    return luaL_checkudata(lua, 1, "joulekit.region");
}

static int end_region(lua_State *lua)
{
    jk_region *region = check_region(lua);
    jk_end(*region);
    *region = JK_NO_REGION;
    return 0;
}

static int add_region_work(lua_State *lua)
{
    jk_region region = *check_region(lua);
    const char *unit = luaL_checkstring(lua, 2);
    double amount = luaL_checknumber(lua, 3);
    if (region != JK_NO_REGION)
        jk_work(region, unit, amount);
    return 0;
}

/* With a function, the region lasts for its call, and its values are returned. */
static int begin_region(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        {"finish", end_region}, {"work", add_region_work}, {"__close", end_region}, {0}};
    const char *name = luaL_checkstring(lua, 1);
    lua_settop(lua, 2);
    if (!lua_isnil(lua, 2))
        luaL_checktype(lua, 2, LUA_TFUNCTION);
    jk_region *region = lua_newuserdatauv(lua, sizeof *region, 0);
    if (luaL_newmetatable(lua, "joulekit.region")) {
        luaL_setfuncs(lua, methods, 0);
        lua_pushvalue(lua, -1);
        lua_setfield(lua, -2, "__index");
    }
    lua_setmetatable(lua, -2);
    *region = jk_begin(name);
    if (lua_isnil(lua, 2))
        return 1;
    lua_toclose(lua, 3);
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, 3);
    lua_call(lua, 1, LUA_MULTRET);
    return lua_gettop(lua) - 3;
}

static int add_work(lua_State *lua)
{
    const char *unit = luaL_checkstring(lua, 1);
    jk_work(JK_NO_REGION, unit, luaL_checknumber(lua, 2));
    return 0;
}

static int mark_frame(lua_State *lua)
{
    jk_frame(luaL_optstring(lua, 1, "frame"));
    return 0;
}

const luaL_Reg jk_lua_measuring_functions[] = {
    {"sensors", list_sensors}, {"run", run},       {"start", start},      {"measure", measure},
    {"region", begin_region},  {"work", add_work}, {"frame", mark_frame}, {0}};
