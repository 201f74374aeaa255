#include "cli.h"

#ifdef JK_HAVE_LUA

#include <joulekit/script.h>
#include <lauxlib.h>
#include <lualib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct arguments {
    sensor_choice sensors;
    char **words; /* the file and its arguments, then NULL */
    jk_stop *stop;
} arguments;

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    (void)text;
    if (key == ARGP_KEY_ARG) { /* the script's own options are not ours */
        given->words = &state->argv[state->next - 1];
        state->next = state->argc;
    } else if (key == ARGP_KEY_NO_ARGS) {
        argp_error(state, "name a script, as in: joulekit script experiment.lua");
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static void show_warning(void *within, const char *text, int continued)
{
    if (!*(bool *)within && !continued && *text == '@') /* a control message, such as "@on" */
        return;
    fprintf(stderr, "%s%s%s", *(bool *)within ? "" : "joulekit: warning: ", text,
            continued ? "" : "\n");
    *(bool *)within = continued;
}

/* After a signal it comes at every instruction, so that no pcall can outlast it. */
static void watch_signals(lua_State *lua, lua_Debug *where)
{
    (void)where;
    if (!stopping_signal())
        return;
    lua_sethook(lua, watch_signals, LUA_MASKCOUNT, 1);
    lua_pushliteral(lua, "interrupted");
    lua_error(lua);
}

/* error("why", 0) and error({}) carry no place, so they get that of the innermost Lua function. */
static int locate_error(lua_State *lua)
{
    const char *message = luaL_tolstring(lua, 1, NULL);
    const char *innermost = NULL;
    lua_Debug frame;
    for (int level = 1; level < 64 && lua_getstack(lua, level, &frame); level++) {
        if (!lua_getinfo(lua, "Sl", &frame) || frame.currentline <= 0)
            continue;
        size_t length = strlen(frame.short_src);
        if (strncmp(message, frame.short_src, length) == 0 && message[length] == ':') {
            innermost = "";
            break;
        }
        if (!innermost)
            innermost = lua_pushfstring(lua, "%s:%d: ", frame.short_src, frame.currentline);
    }
    message = lua_pushfstring(lua, "%s%s", innermost ? innermost : "", message);
    if (!stopping_signal())
        luaL_traceback(lua, lua, message, 1);
    return 1;
}

static bool finish(lua_State *lua)
{
    jk_error *error = NULL;
    return jk_lua_finish(lua, &error) == JK_OK || !fail(error, EXIT_FAILED);
}

/* In place of os.exit, which is its upvalue. */
static int finish_and_exit(lua_State *lua)
{
    lua_settop(lua, 1);
    if (!finish(lua))
        lua_pushinteger(lua, EXIT_FAILED);
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, -2);
    lua_call(lua, 1, 0);
    return 0;
}

static void set_number(lua_State *lua, const char *key, double value)
{
    if (value <= 0)
        return;
    lua_pushnumber(lua, value);
    lua_setfield(lua, -2, key);
}

/* `require` looks beside the script. Root takes no module from the current folder, nor from one
 * that all can write, where another user may have put it. */
static void set_module_paths(lua_State *lua, const char *script)
{
    static const char code[] =
        "local is_root, folder = ...\n"
        "for _, key in ipairs(is_root and {'path', 'cpath'} or {}) do\n"
        "  package[key] = (';' .. package[key]):gsub(';[^/;][^;]*', ''):sub(2)\n"
        "end\n"
        "if folder then package.path = folder .. '?.lua;' .. package.path end\n";
    const char *slash = strrchr(script, '/');
    bool is_root = geteuid() == 0;
    if (luaL_loadstring(lua, code) != LUA_OK)
        lua_error(lua);
    lua_pushboolean(lua, is_root);
    const char *folder = slash ? lua_pushlstring(lua, script, (size_t)(slash - script + 1))
                               : lua_pushliteral(lua, "./");
    struct stat found;
    bool usable = !strpbrk(folder, ";?") && stat(folder, &found) == 0 &&
                  !(is_root && found.st_mode & S_IWOTH);
    if (!usable)
        lua_pop(lua, 1);
    lua_call(lua, usable ? 2 : 1, 0);
}

static void open_libraries(lua_State *lua, const arguments *given)
{
    luaL_openlibs(lua);
    set_module_paths(lua, *given->words);
    lua_getglobal(lua, "os");
    lua_getfield(lua, -1, "exit");
    lua_pushcclosure(lua, finish_and_exit, 1);
    lua_setfield(lua, -2, "exit");
    luaL_requiref(lua, "joulekit", luaopen_joulekit, 1);
    jk_lua_set_stop(lua, given->stop);
    jk_lua_adopt_orphans(lua, true);
    lua_getfield(lua, -1, "configure");
    lua_newtable(lua);
    lua_newtable(lua);
    for (size_t i = 0; i < given->sensors.sensors.count; i++) {
        lua_pushstring(lua, given->sensors.sensors.items[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_setfield(lua, -2, "sensors");
    set_number(lua, "idle_power", given->sensors.options.idle_w);
    set_number(lua, "peak_power", given->sensors.options.peak_w);
    set_number(lua, "instrument_timeout", given->sensors.options.instrument_timeout_s);
    lua_call(lua, 1, 0);
}

/* Returns the message of an error in the script, or nothing. */
static int run_script(lua_State *lua)
{
    const arguments *given = lua_touserdata(lua, 1);
    open_libraries(lua, given);
    lua_pushcfunction(lua, locate_error);
    int handler = lua_gettop(lua);
    if (luaL_loadfilex(lua, strcmp(*given->words, "-") ? *given->words : NULL, "t") != LUA_OK)
        return 1;
    lua_newtable(lua);
    int count = 0;
    for (; given->words[count]; count++) {
        lua_pushstring(lua, given->words[count]);
        lua_rawseti(lua, -2, count);
    }
    lua_setglobal(lua, "arg");
    luaL_checkstack(lua, count, "too many arguments");
    for (int i = 1; i < count; i++)
        lua_pushstring(lua, given->words[i]);
    lua_sethook(lua, watch_signals, LUA_MASKCOUNT, 10000);
    return lua_pcall(lua, count - 1, 0, handler) != LUA_OK;
}

int command_script(int argc, char **argv)
{
    arguments given = {0};
    const command_syntax syntax = {
        "FILE.lua [ARGUMENT...]",
        "Run an experiment that is written in Lua 5.4, with the module `joulekit` loaded. Settings "
        "are put back afterwards, however it ends.",
        NULL,
        .parse = parse,
        .groups =
            (const option_group[]){
                {"Sensors, unless the script chooses its own:", &sensor_argp, &given.sensors}, {0}},
        .runs_program = true};
    parse_command(&syntax, argc, argv, &given);
    given.stop = stop_on_signals();
    lua_State *lua = luaL_newstate();
    if (!lua) {
        fputs("joulekit: out of memory\n", stderr);
        return EXIT_FAILED;
    }
    bool within_warning = false;
    lua_setwarnf(lua, show_warning, &within_warning);
    lua_pushcfunction(lua, run_script);
    lua_pushlightuserdata(lua, &given);
    bool ran = lua_pcall(lua, 1, 1, 0) == LUA_OK && lua_isnil(lua, -1);
    /* First, since a blocked terminal must not keep the clocks as they are. */
    bool restored = finish(lua);
    fflush(stdout);
    if (!ran)
        fprintf(stderr, "joulekit: %s\n", lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "failed");
    lua_close(lua);
    if (stopping_signal())
        return 128 + stopping_signal();
    return ran && restored ? 0 : EXIT_FAILED;
}

#else

static error_t skip_script(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key == ARGP_KEY_ARG)
        state->next = state->argc;
    return key == ARGP_KEY_ARG ? 0 : ARGP_ERR_UNKNOWN;
}

int command_script(int argc, char **argv)
{
    const command_syntax syntax = {"FILE.lua [ARGUMENT...]",
                                   "Run an experiment that is written in Lua 5.4.",
                                   .parse = skip_script, .runs_program = true};
    parse_command(&syntax, argc, argv, NULL);
    fputs("joulekit: this build has no Lua\n  Install liblua5.4-dev, and build joulekit again.\n",
          stderr);
    return EXIT_FAILED;
}

#endif
