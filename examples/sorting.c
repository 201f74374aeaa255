/* Which sort costs fewer joules for each number? Marks regions for `joulekit run` to measure:
 *
 *     cc sorting.c -o sorting $(pkg-config --cflags --libs joulekit-marks)
 *     joulekit run -- ./sorting
 */
#include <joulekit/marks.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 2000000,
    ROUNDS = 3
};

static uint32_t numbers[COUNT];
static uint32_t spare[COUNT];

static void shuffle(void)
{
    uint32_t state = 1;
    for (size_t i = 0; i < COUNT; i++)
        numbers[i] = state = state * 1664525 + 1013904223;
}

static int compare(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void library_sort(void)
{
    qsort(numbers, COUNT, sizeof *numbers, compare);
}

static void sort_by_byte(const uint32_t *from, uint32_t *to, unsigned shift)
{
    size_t starts[257] = {0};
    for (size_t i = 0; i < COUNT; i++)
        starts[(from[i] >> shift & 0xff) + 1]++;
    for (size_t byte = 1; byte < 256; byte++)
        starts[byte] += starts[byte - 1];
    for (size_t i = 0; i < COUNT; i++)
        to[starts[from[i] >> shift & 0xff]++] = from[i];
}

static void radix_sort(void)
{
    for (unsigned shift = 0; shift < 32; shift += 16) {
        sort_by_byte(numbers, spare, shift);
        sort_by_byte(spare, numbers, shift + 8);
    }
}

static void measure(const char *name, void (*sort)(void), int rounds)
{
    jk_region region = jk_begin(name);
    for (int round = 0; round < rounds; round++) {
        shuffle();
        sort();
        jk_work(region, "number", COUNT);
    }
    jk_end(region);
}

int main(void)
{
    measure("qsort", library_sort, ROUNDS);
    measure("radix sort", radix_sort, 10 * ROUNDS);
    for (size_t i = 1; i < COUNT; i++)
        if (numbers[i] < numbers[i - 1])
            return EXIT_FAILURE;
    printf("Sorted %d numbers %d times by qsort, and %d times by radix sort.\n", COUNT, ROUNDS,
           10 * ROUNDS);
    return EXIT_SUCCESS;
}
