/* Spreadsheets run a cell that begins with = + - or @, unless an apostrophe comes first. Text that
 * has such apostrophes of its own gets one more, so that it can always be told what was added. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool jk_needs_apostrophe(const char *text)
{
    text += strspn(text, "' \n");
    return *text && strchr("=+-@\t\r", *text);
}

static inline const char *jk_without_apostrophe(const char *cell)
{
    return cell + (*cell == '\'' && jk_needs_apostrophe(cell));
}
