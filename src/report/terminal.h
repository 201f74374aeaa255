/* What text gains on a terminal: colour and sparklines. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef enum jk_style {
    JK_STYLE_PLAIN,
    JK_STYLE_STRONG,
    JK_STYLE_CURVE,
    JK_STYLE_WARNING
} jk_style;

/* 0 if it is no terminal. */
size_t jk_terminal_columns(FILE *stream);

/* It is a terminal that can show colour, and NO_COLOR does not forbid it. */
bool jk_terminal_wants_colour(FILE *stream);

/* `text` must be printable. */
void jk_terminal_put(const char *text, jk_style style, FILE *stream);

enum {
    JK_LONGEST_SPARKLINE = 240
};

typedef struct jk_sparkline {
    char text[3 * JK_LONGEST_SPARKLINE + 1];
    double most; /* what a full bar stands for */
} jk_sparkline;

/* A bar for each value, from zero up, and a blank for each NaN. */
jk_sparkline jk_sparkline_of(const double *values, size_t count);
