/* Recordings that are cut off, damaged, or left by a killed recorder, each held against a walk of
 * its blocks that shares nothing with the reader. A recording's path is the first argument. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "capture/session.h"
#include "check.h"

static unsigned char whole[1 << 17];
static size_t whole_size;
static int file;
static char path[64];

/* What lies in the whole blocks, by docs/formats.md. */
typedef struct contents {
    size_t size; /* 0 without a head */
    size_t rows;
    uint64_t sum; /* of the bits of every time and value */
    size_t begins;
    char frames[256]; /* their name */
    bool ended;
} contents;

static uint64_t number_at(const unsigned char *bytes, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes, size);
    return number;
}

static void walk_block(const unsigned char *kind, const unsigned char *bytes, size_t size,
                       contents *found)
{
    if (memcmp(kind, "SMPL", 4) == 0) {
        found->rows += (size - 8) / (8 + 8 * number_at(bytes + 4, 4));
        for (size_t at = 8; at < size; at += 8)
            found->sum += number_at(bytes + at, 8);
    }
    for (size_t at = 0; memcmp(kind, "MARK", 4) == 0 && at < size;) {
        found->begins += bytes[at] == 1;
        if (bytes[at] == 4)
            memcpy(found->frames, bytes + at + 32, bytes[at + 1]);
        at += 32 + ((size_t)bytes[at + 1] + 7) / 8 * 8;
    }
    found->ended = memcmp(kind, "END ", 4) == 0;
}

static contents walk(const unsigned char *bytes, size_t size)
{
    contents found = {0};
    for (size_t at = 12; at + 12 <= size; found.size = at) {
        size_t length = number_at(bytes + at + 4, 4);
        if (at + 12 + length > size ||
            crc32_z(0, bytes + at, 8 + length) != number_at(bytes + at + 8 + length, 4))
            break;
        walk_block(bytes + at, bytes + at + 8, length, &found);
        at += 12 + length;
    }
    return found;
}

static uint64_t sum_of(const void *words, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += number_at((const unsigned char *)words + 8 * i, 8);
    return sum;
}

static void assert_holds(const jk_trace *trace, contents expected)
{
    size_t rows = 0;
    uint64_t sum = 0;
    for (const jk_series *one = trace->series.items;
         one < trace->series.items + trace->series.count; one++) {
        rows += one->times_ns.count;
        sum += sum_of(one->times_ns.items, one->times_ns.count);
    }
    for (size_t i = 0; i < trace->tracks.count; i++)
        sum += sum_of(trace->tracks.items[i].values.items, trace->tracks.items[i].values.count);
    assert_int_equal(rows, expected.rows);
    assert_int_equal(sum, expected.sum);
    size_t regions = 0;
    for (size_t i = 0; i < trace->regions.count; i++)
        regions += strcmp(trace->regions.items[i].name, expected.frames) != 0;
    assert_int_equal(regions, expected.begins);

    char words[64];
    bool warned = false;
    snprintf(words, sizeof words, "only its first %zu bytes", expected.size);
    for (size_t i = 0; i < trace->warnings.count; i++)
        warned |= strstr(trace->warnings.items[i], words) != NULL;
    assert_int_equal(warned, !expected.ended);
}

static void assert_opens(contents expected, bool analyze)
{
    jk_trace *trace = NULL;
    jk_result *result = NULL;
    jk_analysis_options raw = {sizeof raw, .method = JK_METHOD_RAW};
    assert_int_equal(jk_trace_read(path, NULL, &trace, NULL),
                     expected.size ? JK_OK : JK_ERROR_INPUT);
    if (trace)
        assert_holds(trace, expected);
    if (trace && analyze)
        assert_ok(jk_analyze(trace, &raw, &result, NULL));
    jk_result_free(result);
    jk_trace_free(trace);
}

static void store(const void *bytes, size_t size)
{
    assert_int_equal(pwrite(file, bytes, size, 0), size);
    assert_int_equal(ftruncate(file, (off_t)size), 0);
}

TEST(cut_at_any_byte_it_opens_with_all_its_whole_blocks)
{
    contents expected = walk(whole, whole_size);
    assert_true(expected.ended && expected.rows > 100 && expected.begins > 0);
    for (size_t size = 0; size <= whole_size; size++) {
        expected = walk(whole, size);
        store(whole, size);
        assert_opens(expected, size == expected.size);
    }
}

TEST(damage_is_never_read_as_data)
{
    for (size_t at = 12; at < whole_size; at += 1 + at % 61) {
        whole[at] ^= 0x10;
        store(whole, whole_size);
        contents expected = walk(whole, whole_size);
        assert_true(expected.size <= at);
        assert_opens(expected, true);
        whole[at] ^= 0x10;
    }
}

/* It writes after each burst of marks, and not only a few times a second. */
static _Noreturn void record_until_killed(size_t burst)
{
    static const char *const board[] = {"sim:tx2", NULL};
    jk_session_options options = {sizeof options,    board,          .period_s = 1e-3,
                                  .no_settle = true, .output = path, .overwrite = true};
    jk_session *session = NULL;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (jk_session_open(&options, &session, NULL) != JK_OK)
        _exit(EXIT_FAILURE);
    for (;; usleep(50)) {
        for (size_t i = 0; i < burst; i++)
            jk_end(jk_begin("a name that is too long for one slot of the ring"));
        jk_bell_ring(&session->ring_file.ring->bell);
    }
}

static size_t size_of_file(void)
{
    struct stat found;
    assert_int_equal(fstat(file, &found), 0);
    return (size_t)found.st_size;
}

/* A moment is a size that the file has reached, which a busy machine does not shift, and then a
 * delay. One in ten falls into the start. */
static void kill_at_random(uint64_t *seed)
{
    size_t burst = (size_t)pow(1000, jk_random(seed));
    size_t reached = (size_t)fmax(0, (20000 + 400 * (double)burst) * (jk_random(seed) - 0.1));
    int status = 0;
    store("", 0);
    pid_t recorder = fork();
    if (recorder == 0)
        record_until_killed(burst);
    assert_true(recorder > 0);
    for (; size_of_file() < reached; usleep(50))
        assert_int_equal(waitpid(recorder, NULL, WNOHANG), 0);
    usleep((useconds_t)(jk_random(seed) * (reached ? 500 : 10000)));
    kill(recorder, SIGKILL);
    assert_int_equal(waitpid(recorder, &status, 0), recorder);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

TEST(killed_at_200_random_moments_it_leaves_all_its_whole_blocks)
{
    uint64_t seed = 12;
    int with_marks = 0;
    int torn = 0;
    for (int i = 0; i < 200; i++) {
        kill_at_random(&seed);
        size_t size = size_of_file();
        unsigned char *bytes = malloc(size + 1);
        assert_int_equal(pread(file, bytes, size, 0), size);
        contents expected = walk(bytes, size);
        /* All that may follow the whole blocks is the start of one more. */
        size_t rest = size - expected.size;
        assert_true(!expected.size || rest < 12 ||
                    rest < 12 + number_at(bytes + expected.size + 4, 4));
        free(bytes);
        assert_opens(expected, i % 10 == 0);
        with_marks += expected.begins > 0;
        torn += rest > 0;
    }
    print_message("%d of them held marks, and %d ended inside a block\n", with_marks, torn);
    assert_true(with_marks > 100);
}

int main(int argc, char **argv)
{
    FILE *given = argc > 1 ? fopen(argv[1], "rb") : NULL;
    if (!given)
        return EXIT_FAILURE;
    whole_size = fread(whole, 1, sizeof whole, given);
    fclose(given);
    file = memfd_create("recording", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cut_at_any_byte_it_opens_with_all_its_whole_blocks),
        cmocka_unit_test(damage_is_never_read_as_data),
        cmocka_unit_test(killed_at_200_random_moments_it_leaves_all_its_whole_blocks),
    };
#ifdef __SANITIZE_THREAD__
    /* They are slow there, and session.c tries the same threads. */
    cmocka_set_skip_filter("*_whole_blocks");
#endif
    return cmocka_run_group_tests(tests, NULL, NULL);
}
