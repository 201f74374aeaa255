/* Each channel's raw and corrected power over time, one channel after another. */
#include <math.h>

#include "base/error.h"
#include "export/cursor.h"
#include "export/frame.h"
#include "report/digits.h"
#include "report/document.h"
#include "report/writers.h"

enum {
    POWER_DIGITS = 7
};

typedef struct table {
    const jk_result *result;
    size_t channel, point;
    jk_cursor raw;
} table;

static bool next_row(void *context, jk_value *row)
{
    table *rows = context;
    const jk_curves *all = rows->result->curves;
    for (; rows->channel < rows->result->channel_count; rows->channel++, rows->point = 0) {
        const jk_curve *best = jk_best_curve(&all[rows->channel]);
        if (rows->point == best->count)
            continue;
        if (rows->point == 0)
            rows->raw = (jk_cursor){.curve = &all[rows->channel].raw};
        const jk_channel *channel = jk_trace_channel(rows->result->about, rows->channel);
        double time_s = jk_curve_time(best, rows->point);
        row[0].text = channel->id;
        row[1].text = jk_word(&jk_origins, channel->origin);
        row[2].number = round(time_s * 1e6) / 1e6;
        row[3].number = jk_digits_round_to(jk_cursor_power_at(&rows->raw, time_s), POWER_DIGITS);
        row[4].number = jk_digits_round_to(jk_curve_power(best, rows->point++), POWER_DIGITS);
        return true;
    }
    return false;
}

jk_status jk_result_write_curves(const jk_result *result, FILE *stream, jk_error **error)
{
    static const jk_field fields[] = {{"channel", JK_FIELD_TEXT},
                                      {"origin", JK_FIELD_TEXT},
                                      {"time_s", JK_FIELD_NUMBER},
                                      {"raw_w", JK_FIELD_NUMBER},
                                      {"corrected_w", JK_FIELD_NUMBER}};
    JK_TRY(jk_check_report(result, JK_REPORT_TEXT, stream, error));
    jk_frame frame = {fields, JK_LENGTH(fields), next_row, &(table){.result = result}};
    JK_TRY(jk_frame_write_csv(&frame, stream, error));
    return jk_finish_report(true, stream, error);
}
