#include "report/html/scene.h"

#include <math.h>
#include <stdlib.h>

#include "energy/curves/curve_sum.h"
#include "report/html/sections.h"

enum {
    MOST_SUBJECTS = 48,
    MOST_SHOWN = 8,
    ALL_SHOWN = 4, /* so few channels are shown whether they are in the total or not */
    LEAST_POINTS = 8000,
    JOB_STEPS = 512
};

static void add_strand(jk_scene *scene, jk_strand strand, jk_origin origin, const char *form)
{
    strand.name =
        jk_names_format(&scene->texts, "%s%s", jk_say_named(strand.name, origin).text, form);
    scene->texts.failed |= !JK_PUSH(scene->strands, strand);
}

static void add_channel(jk_scene *scene, size_t index, unsigned place, bool shown)
{
    const jk_curves *curves = &scene->result->curves[index];
    const jk_channel *channel = scene->result->sheet.figures->channels[index].channel;
    bool corrected = curves->corrected.count > 0;
    jk_strand strand = {.name = jk_channel_name(scene->result, channel),
                        .channel = channel,
                        .curve = &curves->raw,
                        .colour = place % JK_COLOURS,
                        .raw = corrected,
                        .shown = shown};
    add_strand(scene, strand, channel->origin, corrected ? ", raw" : "");
    strand.curve = &curves->corrected;
    strand.raw = false;
    if (corrected)
        add_strand(scene, strand, channel->origin, ", corrected");
    if (place == 0 && scene->main == JK_NO_INDEX)
        scene->main = scene->strands.count - 1;
}

static void add_total_strand(jk_scene *scene)
{
    if (!scene->total.count)
        return;
    scene->main = scene->strands.count;
    add_strand(scene, (jk_strand){"Total", .curve = &scene->total, .colour = JK_INK, .shown = true},
               scene->result->sheet.figures->total.origin, "");
}

/* Where the total has several parts. */
static void add_total(jk_scene *scene)
{
    const jk_figures *run = scene->result->sheet.figures;
    JK_ARRAY(const jk_curve *) parts = {0};
    for (size_t i = 0; i < run->channel_count; i++)
        if (run->channels[i].in_total && scene->result->curves[i].raw.count)
            scene->texts.failed |= !JK_PUSH(parts, jk_best_curve(&scene->result->curves[i]));
    if (parts.count > 1)
        scene->texts.failed |= !jk_curve_sum(parts.items, parts.count, &scene->total);
    add_total_strand(scene);
    free(parts.items);
}

/* Such as power.draw and power.draw.average on many cards: one line would hide the other. */
static bool repeats_another(const jk_scene *scene, const jk_energy *energy)
{
    const jk_figures *run = scene->result->sheet.figures;
    for (const jk_energy *other = run->channels; other < run->channels + run->channel_count;
         other++)
        if (jk_same_device(other->channel, energy->channel) &&
            other->raw_energy_j == energy->raw_energy_j && jk_scene_shows(scene, other->channel))
            return true;
    return false;
}

/* Those in the total come first. */
static void add_channels(jk_scene *scene)
{
    const jk_figures *run = scene->result->sheet.figures;
    unsigned place = 0;
    for (int in_total = 1; in_total >= 0; in_total--) {
        for (size_t i = 0; i < run->channel_count; i++) {
            if (run->channels[i].in_total != in_total || !scene->result->curves[i].raw.count)
                continue;
            bool few = !run->has_total || run->channel_count <= ALL_SHOWN;
            bool wanted = in_total || (few && !repeats_another(scene, &run->channels[i]));
            if (place < MOST_SUBJECTS)
                add_channel(scene, i, place, wanted && place < MOST_SHOWN);
            else
                scene->left_out++;
            place++;
        }
    }
}

/* Each node counts for as long as it ran, so the sum is not cut to the time that all share. */
static bool add_up_nodes(const jk_result *result, jk_curve *sum)
{
    const jk_figures *run = result->sheet.figures;
    if (!run->has_total || !run->interval_count)
        return true;
    double start_s = run->intervals->start_s;
    double step_s = (run->intervals[run->interval_count - 1].end_s - start_s) / JOB_STEPS;
    *sum = (jk_curve){.stepped = true, .step_s = step_s};
    if (!jk_curve_reserve(sum, JOB_STEPS + 1))
        return false;
    for (int i = 0; i <= JOB_STEPS; i++) {
        jk_interval step = {start_s + (i - 1) * step_s, start_s + i * step_s};
        jk_tally all = {0};
        for (size_t n = 0; n < result->nodes.count; n++) {
            jk_tally own = jk_curve_tally(&result->nodes.items[n].outline, &step, 1);
            all.energy_j += own.energy_j;
            all.seen_s += own.seen_s;
            all.gap_s += own.gap_s;
        }
        jk_curve_add_energy(sum, step.end_s, all.energy_j, all.gap_s > 1e-9 || all.seen_s < 1e-9);
    }
    jk_curve_finish(sum);
    return true;
}

/* A result of several nodes has only an outline of each one's total. */
static void add_nodes(jk_scene *scene)
{
    const jk_result *result = scene->result;
    scene->texts.failed |= !add_up_nodes(result, &scene->total);
    add_total_strand(scene);
    for (size_t i = 0; i < result->nodes.count; i++) {
        const jk_node *node = &result->nodes.items[i];
        jk_strand strand = {node->member.host ? node->member.host : "unnamed node",
                            .curve = &node->outline, .colour = (unsigned)(i % JK_COLOURS),
                            .shown = true};
        if (result->nodes.count <= JK_COLOURS && node->outline.count)
            add_strand(scene, strand, jk_figures_of(node->member.summary)->total.origin, "");
    }
}

/* The measured time. Around a command, it takes in some of the lead-in and the tail. */
static jk_interval view_of(const jk_scene *scene)
{
    const jk_figures *run = scene->result->sheet.figures;
    jk_interval view = {0, run->summary.duration_s};
    if (run->interval_count)
        view =
            (jk_interval){run->intervals[0].start_s, run->intervals[run->interval_count - 1].end_s};
    double margin_s = isnan(run->summary.machine_cpu_s) ? 0 : 0.1 * (view.end_s - view.start_s);
    jk_interval widest = {view.start_s - margin_s, view.end_s + margin_s};
    for (size_t i = 0; i < scene->strands.count; i++) {
        const jk_curve *curve = scene->strands.items[i].curve;
        view.start_s = fmin(view.start_s, fmax(widest.start_s, jk_curve_time(curve, 0)));
        view.end_s = fmax(view.end_s, fmin(widest.end_s, jk_curve_time(curve, curve->count - 1)));
    }
    return view.end_s > view.start_s ? view : (jk_interval){view.start_s - 0.5, view.end_s + 0.5};
}

/* Short curves are kept whole, and the long ones share the budget. */
static bool outline_strands(jk_scene *scene, size_t budget)
{
    size_t long_ones = 0;
    for (size_t i = 0; i < scene->strands.count; i++)
        long_ones += scene->strands.items[i].curve->count > LEAST_POINTS;
    size_t share = budget / (long_ones ? long_ones : 1);
    bool allocated = true;
    for (size_t i = 0; allocated && i < scene->strands.count; i++) {
        jk_strand *strand = &scene->strands.items[i];
        allocated = jk_outline_make(&strand->outline, strand->curve, scene->view,
                                    share > LEAST_POINTS ? share : LEAST_POINTS);
    }
    return allocated;
}

bool jk_scene_make(jk_scene *scene, const jk_result *result, const char *name, size_t budget)
{
    *scene = (jk_scene){.result = result, .name = name, .main = JK_NO_INDEX};
    if (result->nodes.count > 1) {
        add_nodes(scene);
    } else {
        add_total(scene);
        add_channels(scene);
    }
    scene->view = view_of(scene);
    return !scene->texts.failed && outline_strands(scene, budget) &&
           jk_lanes_make(&scene->lanes, result);
}

bool jk_scene_shows(const jk_scene *scene, const jk_channel *channel)
{
    for (size_t i = 0; i < scene->strands.count; i++)
        if (scene->strands.items[i].shown && scene->strands.items[i].channel == channel)
            return true;
    return false;
}

void jk_scene_free(jk_scene *scene)
{
    for (size_t i = 0; i < scene->strands.count; i++)
        jk_outline_free(&scene->strands.items[i].outline);
    free(scene->strands.items);
    jk_lanes_free(&scene->lanes);
    jk_curve_free(&scene->total);
    jk_names_free(&scene->texts);
}
