/* What `trigger` found, as text or JSON. */
#include "jobs/shots.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/statistics.h"
#include "report/document.h"
#include "report/grid.h"
#include "report/writers.h"
#include "trace/head.h"

typedef struct lag {
    double median_s;
    jk_moments moments;
} lag;

static bool sum_up(const jk_shots *shots, lag *found)
{
    double *lags_s = calloc(shots->all.count + 1, sizeof *lags_s);
    *found = (lag){0};
    if (!lags_s)
        return false;
    for (size_t i = 0; i < shots->all.count; i++) {
        lags_s[found->moments.count] = shots->all.items[i].lag_s;
        jk_moments_add(&found->moments, shots->all.items[i].lag_s);
    }
    found->median_s = jk_median(lags_s, found->moments.count);
    free(lags_s);
    return true;
}

static bool write_json(const jk_shots *shots, lag found, FILE *stream)
{
    json_t *list = json_array();
    for (size_t i = 0; i < shots->all.count; i++)
        list = jk_json_append(list, json_pack("{sI so}", "sent_utc_ns",
                                              (json_int_t)shots->all.items[i].sent_utc_ns, "lag_s",
                                              jk_json_number(shots->all.items[i].lag_s)));
    // clang-format off
    json_t *members = json_pack("{ss ss? ss? so so so so so}",
        "trigger", shots->trigger, "against", shots->against,
        "origin", shots->against ? jk_word(&jk_origins, shots->origin) : NULL,
        "lag_s", jk_json_number(found.median_s),
        "lag_stdev_s", jk_json_number(jk_moments_stdev(&found.moments)),
        "delay_s", jk_json_number(shots->delay_s + found.median_s),
        "against_delay_s", jk_json_number(shots->against_delay_s - found.median_s),
        "shots", list);
    // clang-format on
    return jk_write_document(members, shots->notes, stream);
}

static void write_text(const jk_shots *shots, lag found, bool verbose, FILE *stream)
{
    jk_print_line(stream, "Fired %s %zu time(s).", shots->trigger, shots->all.count);
    for (size_t i = 0; verbose && shots->against && i < shots->all.count; i++)
        jk_print_line(stream, "  %zu: %+.3f ms", i + 1, 1e3 * shots->all.items[i].lag_s);
    if (shots->against) {
        jk_print_line(
            stream, "Beyond their delays, it comes %.3f ms %s %s (%s; from %+.3f to %+.3f ms).",
            1e3 * fabs(found.median_s), found.median_s < 0 ? "before" : "after", shots->against,
            jk_word(&jk_origins, shots->origin), 1e3 * found.moments.min, 1e3 * found.moments.max);
        jk_print_line(stream,
                      "To line them up, give it delay=%.3fms, or give the other delay=%.3fms.",
                      1e3 * (shots->delay_s + found.median_s),
                      1e3 * (shots->against_delay_s - found.median_s));
    }
    jk_warnings_text(shots->notes, stream);
}

jk_status jk_shots_write(const jk_shots *shots, jk_report_format format, FILE *stream,
                         jk_error **error)
{
    lag found;
    JK_TRY(jk_check_report(shots, format, stream, error));
    bool allocated = sum_up(shots, &found);
    if (allocated && format == JK_REPORT_JSON)
        allocated = write_json(shots, found, stream);
    else if (allocated)
        write_text(shots, found, format == JK_REPORT_VERBOSE_TEXT, stream);
    return jk_finish_report(allocated, stream, error);
}
