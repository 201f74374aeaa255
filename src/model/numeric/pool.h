/* Zeroed arrays that are freed together. A zeroed pool is empty. Without memory it gives NULL and
 * sets `failed`, so that several allocations need one check. */
#pragma once

#include <stdlib.h>

#include "base/array.h"

typedef struct jk_pool {
    JK_ARRAY(void *) blocks;
    bool failed;
} jk_pool;

void *jk_pool_take(jk_pool *pool, size_t count, size_t item_size);
void jk_pool_free(jk_pool *pool);

/* Points `array` at room for `count` items. False without memory. */
#define JK_TAKE(pool, array, count) \
    (((array) = jk_pool_take(pool, count, sizeof(__typeof__(*(array))))) != NULL)
