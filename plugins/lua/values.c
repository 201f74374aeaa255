/* Between JSON and Lua's tables. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bindings.h"

static void release_json(void *value)
{
    json_decref(value);
}

static void check_memory(lua_State *lua, bool allocated)
{
    if (!allocated)
        luaL_error(lua, "out of memory");
}

/* Replaces the holder of a text, at the top, with the text. */
static const char *take_text(lua_State *lua, const char *text)
{
    check_memory(lua, text != NULL);
    const char *own = lua_pushstring(lua, text);
    jk_lua_let_go(lua, -2);
    lua_remove(lua, -2);
    return own;
}

void jk_lua_push_written(lua_State *lua, jk_lua_writer write, const void *subject,
                         jk_report_format format)
{
    void **held = jk_lua_hold(lua, free);
    char *text = NULL;
    size_t size = 0;
    jk_error *error = NULL;
    FILE *stream = open_memstream(&text, &size);
    check_memory(lua, stream != NULL);
    jk_status status = write(subject, format, stream, &error);
    fclose(stream);
    *held = text;
    jk_lua_check(lua, status, &error);
    take_text(lua, text);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as our own documents are
static void push_json(lua_State *lua, json_t *value)
{
    const char *key = NULL;
    json_t *member = NULL;
    luaL_checkstack(lua, 3, NULL);
    if (json_is_object(value) || json_is_array(value))
        lua_newtable(lua);
    else if (json_is_string(value))
        lua_pushstring(lua, json_string_value(value));
    else if (json_is_integer(value))
        lua_pushinteger(lua, json_integer_value(value));
    else if (json_is_real(value))
        lua_pushnumber(lua, json_real_value(value));
    else if (json_is_boolean(value))
        lua_pushboolean(lua, json_is_true(value));
    else
        lua_pushnil(lua);
    json_object_foreach(value, key, member)
    {
        push_json(lua, member);
        lua_setfield(lua, -2, key);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        push_json(lua, json_array_get(value, i));
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
}

void jk_lua_push_document(lua_State *lua, jk_lua_writer write, const void *subject)
{
    void **document = jk_lua_hold(lua, release_json);
    jk_lua_push_written(lua, write, subject, JK_REPORT_JSON);
    *document = json_loads(lua_tostring(lua, -1), 0, NULL);
    check_memory(lua, *document != NULL);
    lua_pop(lua, 1);
    push_json(lua, *document);
    jk_lua_let_go(lua, -2);
    lua_remove(lua, -2);
}

/* The value at the top. NULL if no table can hold it. */
static json_t *cell_of(lua_State *lua)
{
    if (lua_isinteger(lua, -1))
        return json_integer(lua_tointeger(lua, -1));
    if (lua_type(lua, -1) == LUA_TNUMBER)
        return isfinite(lua_tonumber(lua, -1)) ? json_real(lua_tonumber(lua, -1)) : json_null();
    if (lua_type(lua, -1) == LUA_TSTRING)
        return json_string(lua_tostring(lua, -1));
    if (lua_isboolean(lua, -1))
        return json_boolean(lua_toboolean(lua, -1));
    return lua_isnil(lua, -1) ? json_null() : NULL;
}

static int push_row(lua_State *lua, int rows, lua_Integer number)
{
    if (lua_geti(lua, rows, number) != LUA_TTABLE)
        luaL_error(lua, "row %I is %s, and not a table", number, luaL_typename(lua, -1));
    return lua_gettop(lua);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Every key of every row, by the alphabet, since Lua's own order changes from run to run. */
static const char *const *push_all_keys(lua_State *lua, int rows)
{
    lua_newtable(lua);
    int seen = lua_gettop(lua);
    size_t count = 0;
    for (lua_Integer number = 1; number <= luaL_len(lua, rows); number++) {
        int row = push_row(lua, rows, number);
        for (lua_pushnil(lua); lua_next(lua, row); lua_pop(lua, 2)) {
            if (lua_type(lua, -2) != LUA_TSTRING)
                luaL_error(lua, "row %I has a value without a name", number);
            count += lua_getfield(lua, seen, lua_tostring(lua, -2)) == LUA_TNIL;
            lua_pushboolean(lua, true);
            lua_setfield(lua, seen, lua_tostring(lua, -4));
        }
        lua_pop(lua, 1);
    }
    const char **names = lua_newuserdatauv(lua, (count + 1) * sizeof *names, 0);
    names[count] = NULL;
    count = 0;
    for (lua_pushnil(lua); lua_next(lua, seen); lua_pop(lua, 1))
        names[count++] = lua_tostring(lua, -2);
    qsort(names, count, sizeof *names, by_name);
    return names;
}

const char *jk_lua_push_rows(lua_State *lua, int rows, int columns)
{
    const char *const *names =
        lua_isnil(lua, columns) ? push_all_keys(lua, rows) : jk_lua_texts(lua, columns, "columns");
    void **list = jk_lua_hold(lua, release_json);
    *list = json_array();
    for (lua_Integer number = 1; number <= luaL_len(lua, rows); number++) {
        int row = push_row(lua, rows, number);
        json_t *cells = json_object();
        check_memory(lua, json_array_append_new(*list, cells) == 0);
        for (const char *const *name = names; *name; name++) {
            lua_getfield(lua, row, *name);
            if (json_object_set_new(cells, *name, cell_of(lua)) != 0)
                luaL_error(lua, "row %I: '%s' is neither a number, a boolean nor text in UTF-8",
                           number, *name);
            lua_pop(lua, 1);
        }
        lua_pop(lua, 1);
    }
    void **text = jk_lua_hold(lua, free);
    *text = json_dumps(*list, JSON_COMPACT);
    jk_lua_let_go(lua, -2);
    return take_text(lua, *text);
}
