/* `perf stat`: the joules of each interval with -I, or else of a whole run. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/format.h"
#include "formats/parts.h"
#include "formats/perf_line.h"
#include "formats/stamps.h"
#include "table/layout.h"
#include "table/pattern.h"

enum {
    MOST_EVENTS = 1024
};

static const struct {
    const char *events;
    const jk_part *part;
} parts[] = {
    {"*energy-pkg*", &jk_part_package},   {"*energy-cores*", &jk_part_cores},
    {"*energy-core*", &jk_part_one_core}, {"*energy-gpu*", &jk_part_integrated_gpu},
    {"*energy-ram*", &jk_part_dram},      {"*energy-psys*", &jk_part_platform},
};

/* The counts of one interval, or of one run. */
typedef struct batch {
    JK_ARRAY(jk_perf_count) counts;
    double elapsed_s; /* of a run, or NaN */
} batch;

typedef struct reader {
    const char *file;
    const jk_read_options *options;
    jk_trace *trace;
    jk_cells cells;
    batch first; /* decides the channels */
    batch open;
    size_t series;
    double end_s;    /* of the latest row */
    double offset_s; /* where the present run began */
    size_t runs;
    jk_skipped skipped;
} reader;

static const jk_perf_count *find_count(const batch *among, const jk_perf_count *wanted)
{
    for (size_t i = 0; i < among->counts.count; i++) {
        const jk_perf_count *one = &among->counts.items[i];
        if (strcmp(one->event, wanted->event) == 0 && strcmp(one->place, wanted->place) == 0)
            return one;
    }
    return NULL;
}

static const jk_part *part_of(const jk_perf_count *count)
{
    for (size_t i = 0; i < JK_LENGTH(parts); i++)
        if (jk_is_like(count->event, parts[i].events))
            return parts[i].part;
    return NULL;
}

/* Sockets, dies and CPUs are numbered as they first come. A single core is of no known socket. */
static long number_of(const batch *all, size_t index)
{
    const jk_perf_count *counts = all->counts.items;
    long number = 0;
    for (size_t i = 0; i < index; i++)
        number += strcmp(counts[i].event, counts[index].event) == 0;
    return !*counts[index].place                          ? JK_ALL_SOCKETS
           : part_of(&counts[index]) == &jk_part_one_core ? 0
                                                          : number;
}

static void add_channels(reader *state)
{
    jk_trace *trace = state->trace;
    size_t first_track = trace->tracks.count;
    const batch *all = &state->first;
    state->series = jk_trace_add_series(trace);
    for (size_t i = 0; i < all->counts.count; i++) {
        const jk_perf_count *count = &all->counts.items[i];
        const char *name =
            count->event + (strchr(count->event, '/') ? strcspn(count->event, "/") + 1 : 0);
        jk_channel channel = {
            .label = count->event, .quantity = JK_QUANTITY_ENERGY, .kind = JK_KIND_AMOUNT};
        channel.id = jk_names_format(&trace->names, "perf/%s%s%.*s", count->place,
                                     *count->place ? "/" : "", (int)strcspn(name, "/"), name);
        size_t track =
            jk_trace_add_track(trace, &(jk_track){.channel = channel, .series = state->series});
        if (track != JK_NO_INDEX && part_of(count))
            jk_part_describe(trace, track, part_of(count), number_of(all, i));
    }
    for (size_t i = 0; i < all->counts.count && !trace->failed; i++)
        if (part_of(&all->counts.items[i]))
            jk_part_nest(trace, first_track + i, part_of(&all->counts.items[i]), number_of(all, i));
    jk_trace_append(trace, state->series, 0, (const double[MOST_EVENTS]){0});
}

/* With -x or -j, perf does not say how long a run took. */
static jk_status length_of_run(reader *state, double *length_s, jk_error **error)
{
    const jk_perf_count *count = state->open.counts.items;
    *length_s = state->open.elapsed_s > 0 ? state->open.elapsed_s : state->options->assume_period_s;
    if (*length_s > 0)
        return JK_OK;
    for (size_t i = 1; i < state->open.counts.count && !(count->counted_s > 0); i++)
        count++;
    if (!(count->counted_s > 0))
        return jk_fail(error, JK_ERROR_INPUT, "Give that with --assume-period.",
                       "%s: it does not say how long the run took", state->file);
    *length_s = count->counted_s / (count->cpus >= 1 ? count->cpus : 1);
    if (!(count->cpus >= 1))
        jk_trace_warn(state->trace,
                      "%s does not say how long the run took, so one socket is assumed; with "
                      "more, the joules hold but the time is too long. --assume-period sets it",
                      state->file);
    return JK_OK;
}

static jk_status close_batch(reader *state, jk_error **error)
{
    batch *open = &state->open;
    if (open->counts.count == 0)
        return JK_OK;
    double time_s = open->counts.items[0].time_s;
    if (isnan(time_s) || state->runs == 0 || state->offset_s + time_s <= state->end_s) {
        state->offset_s = state->end_s;
        state->runs++;
    }
    if (isnan(time_s))
        JK_TRY(length_of_run(state, &time_s, error));
    state->end_s = state->offset_s + time_s;
    bool first = state->first.counts.count == 0;
    for (size_t i = 0; first && i < open->counts.count; i++)
        JK_TRACE_PUSH(state->trace, state->first.counts, open->counts.items[i]);
    if (first)
        add_channels(state);
    double values[MOST_EVENTS];
    for (size_t i = 0; i < state->first.counts.count; i++) {
        const jk_perf_count *count = find_count(open, &state->first.counts.items[i]);
        values[i] = count ? count->joules : NAN;
    }
    jk_trace_append(state->trace, state->series, jk_nanoseconds(state->end_s), values);
    open->counts.count = 0;
    open->elapsed_s = NAN;
    return jk_trace_check(state->trace, error);
}

static bool has_intervals(const reader *state)
{
    const batch *any = state->first.counts.count ? &state->first : &state->open;
    return any->counts.count && !isnan(any->counts.items[0].time_s);
}

static jk_status take_count(reader *state, const jk_perf_count *count, size_t line,
                            jk_error **error)
{
    batch *open = &state->open;
    /* An event that the processor lacks has no unit either. */
    if (!count->has_unit && isnan(count->joules))
        return JK_OK;
    if (!count->has_unit)
        return jk_fail(
            error, JK_ERROR_INPUT, "That version of perf does not scale it; use another.",
            "%s:%zu: %s is a raw count, and not in joules", state->file, line, count->event);
    /* --summary adds the intervals up once more. */
    if (isnan(count->time_s) && has_intervals(state))
        return JK_OK;
    bool repeated = find_count(open, count) != NULL;
    if (open->counts.count &&
        (isnan(count->time_s) ? repeated : count->time_s != open->counts.items[0].time_s))
        JK_TRY(close_batch(state, error));
    else if (repeated)
        return JK_OK;
    if (open->counts.count == MOST_EVENTS)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: there are more than %d events",
                       state->file, line, MOST_EVENTS);
    if (state->first.counts.count && !find_count(&state->first, count))
        jk_skip_line(&state->skipped, line);
    return JK_PUSH(open->counts, *count) ? JK_OK : jk_fail_memory(error);
}

static jk_status take_line(reader *state, const jk_line *line, jk_error **error)
{
    static const char started[] = "# started on ";
    jk_perf_count count;
    if (jk_text_starts(line->text, started) && !state->trace->calendar.known)
        jk_stamps_anchor(state->trace, line->text + strlen(started), 0);
    if (jk_is_like(line->text, "*Performance counter stats*(# runs)*"))
        jk_trace_warn(state->trace, "%s gives the mean of several runs", state->file);
    if (jk_is_like(line->text, "*seconds time elapsed*|*duration_time*")) {
        bool ends_run = jk_text_has(line->text, "elapsed") && !has_intervals(state);
        state->open.elapsed_s = jk_perf_read_elapsed_s(line->text, &state->cells);
        return ends_run ? close_batch(state, error) : JK_OK;
    }
    if (jk_perf_read_count(line->text, &state->cells, &count))
        return take_count(state, &count, line->number, error);
    if (count.has_unit)
        jk_skip_line(&state->skipped, line->number);
    return JK_OK;
}

static jk_status read_lines(reader *state, jk_input *input, jk_error **error)
{
    for (jk_line line = {.text = ""}; line.text;) {
        JK_TRY(jk_input_line(input, &line, error));
        if (line.text)
            JK_TRY(take_line(state, &line, error));
    }
    JK_TRY(close_batch(state, error));
    if (state->runs == 0)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Run perf stat -a -e power/energy-pkg/, as root, on a processor with RAPL.",
                       "%s: perf counted no energy in it", state->file);
    if (state->runs > 1)
        jk_trace_warn(state->trace, "%s holds %zu runs, which are laid end to end", state->file,
                      state->runs);
    jk_warn_skipped(state->trace, state->file, state->skipped);
    return JK_OK;
}

static jk_status read_log(jk_input *input, const jk_read_options *options, jk_trace *trace,
                          jk_error **error)
{
    reader state = {jk_input_name(input), options, trace, .open.elapsed_s = NAN};
    jk_status status = read_lines(&state, input, error);
    free(state.cells.texts.items);
    free(state.first.counts.items);
    free(state.open.counts.items);
    return status;
}

static bool recognises(const char *head, size_t size)
{
    return jk_layout_line_like(
        head, size, "*#*Joules*/energy-*|*<not *power/energy-*|Performance counter stats*", true);
}

const jk_format_ops jk_format_perf = {.name = "perf", .recognises = recognises, .read = read_log};
