/* What counts as a finding, beside a sanitizer's report, a hang and too much memory. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "fuzz.h"
#include "trace/trace.h"

bool fuzz_verbose;
jk_error *fuzz_error;

void fuzz_finding(const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "FINDING: %s\n", jk_vformat(text, sizeof text, format, arguments));
    va_end(arguments);
    abort();
}

bool fuzz_ok(jk_status status)
{
    const char *message = jk_error_message(fuzz_error);
    if (status == JK_ERROR_MEMORY || status != jk_error_status(fuzz_error) ||
        (status != JK_OK && !*message))
        fuzz_finding("status %d with the message '%s'", status, message);
    if (fuzz_verbose && status != JK_OK)
        fprintf(stderr, "%s\n", message);
    jk_error_free(fuzz_error);
    fuzz_error = NULL;
    return status == JK_OK;
}

static FILE *stream;
static char *written;
static size_t written_size;

FILE *fuzz_stream(void)
{
    stream = open_memstream(&written, &written_size);
    FUZZ_REQUIRE(stream);
    return stream;
}

static void check_text(void)
{
    json_t *valid = json_stringn(written, written_size);
    if (!valid)
        fuzz_finding("text that is not UTF-8: %s", written);
    json_decref(valid);
    const char *control = strpbrk(written, "\a\b\r\033");
    if (control)
        fuzz_finding("a control character in text, before: %.200s", control + 1);
}

static void check_json(void)
{
    json_error_t fault;
    json_t *document = json_loadb(written, written_size, JSON_DECODE_INT_AS_REAL, &fault);
    if (!document)
        fuzz_finding("line %d of the JSON: %s", fault.line, fault.text);
    json_decref(document);
}

void fuzz_written(fuzz_form form, jk_status status)
{
    FUZZ_REQUIRE(fclose(stream) == 0);
    if (fuzz_ok(status) && form != FUZZ_BYTES)
        (form == FUZZ_JSON ? check_json : check_text)();
    free(written);
}

void fuzz_check_trace(const jk_trace *trace)
{
    for (const jk_series *series = trace->series.items;
         series && series < trace->series.items + trace->series.count; series++) {
        int64_t before_ns = -JK_TIME_LIMIT_NS;
        for (size_t row = 0; row < jk_series_count(series); row++) {
            FUZZ_REQUIRE(jk_series_time(series, row) >= before_ns);
            before_ns = jk_series_time(series, row);
        }
        FUZZ_REQUIRE(before_ns <= JK_TIME_LIMIT_NS);
        for (size_t i = 0; i < series->tracks.count; i++)
            FUZZ_REQUIRE(jk_track_count(&trace->tracks.items[series->tracks.items[i]]) ==
                         jk_series_count(series));
    }
    for (size_t i = 0; i < trace->regions.count; i++) {
        const jk_trace_region *region = &trace->regions.items[i];
        FUZZ_REQUIRE(region->start_ns >= -JK_TIME_LIMIT_NS && region->start_ns <= region->end_ns &&
                     region->end_ns <= JK_TIME_LIMIT_NS);
    }
}

static void check_energy(const jk_energy *energy)
{
    if (!energy || energy->status != JK_ENERGY_OK)
        return;
    double slack_j = 1e-9 * fabs(energy->energy_j);
    if (!isfinite(energy->energy_j) || !isfinite(energy->raw_energy_j) ||
        !(energy->low_j <= energy->energy_j + slack_j) ||
        !(energy->high_j >= energy->energy_j - slack_j))
        fuzz_finding("%s is ok with %g J (raw %g), from %g to %g",
                     energy->channel ? energy->channel->id : "the total", energy->energy_j,
                     energy->raw_energy_j, energy->low_j, energy->high_j);
}

static void check_summary(const jk_summary *summary)
{
    FUZZ_REQUIRE(summary->duration_s >= 0 && isfinite(summary->duration_s));
    check_energy(jk_summary_total(summary));
    for (size_t i = 0; jk_summary_channel(summary, i); i++)
        check_energy(jk_summary_channel(summary, i));
}

void fuzz_check_result(const jk_result *result)
{
    const jk_summary *whole = jk_result_summary(result);
    check_summary(whole);
    for (size_t i = 0; jk_summary_region(whole, i); i++)
        check_summary(jk_summary_region(whole, i));
    FUZZ_WRITE(jk_result_write, result);
}
