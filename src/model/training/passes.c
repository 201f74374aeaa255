/* A recording's runs, cut into windows and regions, each with its counters and corrected power. */
#include "base/error.h"
#include "base/text.h"
#include "energy/curves/levels.h"
#include "energy/response.h"
#include "energy/result.h"
#include "model/training/training.h"
#include "trace/pick.h"

/* Of a stretch's time, in which its power and its counters must have been seen. */
#define SEEN_PART 0.98

typedef struct counter {
    jk_curve curve;
    size_t column;
    double scale;
} counter;

typedef struct cutter {
    jk_training *training;
    const jk_trace *trace;
    const char *file;
    const char *workload;
    const char *power;
    jk_result *result;
    JK_ARRAY(size_t) parts; /* the result's channels whose sum is the power */
    JK_ARRAY(counter) counters;
    jk_curve states[JK_STATES];
    jk_origin origin;
    double window_s;
} cutter;

static const jk_channel *part_channel(const cutter *cut, size_t part)
{
    return jk_trace_channel(cut->result->about, cut->parts.items[part]);
}

/* A window should hold two updates of the sensor, and a boxcar's whole length. */
static double least_window_s(const jk_channel *channel, const jk_curve *raw)
{
    jk_response response = {0};
    if (channel->response && jk_response_parse(channel->response, &response, NULL) != JK_OK)
        return 0;
    double filter_s = response.constant_s / (response.kind == JK_RESPONSE_LAG ? 2 : 1);
    return fmax(filter_s, 2 * fmax(response.update_s, raw->step_s));
}

static jk_status choose_power(cutter *cut, jk_error **error)
{
    jk_training *training = cut->training;
    const jk_result *result = cut->result;
    size_t named = JK_NO_INDEX;
    char ids[1024] = "";
    if (training->options.power)
        JK_TRY(jk_trace_pick(result->about, training->options.power, true, &named, error));
    cut->window_s = JK_USUAL_WINDOW_S;
    for (size_t i = 0; i < result->channel_count; i++) {
        const jk_energy *energy = &result->sheet.figures->channels[i];
        if (named == JK_NO_INDEX ? !energy->in_total : i != named)
            continue;
        JK_TRACE_PUSH(training->notes, cut->parts, i);
        jk_text_append(ids, sizeof ids, "+", energy->channel->id);
        cut->origin = energy->origin > cut->origin ? energy->origin : cut->origin;
        cut->window_s =
            fmax(cut->window_s, least_window_s(energy->channel, &result->curves[i].raw));
    }
    if (cut->parts.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, "Give --power CHANNEL, or --total A+B.",
                       "%s: its channels have no total, so the power to learn is not known",
                       cut->file);
    cut->window_s = training->options.window_s > 0 ? training->options.window_s : cut->window_s;
    cut->power = jk_names_keep(&training->notes->names, ids);
    return JK_OK;
}

static void open_curves(cutter *cut)
{
    jk_trace *notes = cut->training->notes;
    const jk_channel *first = NULL;
    for (size_t i = 0; i < cut->trace->tracks.count && !notes->failed; i++) {
        const jk_track *track = &cut->trace->tracks.items[i];
        const jk_channel *channel = &track->channel;
        if (!jk_channel_is_counter(channel))
            continue;
        bool percent = channel->quantity == JK_QUANTITY_LOAD;
        counter own = {.column = jk_training_column_for(
                           cut->training, channel->id + sizeof JK_COUNTER_PREFIX - 1, percent,
                           channel->kind == JK_KIND_CUMULATIVE),
                       .scale = percent ? 100 : 1};
        first = first ? first : channel;
        if (!jk_level_curve(cut->trace, track, &own.curve) || !JK_PUSH(cut->counters, own)) {
            jk_curve_free(&own.curve);
            notes->failed = true;
        }
    }
    for (size_t i = 0; i < JK_STATES; i++) {
        const jk_track *track =
            jk_state_track(cut->trace, (jk_use)(JK_USE_FREQUENCY + i), first, part_channel(cut, 0));
        notes->failed |= !jk_level_curve(cut->trace, track, &cut->states[i]);
    }
}

static void measure(cutter *cut, const jk_interval *times, size_t count, jk_stretch *stretch)
{
    jk_training *training = cut->training;
    *stretch = (jk_stretch){cut->workload, training->passes.count + 1, cut->origin, .time_s = NAN,
                            .power = cut->power};
    for (size_t i = 0; i < count; i++)
        stretch->duration_s += times[i].end_s - times[i].start_s;
    for (size_t i = 0; i < cut->parts.count; i++)
        stretch->power_w += jk_curve_mean(jk_best_curve(&cut->result->curves[cut->parts.items[i]]),
                                          times, count, SEEN_PART);
    for (size_t i = 0; i < JK_STATES; i++)
        stretch->states[i] = jk_curve_mean(&cut->states[i], times, count, 0) *
                             jk_state_scale((jk_use)(JK_USE_FREQUENCY + i));
    training->stretches++;
    if (!jk_stretch_widen(training, stretch, &training->pool))
        return;
    for (size_t i = 0; i < cut->counters.count; i++) {
        const counter *own = &cut->counters.items[i];
        stretch->values[own->column] = own->scale * jk_curve_mean(&own->curve, times, count, 0.5);
    }
}

/* Windows end at readings of the slowest counter, so that none of its counts is split. */
static void cut_windows(cutter *cut, jk_interval run, jk_pass *pass)
{
    const jk_curve *slowest = NULL;
    for (size_t i = 0; i < cut->counters.count; i++) {
        const jk_curve *curve = &cut->counters.items[i].curve;
        slowest = curve->count && (!slowest || curve->step_s > slowest->step_s) ? curve : slowest;
    }
    for (double start_s = run.start_s; slowest && start_s < run.end_s;) {
        double wanted_s = fmax(cut->window_s - slowest->step_s / 2, slowest->step_s / 2);
        size_t point = jk_curve_find(slowest, start_s + fmax(wanted_s, 5e-4));
        jk_interval time = {start_s,
                            point < slowest->count ? jk_curve_time(slowest, point) : run.end_s};
        if (time.end_s > run.end_s - cut->window_s / 2 || time.end_s <= start_s)
            time.end_s = run.end_s;
        jk_stretch window;
        measure(cut, &time, 1, &window);
        window.time_s = start_s - run.start_s;
        JK_TRACE_PUSH(cut->training->notes, pass->windows, window);
        start_s = time.end_s;
    }
}

/* The result knows better than its curves what repeats have resolved. A kernel's total is its GPU's
 * alone, which on a Jetson is a rail within the run's. */
static void take_region_power(cutter *cut, const jk_figures *region, jk_stretch *stretch)
{
    const jk_energy *energy = &region->channels[cut->parts.items[0]];
    if (!cut->training->options.power)
        energy = &region->total;
    char ids[1024] = "";
    for (size_t i = 0; energy == &region->total && i < region->channel_count; i++)
        if (region->channels[i].in_total)
            jk_text_append(ids, sizeof ids, "+", region->channels[i].channel->id);
    if (*ids && region->summary.on_gpu)
        stretch->power = jk_names_keep(&cut->training->notes->names, ids);
    bool known = energy->status == JK_ENERGY_OK && energy->energy_j > 0;
    stretch->power_w = known ? energy->energy_j / stretch->duration_s : NAN;
}

static void cut_regions(cutter *cut, const jk_figures *run, jk_pass *pass)
{
    jk_trace *notes = cut->training->notes;
    for (const jk_figures *region = run + 1; region <= run + run->region_count; region++) {
        if (jk_text_equal(region->summary.name, JK_KERNEL_GROUP))
            continue;
        jk_stretch stretch;
        measure(cut, region->intervals, region->interval_count, &stretch);
        stretch.name = jk_names_keep(&notes->names, region->summary.name);
        stretch.count = region->summary.count;
        take_region_power(cut, region, &stretch);
        JK_TRACE_PUSH(notes, pass->regions, stretch);
    }
}

static void add_pass(cutter *cut, const jk_figures *run)
{
    jk_training *training = cut->training;
    jk_pass pass = {.file = cut->file};
    if (run->interval_count == 0)
        return;
    if (run->summary.exit_status > 0)
        jk_trace_warn(training->notes, "%s: its command ended with status %d", cut->file,
                      run->summary.exit_status);
    measure(cut, run->intervals, run->interval_count, &pass.whole);
    cut_windows(cut, run->intervals[0], &pass);
    cut_regions(cut, run, &pass);
    if (JK_PUSH(training->passes, pass))
        return;
    training->notes->failed = true;
    free(pass.windows.items);
    free(pass.regions.items);
}

static jk_status add_passes(cutter *cut, jk_error **error)
{
    jk_trace *notes = cut->training->notes;
    JK_TRY(jk_analyze(cut->trace, cut->training->options.analysis, &cut->result, error));
    JK_TRY(choose_power(cut, error));
    JK_TRY(jk_trace_check(notes, error));
    open_curves(cut);
    const jk_result *result = cut->result;
    if (result->runs.count == 0)
        add_pass(cut, result->sheet.figures);
    for (size_t i = 0; i < result->runs.count; i++)
        if (result->runs.items[i].in_mean)
            add_pass(cut, result->runs.items[i].figures);
    const char *warning = NULL;
    for (size_t i = 0; (warning = jk_result_warning(result, i)); i++)
        if (jk_text_starts(warning, cut->file))
            jk_trace_warn(notes, "%s", warning);
        else
            jk_trace_warn(notes, "%s: %s", cut->file, warning);
    return jk_training_check(cut->training, error);
}

jk_status jk_training_add_trace(jk_training *training, const jk_trace *trace, const char *name,
                                const char *workload, jk_error **error)
{
    if (!training || !trace)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_training_add_trace was given NULL");
    jk_names *names = &training->notes->names;
    cutter cut = {training, trace, .file = jk_names_keep(names, name ? name : "the recording")};
    workload = workload && *workload ? workload : jk_trace_metadata(trace, "command");
    cut.workload = workload && *workload ? jk_names_keep(names, workload) : cut.file;
    training->joined = false;
    jk_status status = add_passes(&cut, error);
    for (size_t i = 0; i < cut.counters.count; i++)
        jk_curve_free(&cut.counters.items[i].curve);
    for (size_t i = 0; i < JK_STATES; i++)
        jk_curve_free(&cut.states[i]);
    free(cut.counters.items);
    free(cut.parts.items);
    jk_result_free(cut.result);
    return status;
}
