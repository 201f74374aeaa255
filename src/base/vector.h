/* Hot loops are plain C that the compiler vectorises. One that sums says so with
 * `#pragma omp simd reduction`, which lets it add in another order. */
#pragma once

#include <stdint.h>

/* Builds a function for AVX2 too, and takes that where the CPU has it. Every aarch64 has NEON. The
 * choice is made at load, before a sanitizer is ready for it. */
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define JK_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define JK_VECTORISED
#endif

/* The same as a cast, in steps that AVX2 has. Each half is written into the low bits of a large
 * power of two, which is then taken away. */
static inline double jk_double_of(int64_t whole)
{
    union {
        uint64_t bits;
        double value;
    } low = {((uint64_t)whole & UINT32_MAX) | UINT64_C(0x4330000000000000)},
      high = {((uint64_t)whole >> 32) ^ UINT64_C(0x4530000080000000)};
    return (high.value - (0x1p84 + 0x1p63 + 0x1p52)) + low.value;
}
