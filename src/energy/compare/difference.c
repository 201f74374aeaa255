/* The change from one result to another, with its interval. */
#include "energy/compare/difference.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/statistics.h"
#include "base/text.h"

/* A run or a region, on both sides. */
typedef struct row {
    const char *name;
    const char *unit;
    const jk_figures *figures[2];
    jk_moments runs[2];
} row;

typedef struct differ {
    jk_difference *difference;
    const jk_result *results[2];
    jk_diff_options options;
    JK_ARRAY(row) rows;
    jk_map by_name;
} differ;

static double amount_of(const jk_figures *figures, const char *unit)
{
    for (size_t i = 0; unit && figures && i < figures->work_count; i++)
        if (jk_text_equal(figures->work[i].unit, unit))
            return figures->work[i].amount;
    return unit ? NAN : 1;
}

static size_t row_of(differ *state, const jk_figures *figures)
{
    jk_trace *about = state->difference->about;
    const char *name = jk_names_keep(&about->names, figures->summary.name);
    if (state->options.region && !jk_text_equal(name, state->options.region))
        return JK_NO_INDEX;
    if (jk_map_get(&state->by_name, (uintptr_t)name) == JK_NO_INDEX)
        about->failed |= !JK_PUSH(state->rows, (row){.name = name}) ||
                         !jk_map_set(&state->by_name, (uintptr_t)name, state->rows.count - 1);
    return jk_map_get(&state->by_name, (uintptr_t)name);
}

static const char *choose_unit(differ *state, const row *one)
{
    const char *wanted = state->options.per;
    for (size_t i = 0; one->figures[0] && i < one->figures[0]->work_count; i++) {
        const char *unit = one->figures[0]->work[i].unit;
        if ((!wanted || jk_text_equal(unit, wanted)) && amount_of(one->figures[1], unit) > 0)
            return jk_names_keep(&state->difference->about->names, unit);
    }
    return NULL;
}

static void gather(differ *state)
{
    for (int side = 0; side < 2; side++) {
        const jk_sheet *sheet = &state->results[side]->sheet;
        for (size_t i = 0, at; i < sheet->count; i++)
            if ((at = row_of(state, &sheet->figures[i])) != JK_NO_INDEX)
                state->rows.items[at].figures[side] = &sheet->figures[i];
    }
    for (size_t i = 0; i < state->rows.count; i++)
        state->rows.items[i].unit = choose_unit(state, &state->rows.items[i]);
    for (int side = 0; side < 2; side++)
        for (size_t r = 0; r < state->results[side]->runs.count; r++) {
            const jk_sheet *run = &state->results[side]->runs.items[r];
            for (size_t i = 0, at; run->in_mean && i < run->count; i++)
                if ((at = row_of(state, &run->figures[i])) != JK_NO_INDEX)
                    jk_moments_add(&state->rows.items[at].runs[side],
                                   run->figures[i].total.energy_j /
                                       amount_of(&run->figures[i], state->rows.items[at].unit));
        }
}

/* Welch's interval for the log of the ratio. A side that ran once is taken to vary as the other
 * does. */
static double scatter_of(const jk_moments runs[2])
{
    double variance[2];
    double freedom[2];
    for (int side = 0; side < 2; side++) {
        const jk_moments *known = runs[side].count > 1 ? &runs[side] : &runs[!side];
        variance[side] =
            pow(jk_moments_stdev(known) / known->mean, 2) / fmax(1, (double)runs[side].count);
        freedom[side] = (double)known->count - 1;
    }
    double sum = variance[0] + variance[1];
    if (!(sum > 0))
        return 0;
    double welch =
        sum * sum /
        (variance[0] * variance[0] / freedom[0] + variance[1] * variance[1] / freedom[1]);
    return jk_student_t((size_t)fmax(1, welch)) * sqrt(sum);
}

static jk_change change_of(const row *one)
{
    double joules[2] = {NAN, NAN};
    double half = scatter_of(one->runs);
    for (int side = 0; side < 2; side++) {
        const jk_energy *total = one->figures[side] ? &one->figures[side]->total : NULL;
        if (!total)
            continue;
        joules[side] = total->energy_j / amount_of(one->figures[side], one->unit);
        half = hypot(half, total->noise_j / total->energy_j);
        if (total->status == JK_ENERGY_UNRESOLVED)
            half = hypot(half, (total->high_j - total->low_j) / 2 / total->energy_j);
    }
    double ratio = joules[0] > 0 ? joules[1] / joules[0] : NAN;
    return (jk_change){sizeof(jk_change),
                       one->name,
                       one->unit,
                       joules[0],
                       joules[1],
                       100 * (ratio - 1),
                       100 * (ratio * fmax(0, 1 - half) - 1),
                       half < 1 ? 100 * (ratio / (1 - half) - 1) : INFINITY};
}

static jk_verdict judge(const jk_difference *difference)
{
    const jk_change *change = difference->changes.items;
    if (difference->comparable && change->low_pct > difference->limit_pct)
        return JK_VERDICT_ABOVE;
    return difference->comparable && change->high_pct <= difference->limit_pct ? JK_VERDICT_WITHIN
                                                                               : JK_VERDICT_UNSURE;
}

static void copy_warnings(differ *state)
{
    jk_trace *about = state->difference->about;
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; jk_result_warning(state->results[side], i); i++)
            jk_trace_warn(about, "%s: %s", side ? "B" : "A",
                          jk_result_warning(state->results[side], i));
    if (state->difference->runs[0] < 2 && state->difference->runs[1] < 2)
        jk_trace_warn(
            about, "each ran once, so the interval leaves out how much runs vary; -r repeats them");
}

static jk_status compare(differ *state, jk_error **error)
{
    jk_difference *difference = state->difference;
    const char *per = state->options.per;
    for (int side = 0; side < 2; side++) {
        const jk_sheet *sheet = &state->results[side]->sheet;
        if (!sheet->figures->has_total)
            return jk_fail(error, JK_ERROR_INPUT, "Name the channels that add up with --total A+B.",
                           "%s has no total", side ? "B" : "A");
        difference->runs[side] = sheet->runs;
        difference->origin = sheet->figures->total.origin > difference->origin
                                 ? sheet->figures->total.origin
                                 : difference->origin;
    }
    gather(state);
    JK_TRY(jk_trace_check(difference->about, error));
    if (state->rows.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "neither has a region '%s'",
                       state->options.region);
    if (per && !jk_text_equal(per, "run") && !state->rows.items->unit)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "A and B do not both have work in '%s'", per);
    for (size_t i = 0; i < state->rows.count; i++)
        JK_TRACE_PUSH(difference->about, difference->changes, change_of(&state->rows.items[i]));
    jk_compare_circumstances(difference, state->results, state->rows.items->figures);
    copy_warnings(state);
    JK_TRY(jk_trace_check(difference->about, error));
    difference->limit_pct = state->options.guard ? state->options.limit_pct : NAN;
    difference->verdict = state->options.guard ? judge(difference) : JK_VERDICT_NONE;
    return JK_OK;
}

jk_status jk_diff(const jk_result *a, const jk_result *b, const jk_diff_options *options,
                  jk_difference **difference, jk_error **error)
{
    if (!a || !b || !difference)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_diff was given NULL");
    differ state = {.results = {a, b}};
    *difference = NULL;
    JK_TRY(jk_sized_copy(&state.options, sizeof state.options, options, error));
    state.difference = calloc(1, sizeof *state.difference);
    bool allocated = state.difference && (state.difference->about = jk_trace_new());
    jk_status status = allocated ? compare(&state, error) : jk_fail_memory(error);
    *difference = status == JK_OK ? state.difference : NULL;
    if (status != JK_OK)
        jk_difference_free(state.difference);
    free(state.rows.items);
    jk_map_free(&state.by_name);
    return status;
}

void jk_difference_free(jk_difference *difference)
{
    if (!difference)
        return;
    jk_trace_free(difference->about);
    free(difference->changes.items);
    free(difference->settings.items);
    free(difference);
}

const jk_change *jk_difference_change(const jk_difference *difference, size_t index)
{
    return difference && index < difference->changes.count ? &difference->changes.items[index]
                                                           : NULL;
}

jk_verdict jk_difference_verdict(const jk_difference *difference)
{
    return difference ? difference->verdict : JK_VERDICT_NONE;
}

const char *jk_difference_warning(const jk_difference *difference, size_t index)
{
    return difference ? jk_trace_warning(difference->about, index) : NULL;
}
