#include "model/numeric/pool.h"

void *jk_pool_take(jk_pool *pool, size_t count, size_t item_size)
{
    void *block = calloc(count ? count : 1, item_size);
    if (block && JK_PUSH(pool->blocks, block))
        return block;
    free(block);
    pool->failed = true;
    return NULL;
}

void jk_pool_free(jk_pool *pool)
{
    for (size_t i = 0; i < pool->blocks.count; i++)
        free(pool->blocks.items[i]);
    free(pool->blocks.items);
    *pool = (jk_pool){0};
}
