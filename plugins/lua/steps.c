/* What a script does between measurements. */
#include <joulekit/trigger.h>

#include "bindings.h"

static int execute(lua_State *lua)
{
    luaL_argexpected(lua, lua_istable(lua, 1), 1, "a list such as {\"nvpmodel\", \"-m\", 0}");
    jk_lua_check_keys(lua, 2, "as_root allow_failure");
    jk_lua_check_stop(lua);
    jk_lua_state *state = jk_lua_state_of(lua);
    jk_lua_choice choice;
    jk_lua_options(lua, 2, &choice);
    const jk_execute_options options = {
        sizeof options, jk_lua_texts(lua, 1, "a command"),
        state->session_count ? state->sessions[state->session_count - 1] : NULL,
        choice.session.as_root, state->stop};
    jk_error *error = NULL;
    int exit_status = 0;
    fflush(NULL);
    jk_lua_check(lua, jk_execute(&options, &exit_status, &error), &error);
    jk_lua_check_stop(lua);
    if (exit_status != 0 && !choice.allow_failure)
        luaL_error(lua, "%s exited with %d", *options.command, exit_status);
    lua_pushinteger(lua, exit_status);
    return 1;
}

static int wait_for(lua_State *lua)
{
    jk_sleep(jk_lua_quantity(lua, 1, "the time", JK_QUANTITY_TIME), jk_lua_state_of(lua)->stop);
    jk_lua_check_stop(lua);
    return 0;
}

static int temperature(lua_State *lua)
{
    jk_lua_choice choice;
    jk_lua_options(lua, 0, &choice);
    jk_error *error = NULL;
    double hottest_c = 0;
    jk_lua_check(lua, jk_sensors_temperature(&choice.session, &hottest_c, &error), &error);
    lua_pushnumber(lua, hottest_c);
    return 1;
}

static int cool(lua_State *lua)
{
    const jk_cool_options options = {
        sizeof options, jk_lua_quantity(lua, 1, "the temperature", JK_QUANTITY_TEMPERATURE),
        lua_isnoneornil(lua, 2) ? 0 : jk_lua_quantity(lua, 2, "the time-out", JK_QUANTITY_TIME),
        jk_lua_state_of(lua)->stop};
    jk_lua_choice choice;
    jk_lua_options(lua, 0, &choice);
    jk_error *error = NULL;
    double hottest_c = 0;
    jk_lua_check(lua, jk_cool(&choice.session, &options, &hottest_c, &error), &error);
    jk_lua_check_stop(lua);
    lua_pushboolean(lua, hottest_c <= options.below_c);
    lua_pushnumber(lua, hottest_c);
    return 2;
}

static int trigger(lua_State *lua)
{
    const jk_trigger_options options = {sizeof options, luaL_checkstring(lua, 1),
                                        .stop = jk_lua_state_of(lua)->stop};
    jk_shots *shots = NULL;
    jk_error *error = NULL;
    jk_status status = jk_trigger_fire(&options, &shots, &error);
    jk_shots_free(shots);
    jk_lua_check(lua, status, &error);
    return 0;
}

const luaL_Reg jk_lua_step_functions[] = {{"execute", execute},         {"sleep", wait_for},
                                          {"temperature", temperature}, {"cool", cool},
                                          {"trigger", trigger},         {0}};
