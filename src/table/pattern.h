/* Patterns for the names that tools give their columns. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the text matches one of the patterns, which '|' separates. '*' stands for any bytes and
 * '#' for a whole number, which goes to `number` unless that is NULL. ASCII case is ignored,
 * and '_' matches a space too. */
bool jk_pattern_matches(const char *patterns, const char *text, size_t length, long *number);

/* The same for a whole string. NULL patterns match nothing. */
bool jk_is_like(const char *text, const char *patterns);
