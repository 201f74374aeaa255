/* Hot loops are plain C that the compiler vectorises. One that sums says so with
 * `#pragma omp simd reduction`, which lets it add in another order. */
#pragma once

/* Builds a function for AVX2 too, and takes that where the CPU has it. Every aarch64 has NEON. The
 * choice is made at load, before a sanitizer is ready for it. */
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define JK_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define JK_VECTORISED
#endif
