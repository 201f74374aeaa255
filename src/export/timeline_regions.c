#include "export/timeline_regions.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "formats/regions.h"
#include "report/writers.h"
#include "trace/head.h"

/* Regions of one rank that have the same name and times have the same energy. */
typedef struct energies {
    JK_ARRAY(const jk_energy *) totals;
    jk_map by_time;
} energies;

static uint64_t key_of(const char *name, int64_t start_ns, int64_t end_ns, uint32_t member)
{
    const uint64_t spread = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t owner = (uint64_t)member << 32 | jk_region_id(name, strlen(name));
    return ((owner * spread + (uint64_t)start_ns) * spread) + (uint64_t)end_ns;
}

static bool add_energy(energies *known, const jk_figures *figures, uint32_t member)
{
    if (!figures->has_total || figures->interval_count != 1)
        return true;
    uint64_t key = key_of(figures->summary.name, jk_nanoseconds(figures->intervals->start_s),
                          jk_nanoseconds(figures->intervals->end_s), member);
    return JK_PUSH(known->totals, &figures->total) &&
           jk_map_set(&known->by_time, key, known->totals.count - 1);
}

static bool find_energies(energies *known, const jk_result *result)
{
    bool allocated = true;
    for (size_t i = 0; !result->runs.count && i < result->occurrences.count; i++) {
        const jk_occurrence *one = &result->occurrences.items[i];
        allocated &= add_energy(known, &result->sheet.figures[one->figures], one->member);
    }
    for (size_t run = 0; run < result->runs.count; run++)
        for (size_t i = 1; i < result->runs.items[run].count; i++)
            allocated &= add_energy(known, &result->runs.items[run].figures[i], 0);
    return allocated;
}

static json_t *details_of(const energies *known, const jk_slice *slice, int64_t zero_ns)
{
    size_t found =
        jk_map_get(&known->by_time, key_of(slice->region->name, slice->start_ns - zero_ns,
                                           slice->end_ns - zero_ns, slice->region->member));
    if (found >= known->totals.count)
        return NULL;
    const jk_energy *total = known->totals.items[found];
    return json_pack("{so s[oo] so ss ss so*}", "energy_j", jk_json_number(total->energy_j),
                     "interval_j", jk_json_number(total->low_j), jk_json_number(total->high_j),
                     "mean_w", jk_json_number(total->mean_w), "status",
                     jk_word(&jk_statuses, total->status), "origin",
                     jk_word(&jk_origins, total->origin), "unfinished",
                     slice->region->unfinished ? json_true() : NULL);
}

static const char *title(char *out, size_t size, const char *kind, uint32_t id)
{
    return id && id < JK_FIRST_MADE_UP_ID ? jk_format(out, size, "%s %u", kind, id) : "regions";
}

static void add_process(jk_events *events, const jk_trace *trace, const jk_trace_region *region)
{
    char process[32];
    char name[256] = "";
    char valid[4 * sizeof name];
    const jk_trace_member *member =
        region->member ? &trace->members.items[region->member - 1] : NULL;
    if (member && member->rank >= 0)
        jk_format(name, sizeof name, "rank %d", member->rank);
    else if (member)
        jk_format(name, sizeof name, "%.200s", member->file);
    jk_text_append(name, sizeof name, ", ",
                   region->gpu ? region->gpu
                               : title(process, sizeof process, "process", region->process));
    jk_events_add_process(events, jk_text_valid(valid, sizeof valid, name));
}

void jk_timeline_add_regions(jk_events *events, const jk_selection *selection,
                             const jk_slices *slices)
{
    energies known = {0};
    size_t first_thread = 0;
    events->failed |= selection->result && !find_energies(&known, selection->result);
    for (size_t i = 0; i < slices->count && !ferror(events->stream); i++) {
        const jk_slice *slice = &slices->items[i];
        char name[32];
        if (i == 0 || !jk_same_process(slice, slice - 1))
            add_process(events, selection->trace, slice->region);
        if (i == 0 || !jk_same_thread(slice, slice - 1))
            first_thread = events->thread + 1;
        if (first_thread + slice->lane > events->thread)
            jk_events_add_thread(events,
                                 title(name, sizeof name, slice->region->gpu ? "stream" : "thread",
                                       slice->region->thread));
        json_t *details = details_of(&known, slice, selection->trace->zero_ns);
        jk_events_add_slice(events, (jk_event_slice){slice->region->name, "region",
                                                     first_thread + slice->lane, slice->start_ns,
                                                     slice->end_ns, details});
    }
    free(known.totals.items);
    jk_map_free(&known.by_time);
}
