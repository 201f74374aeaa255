/* The Lua bindings from the inside. They use only libjoulekit's public functions, and link no Lua:
 * whoever loads them brings it.
 *
 * A Lua error leaves a C function at once, so whatever must be freed belongs to a userdata before
 * the next call of Lua. */
#pragma once

#include <joulekit/joulekit.h>
#include <joulekit/script.h>
#include <joulekit/settings.h>
#include <joulekit/steps.h>
#include <lauxlib.h>
#include <lua.h>

enum {
    JK_LUA_MOST_SESSIONS = 16
};

/* One for each Lua state. Its user values are those below. */
typedef struct jk_lua_state {
    jk_settings *settings;                      /* NULL until one is looked at */
    bool changed;                               /* since they were last put back */
    size_t warnings_given;                      /* of the settings' */
    jk_session *sessions[JK_LUA_MOST_SESSIONS]; /* that are running, the latest last */
    size_t session_count;
    unsigned era; /* rises when the sessions are ended from outside */
    jk_stop *stop;
    bool adopt_orphans;
} jk_lua_state;

enum {
    JK_LUA_DEFAULTS = 1 /* the table that `configure` fills */
};

/* module.c */

/* Pushes its userdata. */
jk_lua_state *jk_lua_push_state(lua_State *lua);
jk_lua_state *jk_lua_state_of(lua_State *lua);

/* Raises the error, with the caller's file and line, unless the status is JK_OK. */
void jk_lua_check(lua_State *lua, jk_status status, jk_error **error);

/* Raises an error once the stop has been requested. */
void jk_lua_check_stop(lua_State *lua);

/* Pushes a userdata that holds a pointer, at first NULL, and gives it to `release` when it is
 * closed or collected. */
typedef void (*jk_lua_release)(void *held);
void **jk_lua_hold(lua_State *lua, jk_lua_release release);
void jk_lua_let_go(lua_State *lua, int index);

/* options.c */

/* What these point to lasts as long as the table of options that jk_lua_options pushed. */
typedef struct jk_lua_choice {
    jk_session_options session;
    jk_analysis_options analysis;
    jk_run_options run;
    bool allow_failure;
} jk_lua_choice;

/* Raises an error for a key of the table, which may be absent, that none of the space-separated
 * `known` is. */
void jk_lua_check_keys(lua_State *lua, int index, const char *known);

/* Pushes the table at `index`, which may be absent or 0, laid over the defaults, and reads it. */
void jk_lua_options(lua_State *lua, int index, jk_lua_choice *choice);

/* Raises an error if that table has an option that only a command can use. */
void jk_lua_refuse_run_options(lua_State *lua, int index);

/* Reads a table that jk_lua_options has made. */
void jk_lua_read_options(lua_State *lua, int index, jk_lua_choice *choice);

/* A number in the library's unit, or text with its own. */
double jk_lua_quantity(lua_State *lua, int index, const char *what, jk_quantity quantity);

/* Pushes what keeps alive the list of texts that it returns, which ends with NULL. */
const char *const *jk_lua_texts(lua_State *lua, int index, const char *what);

/* values.c */

/* Pushes what `write` writes, as one string. */
typedef jk_status (*jk_lua_writer)(const void *subject, jk_report_format format, FILE *stream,
                                   jk_error **error);
void jk_lua_push_written(lua_State *lua, jk_lua_writer write, const void *subject,
                         jk_report_format format);

/* Pushes the JSON that it writes, as tables. null becomes nil. */
void jk_lua_push_document(lua_State *lua, jk_lua_writer write, const void *subject);

/* Pushes a list of rows as JSON. `columns` is the index of a list of names, or of nil. */
const char *jk_lua_push_rows(lua_State *lua, int rows, int columns);

/* results.c */

/* Analyses the trace that is held at the top of the stack, and pushes the result. `options` is the
 * index of the table that `choice` was read from. */
void jk_lua_push_result(lua_State *lua, int options, const jk_lua_choice *choice);
void jk_lua_release_trace(void *trace);

/* settings.c */

/* Puts the settings back and lets their devices go. */
jk_status jk_lua_close_settings(jk_lua_state *state, jk_error **error);

/* Each file's part of the module. */
extern const luaL_Reg jk_lua_option_functions[];
extern const luaL_Reg jk_lua_measuring_functions[];
extern const luaL_Reg jk_lua_step_functions[];
extern const luaL_Reg jk_lua_setting_functions[];
extern const luaL_Reg jk_lua_result_functions[];
