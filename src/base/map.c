#include "base/map.h"

#include <stdlib.h>

struct jk_map_entry {
    uint64_t key;
    size_t index;
    bool used;
};

static struct jk_map_entry *slot_of(const jk_map *map, uint64_t key)
{
    uint64_t mixed = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    size_t at = (size_t)(mixed >> 32) & (map->capacity - 1);
    while (map->entries[at].used && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static bool grow(jk_map *map)
{
    jk_map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].used)
            *slot_of(&larger, map->entries[i].key) = map->entries[i];
    free(map->entries);
    *map = larger;
    return true;
}

size_t jk_map_get(const jk_map *map, uint64_t key)
{
    const struct jk_map_entry *entry = map->capacity ? slot_of(map, key) : NULL;
    return entry && entry->used ? entry->index : JK_NO_INDEX;
}

bool jk_map_set(jk_map *map, uint64_t key, size_t index)
{
    struct jk_map_entry *entry = map->capacity ? slot_of(map, key) : NULL;
    if (!entry || !entry->used) {
        if (map->count * 3 >= map->capacity * 2 && !grow(map))
            return false;
        entry = slot_of(map, key);
        map->count++;
    }
    *entry = (struct jk_map_entry){.key = key, .index = index, .used = true};
    return true;
}

void jk_map_free(jk_map *map)
{
    free(map->entries);
    *map = (jk_map){0};
}
