/* What is particular to nvidia-smi's tables: a row for each GPU, and several views of its power. */
#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "catalog/nvidia.h"
#include "formats/rows.h"
#include "table/pattern.h"

enum {
    MOST_GPUS = 16
};

/* Whether rows come in bursts of `size`, with a much longer pause between one and the next. */
static bool comes_in_bursts(const jk_rows *rows, size_t size)
{
    const int64_t *times = rows->times_ns.items;
    size_t bursts = 0;
    size_t clear = 0;
    for (size_t next = size; next < rows->times_ns.count; next += size, bursts++) {
        int64_t longest = 0;
        for (size_t i = next - size + 1; i < next; i++)
            longest = times[i] - times[i - 1] > longest ? times[i] - times[i - 1] : longest;
        clear += (times[next] - times[next - 1]) / 3 > longest;
    }
    return bursts >= 2 && 10 * clear >= 9 * bursts;
}

/* The summed distance between each value and the one `lag` rows before it in `other`. */
static double distance(const double *values, const double *other, size_t count, size_t lag)
{
    double sum = 0;
    for (size_t i = lag; i < count; i++)
        sum += fmax(0, fabs(values[i] - other[i - lag]));
    return sum;
}

/* Whether each reading is much more like the one `size` rows before it than like the last. */
static bool takes_turns(const jk_rows *rows, size_t size)
{
    for (size_t i = 0; i < rows->table.columns; i++) {
        const jk_values *power = &rows->values[i];
        if (jk_is_power_draw(&rows->table.headings[i]) && power->count >= 3 * size)
            return distance(power->items, power->items, power->count, size) <
                   0.2 * distance(power->items, power->items, power->count, 1);
    }
    return false;
}

static bool has_whole_seconds(const jk_rows *rows)
{
    for (size_t i = 0; i < rows->times_ns.count; i++)
        if (rows->times_ns.items[i] % JK_NS_PER_S)
            return false;
    return true;
}

static void share_out(jk_rows *rows, jk_trace *trace, size_t gpus)
{
    for (size_t i = 0; i < rows->times_ns.count; i++)
        JK_TRACE_PUSH(trace, rows->device_of_row, (uint8_t)(i % gpus));
    if (trace->failed)
        return;
    for (size_t i = 0; i < gpus; i++)
        rows->devices[i] = (jk_log_device){.key = jk_names_format(&trace->names, "%zu", i),
                                           .model = rows->devices[0].model};
    rows->device_count = gpus;
    jk_trace_warn(trace,
                  "%s has no index column, but its rows come in groups of %zu, so they are "
                  "taken as that many GPUs",
                  rows->table.name, gpus);
}

/* Tells GPUs apart in a log that has a row for each but does not say which. */
static void find_gpus(jk_rows *rows, jk_trace *trace)
{
    /* Stamps cut to whole seconds make bursts of a single GPU's rows too. */
    bool coarse = has_whole_seconds(rows);
    for (size_t gpus = 2; gpus <= MOST_GPUS; gpus++)
        if (comes_in_bursts(rows, gpus) && (!coarse || takes_turns(rows, gpus))) {
            share_out(rows, trace, gpus);
            return;
        }
    for (size_t gpus = 2; gpus <= MOST_GPUS; gpus++)
        if (takes_turns(rows, gpus)) {
            jk_trace_warn(trace,
                          "%s has no index column and is taken as one GPU, but its readings "
                          "take turns as those of %zu would; if so, this is their average",
                          rows->table.name, gpus);
            return;
        }
}

/* An update can fall between a row's two reads, so that one view shows a reading a row later. */
static double distance_between(const jk_track *a, const jk_track *b)
{
    const double *x = a->values.items;
    const double *y = b->values.items;
    size_t count = a->values.count;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        if (!(i > 0 && x[i] == y[i - 1]) && !(i + 1 < count && x[i] == y[i + 1]))
            sum += fmax(0, fabs(x[i] - y[i]));
    return sum;
}

static bool has_readings(const jk_track *track)
{
    for (size_t i = 0; track && i < track->values.count; i++)
        if (!isnan(track->values.items[i]))
            return true;
    return false;
}

/* power.draw is one of the other two views, and a log that has either beside it shows which. */
static jk_nvidia_view view_by_likeness(jk_track *const views[3])
{
    const jk_track *draw = views[JK_NVIDIA_DEFAULT];
    const jk_track *instant = views[JK_NVIDIA_INSTANT];
    const jk_track *average = views[JK_NVIDIA_AVERAGE];
    if (instant && average && has_readings(instant) && has_readings(average))
        return distance_between(draw, instant) < distance_between(draw, average)
                   ? JK_NVIDIA_INSTANT
                   : JK_NVIDIA_AVERAGE;
    const jk_track *other = has_readings(instant) ? instant : average;
    if (!other || !has_readings(other))
        return JK_NVIDIA_DEFAULT;
    double movement = distance(other->values.items, other->values.items, other->values.count, 1);
    bool same = distance_between(draw, other) <= 0.25 * movement;
    return same == (other == instant) ? JK_NVIDIA_INSTANT : JK_NVIDIA_AVERAGE;
}

/* Makes views of one GPU out of its power.draw channels. */
static void describe_views(jk_trace *trace, const jk_log_device *gpu, const char *driver)
{
    jk_track *views[3] = {NULL};
    for (size_t i = gpu->first_track; i < gpu->end_track; i++) {
        jk_track *track = &trace->tracks.items[i];
        jk_heading heading;
        jk_heading_parse(&heading, track->channel.label);
        if (!jk_is_power_draw(&heading) || track->channel.quantity != JK_QUANTITY_POWER)
            continue;
        bool instant = jk_heading_mentions(&heading, "instant");
        bool average = jk_heading_mentions(&heading, "average");
        views[instant   ? JK_NVIDIA_INSTANT
              : average ? JK_NVIDIA_AVERAGE
                        : JK_NVIDIA_DEFAULT] = track;
    }
    jk_nvidia_family family = jk_nvidia_family_of(gpu->model, 0);
    for (jk_nvidia_view place = 0; place < 3; place++) {
        if (!views[place])
            continue;
        jk_nvidia_view view = place == JK_NVIDIA_DEFAULT ? view_by_likeness(views) : place;
        if (view == JK_NVIDIA_DEFAULT)
            view = jk_nvidia_default_view(family, driver);
        jk_channel *channel = &views[place]->channel;
        jk_nvidia_describe(channel, family, view);
        if (!channel->response)
            jk_trace_warn(trace,
                          "the response of %s is not known for this GPU, so it is not "
                          "corrected unless --response gives one",
                          channel->label);
    }
}

/* On Grace Hopper, module.power.draw holds the GPU, the CPU and their memories. */
static void describe_module(jk_trace *trace, const jk_log_device *gpu)
{
    const char *module = NULL;
    for (size_t i = gpu->first_track; i < gpu->end_track; i++) {
        jk_channel *channel = &trace->tracks.items[i].channel;
        if (!jk_is_like(channel->label, "module*power*draw*") ||
            !has_readings(&trace->tracks.items[i]))
            continue;
        module = module ? module : channel->id;
        channel->device = module;
        channel->role = JK_ROLE_MODULE;
        channel->counting = JK_COUNTING_PART;
    }
    for (size_t i = gpu->first_track; i < gpu->end_track; i++) {
        jk_channel *channel = &trace->tracks.items[i].channel;
        if (channel->role == JK_ROLE_GPU && channel->counting == JK_COUNTING_PART)
            channel->parent = module;
    }
}

static const jk_tool nvidia_smi = {
    .name = "nvidia-smi",
    .gpu = "gpu",
    .remedy = "Have nvidia-smi query power.draw.",
    .read = jk_nvidia_smi_read,
};

jk_status jk_nvidia_smi_read(jk_rows *rows, jk_error **error)
{
    rows->tool = &nvidia_smi;
    JK_TRY(jk_rows_read(rows, error));
    if (rows->columns.device == JK_NO_INDEX)
        find_gpus(rows, rows->trace);
    JK_TRY(jk_rows_store(rows, error));
    for (size_t i = 0; i < rows->device_count; i++) {
        describe_views(rows->trace, &rows->devices[i], rows->driver);
        describe_module(rows->trace, &rows->devices[i]);
    }
    return JK_OK;
}

static jk_status read_log(jk_input *input, const jk_read_options *options, jk_trace *trace,
                          jk_error **error)
{
    jk_rows rows = {
        .tool = &nvidia_smi, .options = options, .trace = trace, .columns.nvidia = true};
    return jk_rows_take(&rows, input, error);
}

/* Its tables are read as any other, and then known by their columns. It needs naming only when it
 * has neither a header nor units. */
const jk_format_ops jk_format_nvidia_smi = {.name = "nvidia-smi", .read = read_log};
