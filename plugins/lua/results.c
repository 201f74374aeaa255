/* A result is a table with the keys of the JSON document. Its metatable holds the trace and the
 * library's result, for the methods. */
#include <joulekit/export.h>
#include <joulekit/picture.h>
#include <string.h>
#include <strings.h>

#include "bindings.h"

void jk_lua_release_trace(void *trace)
{
    jk_trace_free(trace);
}

static void release_result(void *result)
{
    jk_result_free(result);
}

static jk_status write_result(const void *result, jk_report_format format, FILE *stream,
                              jk_error **error)
{
    return jk_result_write(result, format, stream, error);
}

static void *held_by_self(lua_State *lua, const char *name)
{
    bool found = luaL_getmetafield(lua, 1, name) != LUA_TNIL;
    void **held = found ? luaL_testudata(lua, -1, "joulekit.holder") : NULL;
    luaL_argexpected(lua, held && *held, 1, "a result");
    lua_pop(lua, 1);
    return held ? *held : NULL;
}

static int to_text(lua_State *lua)
{
    jk_lua_push_written(lua, write_result, held_by_self(lua, "result"), JK_REPORT_TEXT);
    return 1;
}

static int find_region(lua_State *lua)
{
    held_by_self(lua, "result");
    luaL_checkstring(lua, 2);
    lua_settop(lua, 2);
    lua_getfield(lua, 1, "regions");
    for (lua_Integer i = 1; lua_geti(lua, 3, i) == LUA_TTABLE; i++) {
        lua_getfield(lua, -1, "name");
        bool found = lua_rawequal(lua, -1, 2);
        lua_pop(lua, found ? 1 : 2);
        if (found)
            break;
    }
    return 1;
}

static bool ends_in(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

static void read_own_options(lua_State *lua, jk_lua_choice *choice)
{
    luaL_getmetafield(lua, 1, "options");
    jk_lua_read_options(lua, -1, choice);
}

static int save_result(lua_State *lua)
{
    const jk_result *result = held_by_self(lua, "result");
    const char *path = luaL_checkstring(lua, 2);
    bool svg = ends_in(path, ".svg");
    bool picture = svg || ends_in(path, ".html");
    bool json = ends_in(path, ".json");
    if (!picture && !json && !ends_in(path, ".txt"))
        luaL_error(lua,
                   "%s: a result is saved as .json, .txt, .html or .svg; export() writes "
                   "samples and regions as .parquet, .csv or .jk",
                   path);
    jk_lua_choice choice;
    read_own_options(lua, &choice);
    const jk_picture_options drawing = {sizeof drawing,
                                        .format = svg ? JK_PICTURE_SVG : JK_PICTURE_HTML};
    jk_draft *draft = NULL;
    jk_error *error = NULL;
    jk_status status = jk_draft_open(path, false, choice.session.as_root, &draft, &error);
    if (status == JK_OK && picture)
        status = jk_picture_write(&result, 1, &drawing, jk_draft_stream(draft), &error);
    else if (status == JK_OK)
        status = jk_result_write(result, json ? JK_REPORT_JSON : JK_REPORT_TEXT,
                                 jk_draft_stream(draft), &error);
    jk_lua_check(lua, jk_draft_close(draft, status, &error), &error);
    return 0;
}

static int export_trace(lua_State *lua)
{
    const jk_trace *trace = held_by_self(lua, "trace");
    const char *path = luaL_checkstring(lua, 2);
    int table = luaL_checkoption(lua, 3, "samples", (const char *[]){"samples", "regions", NULL});
    jk_lua_choice choice;
    read_own_options(lua, &choice);
    const jk_export_options options = {
        sizeof options, .table = (jk_export_table)table, .analysis = &choice.analysis,
        .overwrite = choice.session.overwrite, .as_root = choice.session.as_root};
    jk_error *error = NULL;
    jk_lua_check(lua, jk_export(trace, path, &options, &error), &error);
    return 0;
}

void jk_lua_push_result(lua_State *lua, int options, const jk_lua_choice *choice)
{
    static const luaL_Reg methods[] = {
        {"region", find_region}, {"save", save_result}, {"export", export_trace}, {0}};
    int trace = lua_gettop(lua);
    const jk_trace *own = *(void **)lua_touserdata(lua, trace);
    void **held = jk_lua_hold(lua, release_result);
    jk_result *result = NULL;
    jk_error *error = NULL;
    jk_lua_check(lua, jk_analyze(own, &choice->analysis, &result, &error), &error);
    *held = result;
    jk_lua_push_document(lua, write_result, result);
    const struct {
        const char *name;
        int index;
    } kept[] = {{"trace", trace}, {"result", trace + 1}, {"options", options}};
    lua_newtable(lua);
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        lua_pushvalue(lua, kept[i].index);
        lua_setfield(lua, -2, kept[i].name);
    }
    lua_pushcfunction(lua, to_text);
    lua_setfield(lua, -2, "__tostring");
    luaL_newlib(lua, methods);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    /* Lua cannot see how large a trace is, so it is told to look for dead ones. */
    if (lua_gc(lua, LUA_GCISRUNNING))
        lua_gc(lua, LUA_GCSTEP, 1024);
}

static int analyze(lua_State *lua)
{
    const char *path = luaL_checkstring(lua, 1);
    jk_lua_choice choice;
    jk_lua_options(lua, 2, &choice);
    int options = lua_gettop(lua);
    void **held = jk_lua_hold(lua, jk_lua_release_trace);
    jk_trace *trace = NULL;
    jk_error *error = NULL;
    jk_status status = jk_trace_read(path, NULL, &trace, &error);
    *held = trace;
    jk_lua_check(lua, status, &error);
    jk_lua_push_result(lua, options, &choice);
    return 1;
}

static int save_rows(lua_State *lua)
{
    const char *path = luaL_checkstring(lua, 1);
    luaL_checktype(lua, 2, LUA_TTABLE);
    lua_settop(lua, 3);
    jk_lua_choice choice;
    jk_lua_options(lua, 0, &choice);
    const char *rows = jk_lua_push_rows(lua, 2, 3);
    jk_error *error = NULL;
    jk_lua_check(lua, jk_rows_save(rows, path, false, choice.session.as_root, &error), &error);
    return 0;
}

const luaL_Reg jk_lua_result_functions[] = {{"analyze", analyze}, {"save", save_rows}, {0}};
