/* What plugins/screen/ gives: a whole terminal, by ncurses. */
#pragma once

#include "report/live_text.h"

typedef struct jk_screen jk_screen;

typedef enum jk_key {
    JK_KEY_NONE,
    JK_KEY_OTHER, /* or the screen has changed its size */
    JK_KEY_QUIT,
    JK_KEY_RESTART,
    JK_KEY_UP,
    JK_KEY_DOWN,
    JK_KEY_PAGE_UP,
    JK_KEY_PAGE_DOWN
} jk_key;

typedef struct jk_screen_size {
    size_t columns;
    size_t rows;
} jk_screen_size;

typedef struct jk_screen_ops {
    /* NULL if the terminal cannot move its cursor. */
    jk_screen *(*open)(FILE *output, FILE *input, bool colour);
    jk_screen_size (*size)(void);
    /* The footer goes into the last row. */
    void (*draw)(const jk_live_line *lines, size_t count, const jk_live_line *footer);
    /* Does not wait. */
    jk_key (*key)(const jk_screen *screen);
    /* Leaves the terminal as it was found. */
    void (*close)(jk_screen *screen);
} jk_screen_ops;
