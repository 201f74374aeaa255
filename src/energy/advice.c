/* What to do about figures that the sensor could not resolve, or that the markers may have missed.
 */
#include <math.h>

#include "base/units.h"
#include "energy/analysis.h"

/* The half-width to aim for. */
static const double good_part = 0.1;

static const jk_source *unresolved_source(const jk_analysis *analysis, const jk_figures *figures)
{
    for (size_t i = 0; i < figures->channel_count; i++) {
        const jk_energy *energy = &figures->channels[i];
        if (energy->status == JK_ENERGY_UNRESOLVED && (energy->in_total || !figures->has_total))
            return &analysis->sources.items[i];
    }
    return NULL;
}

/* The error of an edge stays the same, so it shrinks in proportion as an occurrence grows. Over
 * repeats that the fit can pool, it shrinks with the root of their number. */
static void advise(jk_analysis *analysis, const jk_figures *figures, const jk_source *source,
                   size_t others)
{
    const jk_energy *energy = &figures->channels[source - analysis->sources.items];
    const jk_summary *summary = &figures->summary;
    double occurrences = (double)figures->interval_count;
    double length_s = summary->duration_s * analysis->result->sheet.runs / occurrences;
    double spacing_s = fmax(source->response.update_s, source->curves->raw.step_s);
    double excess =
        fmin(10, (energy->high_j - energy->low_j) / 2 / fmax(energy->energy_j, 1e-12) / good_part);
    double needed_s = fmax(fmax(excess, 3) * length_s,
                           source->method == JK_METHOD_FIT ? 2 * spacing_s : 5 * spacing_s);
    jk_names *names = &analysis->notes->names;
    const char *otherwise = "";
    /* Many repeats that did not help are most likely in step with the sensor. */
    if (source->method == JK_METHOD_FIT && occurrences >= 16)
        otherwise = ", or give its repeats pauses of random length, as -r does";
    else if (source->method == JK_METHOD_FIT)
        otherwise = jk_names_format(
            names, ", or occur %.0f times or more with random pauses between, as -r gives",
            ceil(occurrences * fmax(excess * excess, 9)));
    else if (source->response.kind != JK_RESPONSE_NONE || source->curves->raw.stepped)
        otherwise = ", or repeat it and use --method fit";
    jk_trace_warn(analysis->notes, "%s%s is unresolved on %s: make it last %s or more%s",
                  summary->name ? jk_names_format(names, "region '%s'", summary->name) : "the run",
                  others ? jk_names_format(names, " (like %zu more)", others) : "",
                  source->channel->id, jk_show(needed_s, JK_QUANTITY_TIME).text, otherwise);
}

static void warn_about_markers(jk_analysis *analysis)
{
    static const char advice[] =
        "if this is queued GPU work, wait for the GPU before each mark, as "
        "cudaDeviceSynchronize does";
    const jk_figures *run = analysis->result->sheet.figures;
    for (size_t i = 0; i < analysis->sources.count; i++) {
        const jk_source *source = &analysis->sources.items[i];
        if (run->has_total && !run->channels[i].in_total)
            continue;
        if (source->misalignment.late_s > 0)
            jk_trace_warn(analysis->notes, "%s: power's edges come about %s after the markers; %s",
                          source->channel->id,
                          jk_show(source->misalignment.late_s, JK_QUANTITY_TIME).text, advice);
        else if (source->misalignment.unmarked_edges)
            jk_trace_warn(analysis->notes,
                          "%s: many of power's edges do not fall on the markers; %s",
                          source->channel->id, advice);
    }
}

void jk_add_advice(jk_analysis *analysis)
{
    const jk_sheet *sheet = &analysis->result->sheet;
    const jk_figures *first = NULL;
    size_t others = 0;
    warn_about_markers(analysis);
    for (const jk_figures *one = sheet->figures; one < sheet->figures + sheet->count; one++)
        /* The group stands in for a kernel that is too short. */
        if (!one->summary.grouped && unresolved_source(analysis, one)) {
            others += first != NULL;
            first = first ? first : one;
        }
    if (first)
        advise(analysis, first, unresolved_source(analysis, first), others);
}
