#include <csv.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/spreadsheet.h"
#include "base/text.h"
#include "report/document.h"
#include "report/writers.h"

const jk_words jk_methods = JK_WORDS("mixed", "raw", "derivative", "fit");
const jk_words jk_statuses = JK_WORDS("ok", "partial", "unresolved", "missing");

jk_status jk_result_write(const jk_result *result, jk_report_format format, FILE *stream,
                          jk_error **error)
{
    JK_TRY(jk_check_report(result, format, stream, error));
    if (format == JK_REPORT_JSON)
        return jk_finish_report(jk_result_json(result, stream), stream, error);
    return jk_finish_report(jk_result_text(result, format == JK_REPORT_VERBOSE_TEXT, stream),
                            stream, error);
}

jk_status jk_trace_write_channels(const jk_trace *trace, jk_report_format format, FILE *stream,
                                  jk_error **error)
{
    JK_TRY(jk_check_report(trace, format, stream, error));
    if (format == JK_REPORT_JSON)
        return jk_finish_report(jk_channels_json(trace, stream), stream, error);
    return jk_finish_report(jk_channels_text(trace, format == JK_REPORT_VERBOSE_TEXT, stream),
                            stream, error);
}

static void write_watts(double watts, FILE *stream)
{
    char text[32];
    fprintf(stream, ",%s", isnan(watts) ? "" : jk_format(text, sizeof text, "%.7g", watts));
}

static void write_curve(const jk_channel *channel, const jk_curves *curves, FILE *stream)
{
    const jk_curve *best = jk_best_curve(curves);
    /* The ids that we make begin with a letter, but a recording may come from anyone. */
    char id[4096];
    jk_format(id, sizeof id, "%s%s", jk_needs_apostrophe(channel->id) ? "'" : "", channel->id);
    for (size_t i = 0; i < best->count; i++) {
        char time[48];
        csv_fwrite(stream, id, strlen(id));
        fprintf(stream, ",%s,%s", jk_word(&jk_origins, channel->origin),
                jk_format(time, sizeof time, "%.6f", jk_curve_time(best, i)));
        write_watts(jk_curve_power_at(&curves->raw, jk_curve_time(best, i)), stream);
        write_watts(jk_curve_power(best, i), stream);
        fputc('\n', stream);
    }
}

jk_status jk_result_write_curves(const jk_result *result, FILE *stream, jk_error **error)
{
    JK_TRY(jk_check_report(result, JK_REPORT_TEXT, stream, error));
    fputs("channel,origin,time_s,raw_w,corrected_w\n", stream);
    for (size_t i = 0; i < result->channel_count; i++)
        write_curve(jk_trace_channel(result->about, i), &result->curves[i], stream);
    return jk_finish_report(true, stream, error);
}
