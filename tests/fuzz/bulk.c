/* The fast way through a log must give what reading it row by row gives, bit for bit. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/rows_reader.h"
#include "fuzz.h"

static bool row_by_row;

bool real_suit_bulk(const jk_rows *rows) __asm__("__real_jk_rows_suit_bulk");
bool suit_bulk(const jk_rows *rows) __asm__("__wrap_jk_rows_suit_bulk");

bool suit_bulk(const jk_rows *rows)
{
    return !row_by_row && real_suit_bulk(rows);
}

/* The second piece comes many times between the first and the third, with its number for each '@',
 * so that a short input makes a log of several blocks. */
static fuzz_path long_log(const fuzz_input *input)
{
    enum {
        LONGEST = 5 << 20
    };
    char *text = NULL;
    size_t size = 0;
    FILE *log = open_memstream(&text, &size);
    for (size_t i = 0; i < input->count; i++) {
        fuzz_piece piece = input->pieces[i];
        double times = i == 1 && piece.size ? fmax(1, fuzz_number(input, "times")) : 1;
        for (long turn = 0; (double)turn < times && ftell(log) < LONGEST; turn++)
            for (const char *at = piece.bytes, *end = at + piece.size; at < end; at++) {
                const char *mark = memchr(at, '@', (size_t)(end - at));
                at += fwrite(at, 1, (size_t)((mark ? mark : end) - at), log);
                if (mark)
                    fprintf(log, "%ld", turn);
            }
    }
    fclose(log);
    fuzz_path path = fuzz_file(0, (fuzz_piece){text, size});
    free(text);
    return path;
}

static void require_same_track(const jk_trace *a, const jk_trace *b, size_t index)
{
    const int64_t *times_ns[2];
    const double *values[2];
    size_t count = jk_trace_samples(a, index, &times_ns[0], &values[0]);
    FUZZ_REQUIRE(jk_trace_samples(b, index, &times_ns[1], &values[1]) == count);
    FUZZ_REQUIRE(strcmp(jk_trace_channel(a, index)->id, jk_trace_channel(b, index)->id) == 0);
    for (size_t row = 0; row < count; row++)
        if (times_ns[0][row] != times_ns[1][row] ||
            !(values[0][row] == values[1][row] || (isnan(values[0][row]) && isnan(values[1][row]))))
            fuzz_finding("row %zu is %.17g at %lld in bulk, and else %.17g at %lld", row,
                         values[0][row], (long long)times_ns[0][row], values[1][row],
                         (long long)times_ns[1][row]);
}

static void require_same_text(const char *in_bulk, const char *otherwise)
{
    if (!jk_text_equal(in_bulk, otherwise))
        fuzz_finding("in bulk it says '%s', and else '%s'", in_bulk ? in_bulk : "",
                     otherwise ? otherwise : "");
}

bool fuzz_bulk(const fuzz_input *input)
{
    fuzz_list columns;
    jk_read_options read = fuzz_read_options(input, &columns);
    fuzz_path path = long_log(input);
    jk_trace *traces[2] = {NULL, NULL};
    jk_error *errors[2] = {NULL, NULL};
    bool taken = false;
    for (size_t i = 0; i < 2; i++) {
        row_by_row = i;
        taken = jk_trace_read(path.text, &read, &traces[i], &errors[i]) == JK_OK;
    }
    row_by_row = false;
    require_same_text(jk_error_message(errors[0]), jk_error_message(errors[1]));
    if (taken) {
        for (size_t i = 0; jk_trace_warning(traces[0], i) || jk_trace_warning(traces[1], i); i++)
            require_same_text(jk_trace_warning(traces[0], i), jk_trace_warning(traces[1], i));
        FUZZ_REQUIRE(traces[0]->tracks.count == traces[1]->tracks.count &&
                     traces[0]->zero_ns == traces[1]->zero_ns);
        for (size_t i = 0; i < traces[0]->tracks.count; i++)
            require_same_track(traces[0], traces[1], i);
    }
    for (size_t i = 0; i < 2; i++) {
        jk_trace_free(traces[i]);
        jk_error_free(errors[i]);
    }
    return taken;
}
