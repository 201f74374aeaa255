/* Clocks, caps and fans. */
#include <math.h>

#include "bindings.h"

static const char *const kinds[] = {"clock", "cap", "fan", NULL};

static jk_settings *open_settings(lua_State *lua)
{
    jk_lua_state *state = jk_lua_state_of(lua);
    if (state->settings)
        return state->settings;
    jk_lua_choice choice;
    jk_error *error = NULL;
    jk_lua_options(lua, 0, &choice);
    jk_lua_check(lua, jk_settings_open(&choice.session, &state->settings, &error), &error);
    /* They may point at the sensors' names. */
    lua_setfield(lua, LUA_REGISTRYINDEX, "joulekit.settings");
    return state->settings;
}

jk_status jk_lua_close_settings(jk_lua_state *state, jk_error **error)
{
    jk_status status = state->settings ? jk_settings_restore(state->settings, error) : JK_OK;
    jk_settings_close(state->settings);
    state->settings = NULL;
    state->changed = false;
    state->warnings_given = 0;
    return status;
}

static void push_values(lua_State *lua, const double *values, size_t count)
{
    lua_newtable(lua);
    for (size_t i = 0; i < count; i++) {
        lua_pushnumber(lua, values[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
}

static void push_setting(lua_State *lua, const jk_settings *settings, const jk_setting *setting)
{
    const char *const texts[][2] = {{"device", setting->device},
                                    {"name", setting->name},
                                    {"group", setting->group},
                                    {"alias", setting->alias}};
    double now = jk_settings_read(settings, setting);
    lua_newtable(lua);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        lua_pushstring(lua, texts[i][1]);
        lua_setfield(lua, -2, texts[i][0]);
    }
    push_values(lua, setting->values, setting->value_count);
    lua_setfield(lua, -2, "values");
    lua_pushboolean(lua, setting->continuous);
    lua_setfield(lua, -2, "continuous");
    lua_pushboolean(lua, setting->simulated);
    lua_setfield(lua, -2, "simulated");
    if (!isnan(now)) {
        lua_pushnumber(lua, now);
        lua_setfield(lua, -2, "value");
    }
}

static int list_settings(lua_State *lua)
{
    const jk_settings *settings = open_settings(lua);
    lua_newtable(lua);
    for (size_t i = 0; jk_settings_get(settings, i); i++) {
        push_setting(lua, settings, jk_settings_get(settings, i));
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static const jk_setting_choice *resolve(lua_State *lua, jk_setting_kind kind, const char *target,
                                        const char *values)
{
    const jk_setting_choice *choice = NULL;
    jk_error *error = NULL;
    jk_settings *settings = open_settings(lua);
    const char *text = lua_pushfstring(lua, "%s=%s", target, values);
    jk_lua_check(lua, jk_settings_resolve(settings, kind, text, &choice, &error), &error);
    return choice;
}

static int offered(lua_State *lua)
{
    jk_setting_kind kind = (jk_setting_kind)luaL_checkoption(lua, 1, NULL, kinds);
    const char *target =
        kind == JK_SETTING_FAN ? luaL_optstring(lua, 2, "fan") : luaL_checkstring(lua, 2);
    const jk_setting_choice *choice = resolve(lua, kind, target, "all");
    push_values(lua, choice->values, choice->value_count);
    return 1;
}

/* A number is in Hz, in W, or from 0 to 1. It is spelt without a decimal mark, which the program's
 * locale might change. */
static const char *spell(lua_State *lua, int index, jk_setting_kind kind, char *out, size_t size)
{
    static const char *const units[] = {"Hz", "e-6W", "e-6%"};
    static const double scales[] = {1, 1e6, 1e8};
    if (lua_type(lua, index) == LUA_TSTRING)
        return lua_tostring(lua, index);
    snprintf(out, size, "%.0f%s", luaL_checknumber(lua, index) * scales[kind], units[kind]);
    return out;
}

static int set(lua_State *lua, jk_setting_kind kind, const char *target, int value)
{
    char spelt[400];
    jk_lua_state *state = jk_lua_state_of(lua);
    jk_lua_check_stop(lua);
    const jk_setting_choice *choice =
        resolve(lua, kind, target, spell(lua, value, kind, spelt, sizeof spelt));
    if (choice->value_count != 1)
        luaL_error(lua, "give one value; offered() lists them all, for a loop");
    jk_error *error = NULL;
    state->changed = true;
    jk_lua_check(lua, jk_settings_apply(state->settings, choice, 0, &error), &error);
    for (const char *warning = NULL;
         (warning = jk_settings_warning(state->settings, state->warnings_given));
         state->warnings_given++)
        lua_warning(lua, warning, 0);
    lua_pushnumber(lua, choice->values[0]);
    return 1;
}

static int set_clock(lua_State *lua)
{
    return set(lua, JK_SETTING_CLOCK, luaL_checkstring(lua, 1), 2);
}

static int set_cap(lua_State *lua)
{
    return set(lua, JK_SETTING_CAP, luaL_checkstring(lua, 1), 2);
}

static int set_fan(lua_State *lua)
{
    bool named = lua_gettop(lua) > 1;
    return set(lua, JK_SETTING_FAN, named ? luaL_checkstring(lua, 1) : "fan", named ? 2 : 1);
}

static int restore(lua_State *lua)
{
    jk_error *error = NULL;
    jk_lua_check(lua, jk_lua_close_settings(jk_lua_state_of(lua), &error), &error);
    return 0;
}

const luaL_Reg jk_lua_setting_functions[] = {{"settings", list_settings},
                                             {"offered", offered},
                                             {"clock", set_clock},
                                             {"cap", set_cap},
                                             {"fan", set_fan},
                                             {"restore", restore},
                                             {0}};
