#include "base/array.h"

#include <stdlib.h>

void *jk_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t larger = *capacity + *capacity / 2 + 2;
    if (larger < wanted)
        larger = wanted;
    void *grown = reallocarray(items, larger, item_size);
    if (!grown)
        return items;
    *capacity = larger;
    return grown;
}

void jk_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}
