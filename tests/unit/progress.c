/* What a caller hears while a long file is read. */
#include <joulekit/read.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

#include "check.h"

typedef struct heard {
    uint64_t done;
    uint64_t total;
    int midway;
} heard;

static void hear(uint64_t done, uint64_t total, void *context)
{
    heard *so_far = context;
    assert_true(done >= so_far->done && done <= total);
    so_far->done = done;
    so_far->total = total;
    so_far->midway += done < total;
}

/* `mode` is zlib's: "wT" writes plain text. */
static void read_long_log(const char *mode)
{
    const char *path = "progress.csv";
    gzFile file = gzopen(path, mode);
    assert_non_null(file);
    gzputs(file, "time_s,power_w\n");
    for (int i = 0; i < 500000; i++)
        gzprintf(file, "%d,100.%04d\n", i, i % 9973);
    assert_int_equal(gzclose(file), Z_OK);
    struct stat stored;
    assert_int_equal(stat(path, &stored), 0);

    heard so_far = {0};
    jk_trace *trace = NULL;
    jk_read_options options = {sizeof options, .on_progress = hear, .context = &so_far};
    assert_ok(jk_trace_read(path, &options, &trace, NULL));
    jk_trace_free(trace);
    remove(path);
    assert_true(so_far.midway >= 2);
    assert_int_equal(so_far.done, stored.st_size);
    assert_int_equal(so_far.total, stored.st_size);
}

TEST(progress_rises_to_the_size_of_the_file)
{
    read_long_log("wT");
}

TEST(progress_of_gzip_is_in_stored_bytes)
{
    read_long_log("w1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(progress_rises_to_the_size_of_the_file),
        cmocka_unit_test(progress_of_gzip_is_in_stored_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
