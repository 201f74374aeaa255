/* Growable arrays. A zeroed one is empty; free its `items`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define JK_ARRAY(type)   \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define JK_LENGTH(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

/* Stands for "none" where an index is expected. */
#define JK_NO_INDEX ((size_t)-1)

/* Returns the items with room for `wanted`; without memory, the old items and the old capacity. */
void *jk_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Both are false without memory, and leave the array as it was. */
#define JK_RESERVE(array, wanted)                                               \
    ((wanted) <= (array).capacity ||                                            \
     ((array).items = jk_array_grow((array).items, &(array).capacity, (wanted), \
                                    sizeof(__typeof__(*(array).items))),        \
      (wanted) <= (array).capacity))

#define JK_PUSH(array, ...)                  \
    (JK_RESERVE(array, (array).count + 1) && \
     ((array).items[(array).count] = (__VA_ARGS__), ++(array).count))

/* qsort, for arrays that may be empty and so NULL. */
void jk_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *));

#define JK_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
