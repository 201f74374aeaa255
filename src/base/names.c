#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Longer strings are cut: only a command line comes near it. */
enum {
    LONGEST = 16384
};

static uint64_t fnv1a(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

const char *jk_names_keep(jk_names *names, const char *text)
{
    if (!text)
        return NULL;
    char valid[LONGEST];
    uint64_t key = fnv1a(jk_text_valid(valid, sizeof valid, text));
    /* Strings whose hashes collide take the next free key. */
    for (size_t at; (at = jk_map_get(&names->by_hash, key)) != JK_NO_INDEX; key++)
        if (strcmp(names->texts.items[at], valid) == 0)
            return names->texts.items[at];
    char *copy = strdup(valid);
    if (copy && JK_RESERVE(names->texts, names->texts.count + 1) &&
        jk_map_set(&names->by_hash, key, names->texts.count))
        return names->texts.items[names->texts.count++] = copy;
    free(copy);
    names->failed = true;
    return "";
}

const char *jk_names_format(jk_names *names, const char *format, ...)
{
    char text[LONGEST];
    va_list arguments;
    va_start(arguments, format);
    jk_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    return jk_names_keep(names, text);
}

void jk_names_free(jk_names *names)
{
    for (size_t i = 0; i < names->texts.count; i++)
        free(names->texts.items[i]);
    free(names->texts.items);
    jk_map_free(&names->by_hash);
    *names = (jk_names){0};
}
