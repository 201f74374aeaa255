/* A recording, cut off and damaged all along its length. Its path is the first argument. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

static char whole[1 << 17];
static size_t whole_size;

/* The number of samples in its first channel, or -1 if it is refused. */
static long samples_in(const char *bytes, size_t size, bool *warned)
{
    char path[64];
    int descriptor = memfd_create("recording", 0);
    assert_int_equal(write(descriptor, bytes, size), size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    jk_trace *trace = NULL;
    jk_result *result = NULL;
    long count = -1;
    if (jk_trace_read(path, NULL, &trace, NULL) == JK_OK) {
        assert_ok(jk_analyze(
            trace, &(jk_analysis_options){sizeof(jk_analysis_options), .method = JK_METHOD_RAW},
            &result, NULL));
        count = (long)jk_trace_samples(trace, 0, NULL, NULL);
    }
    *warned = false;
    for (size_t i = 0; jk_result_warning(result, i); i++)
        *warned |= strstr(jk_result_warning(result, i), "only its first") != NULL;
    jk_result_free(result);
    jk_trace_free(trace);
    close(descriptor);
    return count;
}

static size_t end_of_first_block(void)
{
    uint32_t size = 0;
    memcpy(&size, whole + 16, sizeof size);
    return 12 + 8 + size + 4;
}

TEST(it_opens_as_far_as_it_is_whole)
{
    bool warned = false;
    long before = 0;
    for (size_t size = 0; size < whole_size; size += 1 + size % 7) {
        long count = samples_in(whole, size, &warned);
        if (size < end_of_first_block()) {
            assert_int_equal(count, -1);
            continue;
        }
        assert_true(count >= before && warned);
        before = count;
    }
    assert_true(before > 0 && samples_in(whole, whole_size, &warned) >= before && !warned);
}

TEST(damage_is_never_read_as_data)
{
    bool warned = false;
    for (size_t at = end_of_first_block(); at < whole_size; at += 1 + at % 23) {
        whole[at] ^= 0x10;
        assert_true(samples_in(whole, whole_size, &warned) >= 0 && warned);
        whole[at] ^= 0x10;
    }
}

int main(int argc, char **argv)
{
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return EXIT_FAILURE;
    whole_size = fread(whole, 1, sizeof whole, file);
    fclose(file);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_opens_as_far_as_it_is_whole),
        cmocka_unit_test(damage_is_never_read_as_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
