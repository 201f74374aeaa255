/* A hash table from 64-bit keys to indexes. A zeroed one is empty. */
#pragma once

#include <stdint.h>

#include "base/array.h"

typedef struct jk_map {
    struct jk_map_entry *entries;
    size_t count;
    size_t capacity;
} jk_map;

/* JK_NO_INDEX if the key is not there. */
size_t jk_map_get(const jk_map *map, uint64_t key);

/* False without memory. Setting a key that is already there never fails. */
bool jk_map_set(jk_map *map, uint64_t key, size_t index);

void jk_map_free(jk_map *map);
