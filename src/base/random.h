/* Seeded random numbers that are the same everywhere. Not for secrets. */
#pragma once

#include <stdint.h>

/* 0 <= x < 1. */
static inline double jk_random(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*seed >> 11) / 9007199254740992.0;
}
