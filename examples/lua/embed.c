/* A program with a Lua state of its own, to which it adds joulekit. One script then sets up the
 * program and the measurement, and changes either between runs.
 *
 *     cc embed.c $(pkg-config --cflags --libs joulekit-lua lua5.4) -o embed
 *     ./embed embed.lua */
#include <joulekit/script.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

/* The program's own command: draws the Mandelbrot set, and returns the iterations that it took. */
static int render(lua_State *lua)
{
    lua_Integer width = luaL_checkinteger(lua, 1);
    lua_Integer iterations = 0;
    for (lua_Integer pixel = 0; pixel < width * width; pixel++) {
        lua_Integer row = pixel / width;
        double cx = 3.0 * (double)(pixel % width) / (double)width - 2;
        double cy = 3.0 * (double)row / (double)width - 1.5;
        double x = 0;
        double y = 0;
        for (int i = 0; i < 200 && x * x + y * y < 4; i++, iterations++) {
            double next = x * x - y * y + cx;
            y = 2 * x * y + cy;
            x = next;
        }
    }
    lua_pushinteger(lua, iterations);
    return 1;
}

int main(int argc, char **argv)
{
    lua_State *lua = argc == 2 ? luaL_newstate() : NULL;
    if (!lua) {
        fputs("usage: embed FILE.lua\n", stderr);
        return 2;
    }
    luaL_openlibs(lua);
    lua_register(lua, "render", render);
    luaL_requiref(lua, "joulekit", luaopen_joulekit, 1);

    int failed = luaL_dofile(lua, argv[1]);
    if (failed)
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    jk_error *error = NULL;
    if (jk_lua_finish(lua, &error) != JK_OK) {
        fprintf(stderr, "%s\n", jk_error_message(error));
        failed = 1;
    }
    jk_error_free(error);
    lua_close(lua);
    return failed;
}
