/* Keeps one copy of each string, as valid UTF-8, so that equal names are equal pointers. A zeroed
 * set is empty. Without memory it gives "" and sets `failed`, for the owner to check once. */
#pragma once

#include "base/map.h"

typedef struct jk_names {
    JK_ARRAY(char *) texts;
    jk_map by_hash;
    bool failed;
} jk_names;

/* NULL stays NULL. */
const char *jk_names_keep(jk_names *names, const char *text);
__attribute__((format(printf, 2, 3))) const char *jk_names_format(jk_names *names,
                                                                  const char *format, ...);
void jk_names_free(jk_names *names);
