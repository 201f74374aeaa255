/* Tables of options, named as in Python, to the library's structs. */
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#include "bindings.h"

typedef enum option_type {
    FLAG,
    TEXT,
    TEXTS,
    PAIRS, /* {token = 5} is "token=5" */
    COUNT,
    TIME,
    POWER,
    NUMBER,
    METHOD
} option_type;

#define AT(member) offsetof(jk_lua_choice, member)

static const struct option {
    const char *name;
    option_type type;
    size_t offset;
} options[] = {
    {"sensors", TEXTS, AT(session.sensors)},
    {"period", TIME, AT(session.period_s)},
    {"counters", TEXTS, AT(session.counters)},
    {"no_settle", FLAG, AT(session.no_settle)},
    {"no_profiles", FLAG, AT(session.no_profiles)},
    {"output", TEXT, AT(session.output)},
    {"overwrite", FLAG, AT(session.overwrite)},
    {"as_root", FLAG, AT(session.as_root)},
    {"idle_power", POWER, AT(session.idle_w)},
    {"peak_power", POWER, AT(session.peak_w)},
    {"rig", TEXT, AT(session.rig)},
    {"frame_pin", TEXT, AT(session.frame_pin)},
    {"instrument_timeout", TIME, AT(session.instrument_timeout_s)},
    {"method", METHOD, AT(analysis.method)},
    {"each", FLAG, AT(analysis.each)},
    {"responses", TEXTS, AT(analysis.responses)},
    {"channels", TEXTS, AT(analysis.channels)},
    {"total", TEXT, AT(analysis.total)},
    {"profile", TEXT, AT(analysis.profile)},
    {"price_per_kwh", NUMBER, AT(analysis.price_per_kwh)},
    {"currency", TEXT, AT(analysis.currency)},
    {"carbon_g_per_kwh", NUMBER, AT(analysis.carbon_g_per_kwh)},
    {"pue", NUMBER, AT(analysis.pue)},
    {"repeats", COUNT, AT(run.repeats)},
    {"warmup", COUNT, AT(run.warmups)},
    {"baseline", TIME, AT(run.baseline_s)},
    {"work", PAIRS, AT(run.work)},
    {"work_from", PAIRS, AT(run.work_from)},
    {"kernels", FLAG, AT(run.kernels)},
    {"frames", FLAG, AT(run.frames)},
    {"fence", FLAG, AT(run.fence)},
    {"allow_failure", FLAG, AT(allow_failure)},
};

static const struct option *const options_end = options + sizeof options / sizeof *options;

double jk_lua_quantity(lua_State *lua, int index, const char *what, jk_quantity quantity)
{
    double value = lua_tonumber(lua, index);
    jk_error *error = NULL;
    if (lua_type(lua, index) == LUA_TSTRING)
        jk_lua_check(lua, jk_quantity_parse(lua_tostring(lua, index), quantity, &value, &error),
                     &error);
    else if (lua_type(lua, index) != LUA_TNUMBER)
        luaL_error(lua, "%s is a number, or text with a unit, and not %s", what,
                   luaL_typename(lua, index));
    if (!isfinite(value) || (value < 0 && quantity != JK_QUANTITY_TEMPERATURE))
        luaL_error(lua, "%s cannot be %f", what, value);
    return value;
}

/* Turns the value at the top into a string in place. 8 / 2 is 4.0 to Lua, and 4 to a command. */
static const char *make_text(lua_State *lua, const char *what)
{
    int whole = 0;
    lua_Integer integer = lua_tointegerx(lua, -1, &whole);
    if (whole && lua_type(lua, -1) == LUA_TNUMBER) {
        lua_pop(lua, 1);
        lua_pushinteger(lua, integer);
    }
    size_t length = 0;
    const char *text = lua_tolstring(lua, -1, &length);
    if (!text)
        luaL_error(lua, "%s takes text or numbers, and not %s", what, luaL_typename(lua, -1));
    else if (strlen(text) != length)
        luaL_error(lua, "%s cannot hold a zero byte", what);
    return text;
}

/* A nil among the values would otherwise cut the list short without a word. */
static lua_Integer count_values(lua_State *lua, int table)
{
    lua_Integer count = 0;
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1))
        count++;
    return count;
}

const char *const *jk_lua_texts(lua_State *lua, int index, const char *what)
{
    index = lua_absindex(lua, index);
    bool list = lua_istable(lua, index);
    lua_Integer count = list ? count_values(lua, index) : 1;
    const char **texts = lua_newuserdatauv(lua, (size_t)(count + 1) * sizeof *texts, 1);
    lua_newtable(lua);
    for (lua_Integer i = 0; i < count; i++) {
        if (list)
            lua_rawgeti(lua, index, i + 1);
        else
            lua_pushvalue(lua, index);
        texts[i] = make_text(lua, what);
        lua_rawseti(lua, -2, i + 1);
    }
    texts[count] = NULL;
    lua_setiuservalue(lua, -2, 1);
    return texts;
}

static void push_pairs(lua_State *lua, int table, const char *what)
{
    if (!lua_istable(lua, table))
        luaL_error(lua, "%s is a table with a key for each unit", what);
    lua_newtable(lua);
    int list = lua_gettop(lua);
    lua_Integer count = 0;
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING)
            luaL_error(lua, "%s is a table with a key for each unit", what);
        lua_pushfstring(lua, "%s=%s", lua_tostring(lua, -2), make_text(lua, what));
        lua_rawseti(lua, list, ++count);
    }
}

static jk_method read_method(lua_State *lua)
{
    static const char *const names[] = {"auto", "raw", "derivative", "fit"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(make_text(lua, "method"), names[i]) == 0)
            return (jk_method)i;
    return (jk_method)luaL_error(lua, "method is one of: auto, raw, derivative, fit");
}

/* Reads the value at the top, and leaves there what must be kept alive for it. */
static void read_option(lua_State *lua, const struct option *option, void *member)
{
    static const jk_quantity quantities[] = {
        [TIME] = JK_QUANTITY_TIME, [POWER] = JK_QUANTITY_POWER, [NUMBER] = JK_QUANTITY_COUNT};
    if (option->type == PAIRS)
        push_pairs(lua, lua_gettop(lua), option->name);
    if (option->type == FLAG) {
        if (!lua_isboolean(lua, -1))
            luaL_error(lua, "%s is true or false", option->name);
        *(bool *)member = lua_toboolean(lua, -1);
    } else if (option->type == TEXT) {
        *(const char **)member = make_text(lua, option->name);
    } else if (option->type == TEXTS || option->type == PAIRS) {
        *(const char *const **)member = jk_lua_texts(lua, -1, option->name);
    } else if (option->type == METHOD) {
        *(jk_method *)member = read_method(lua);
    } else if (option->type == COUNT) {
        int whole = 0;
        lua_Integer count = lua_tointegerx(lua, -1, &whole);
        if (!whole || count < 0 || count > INT_MAX)
            luaL_error(lua, "%s is a whole number, 0 or more", option->name);
        *(unsigned *)member = (unsigned)count;
    } else {
        *(double *)member = jk_lua_quantity(lua, -1, option->name, quantities[option->type]);
    }
}

void jk_lua_read_options(lua_State *lua, int index, jk_lua_choice *choice)
{
    index = lua_absindex(lua, index);
    int top = lua_gettop(lua);
    *choice = (jk_lua_choice){.session = {sizeof choice->session, .period_s = NAN},
                              .analysis.size = sizeof choice->analysis,
                              .run = {sizeof choice->run, .stop = jk_lua_state_of(lua)->stop}};
    for (const struct option *option = options; option < options_end; option++) {
        if (lua_getfield(lua, index, option->name) != LUA_TNIL) {
            read_option(lua, option, (char *)choice + option->offset);
            lua_rawsetp(lua, index, option);
        }
        lua_settop(lua, top);
    }
    choice->session.free_run = choice->session.period_s == 0;
    choice->session.period_s = isnan(choice->session.period_s) ? 0 : choice->session.period_s;
    choice->session.analysis = choice->run.analysis = &choice->analysis;
}

void jk_lua_check_keys(lua_State *lua, int index, const char *known)
{
    if (lua_isnoneornil(lua, index))
        return;
    luaL_checktype(lua, index, LUA_TTABLE);
    const char *padded = lua_pushfstring(lua, " %s ", known);
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 3)) {
        const char *key = luaL_tolstring(lua, -2, NULL);
        if (!strstr(padded, lua_pushfstring(lua, " %s ", key)) || strchr(key, ' '))
            luaL_error(lua, "there is no option '%s'; there are %s", key, known);
    }
    lua_pop(lua, 1);
}

void jk_lua_refuse_run_options(lua_State *lua, int index)
{
    for (const struct option *option = options; lua_istable(lua, index) && option < options_end;
         option++) {
        if (lua_getfield(lua, index, option->name) != LUA_TNIL && option->offset >= AT(run))
            luaL_error(lua, "%s is an option of run() alone", option->name);
        lua_pop(lua, 1);
    }
}

/* Lists are copied too, so that a script may change its own afterwards. */
// NOLINTNEXTLINE(misc-no-recursion): one level
static void copy_into(lua_State *lua, int from, int to, bool deep)
{
    for (lua_pushnil(lua); lua_next(lua, from); lua_pop(lua, 1)) {
        if (lua_islightuserdata(lua, -2))
            continue;
        int value = lua_gettop(lua);
        lua_pushvalue(lua, value - 1);
        if (deep && lua_istable(lua, value)) {
            lua_newtable(lua);
            copy_into(lua, value, lua_gettop(lua), false);
        } else {
            lua_pushvalue(lua, value);
        }
        lua_rawset(lua, to);
    }
}

void jk_lua_options(lua_State *lua, int index, jk_lua_choice *choice)
{
    char known[512] = "";
    for (const struct option *option = options; option < options_end; option++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *known ? " " : "",
                 option->name);
    bool given = index && !lua_isnoneornil(lua, index);
    if (given)
        jk_lua_check_keys(lua, index, known);
    lua_newtable(lua);
    int merged = lua_gettop(lua);
    jk_lua_push_state(lua);
    lua_getiuservalue(lua, -1, JK_LUA_DEFAULTS);
    copy_into(lua, lua_gettop(lua), merged, false);
    lua_settop(lua, merged);
    if (given)
        copy_into(lua, index, merged, true);
    jk_lua_read_options(lua, merged, choice);
}

static bool same_texts(const char *const *a, const char *const *b)
{
    for (; a && b && *a && *b && strcmp(*a, *b) == 0; a++)
        b++;
    return !(a && *a) && !(b && *b);
}

/* Which devices can be set depends on the sensors. */
static int configure(lua_State *lua)
{
    jk_lua_choice before;
    jk_lua_choice after;
    jk_error *error = NULL;
    luaL_checktype(lua, 1, LUA_TTABLE);
    jk_lua_options(lua, 0, &before);
    jk_lua_options(lua, 1, &after);
    jk_lua_state *state = jk_lua_push_state(lua);
    if (!same_texts(before.session.sensors, after.session.sensors) && state->settings) {
        if (state->changed)
            luaL_error(lua, "the sensors cannot change while a setting is in force; call "
                            "restore() first, or give them to the one measurement");
        jk_lua_check(lua, jk_lua_close_settings(state, &error), &error);
    }
    lua_pushvalue(lua, -2);
    lua_setiuservalue(lua, -2, JK_LUA_DEFAULTS);
    return 0;
}

const luaL_Reg jk_lua_option_functions[] = {{"configure", configure}, {0}};
