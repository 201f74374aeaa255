/* Reads a long column of moments quickly. */
#pragma once

#include <stddef.h>

#include "table/moment.h"

/* The latest moment with its seconds cut out. Most rows differ from it in nothing else. */
typedef struct jk_minute {
    char before[40]; /* "2026-03-01T10:00:" */
    size_t length;   /* of that; 0 if there is none */
    char after[16];  /* "+01:00" */
    jk_moment start;
} jk_minute;

/* Gives what jk_moment_parse would. A zeroed minute is empty. */
bool jk_minute_parse(jk_minute *minute, const char *text, jk_moment *moment);
