/* A live view as lines, for a screen or a stream. */
#pragma once

#include <joulekit/live.h>

#include "base/array.h"
#include "report/terminal.h"

typedef struct jk_live_line {
    char text[1024]; /* printable */
    jk_style style;
    jk_sparkline bars; /* follow the text */
} jk_live_line;

typedef JK_ARRAY(jk_live_line) jk_live_lines;

/* Replaces the lines. They fit a screen of that many columns; with 0 they have any length, and no
 * sparklines. False without memory. */
bool jk_live_lay_out(const jk_live_view *view, size_t columns, jk_live_lines *lines);

/* Adds a line, cut to that many columns unless they are 0. False without memory. */
bool jk_live_add_line(jk_live_lines *lines, size_t columns, jk_style style, const char *text);
