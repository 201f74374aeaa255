/* What `joulekit list` prints, and the notes that end every text report. */
#include "base/text.h"
#include "report/grid.h"
#include "report/writers.h"

void jk_unavailable_text(const jk_trace *trace, bool absent_too, FILE *stream)
{
    const char *last_remedy = "";
    for (size_t i = 0; i < trace->unavailable.count; i++) {
        const jk_unavailable *entry = &trace->unavailable.items[i];
        if (entry->absent && !absent_too)
            continue;
        jk_print_line(stream, "unavailable: %s: %s", entry->id, entry->reason);
        if (*entry->remedy && !jk_text_equal(entry->remedy, last_remedy))
            jk_print_line(stream, "  %s", entry->remedy);
        last_remedy = entry->remedy;
    }
}

void jk_warnings_text(const jk_trace *trace, FILE *stream)
{
    for (size_t i = 0; i < trace->warnings.count; i++)
        jk_print_line(stream, "warning: %s", trace->warnings.items[i]);
}

static void add_place(jk_grid *grid, const jk_trace *trace, const jk_channel *channel)
{
    static const char *const places[] = {
        [JK_COUNTING_UNKNOWN] = "may overlap the others",
        [JK_COUNTING_PART] = "",
        [JK_COUNTING_WHOLE] = "the whole system",
        [JK_COUNTING_NEVER] = "never added to the others",
    };
    const jk_track *parent = jk_trace_find(trace, channel->parent);
    if (parent)
        jk_grid_left(grid, "part of %s", parent->channel.label);
    else
        jk_grid_left(grid, "%s", places[channel->counting]);
}

static bool write_sensors(const jk_trace *trace, FILE *stream)
{
    jk_grid grid = {0};
    jk_grid_headings(&grid, "Channel|Measures|Origin|Reading|Response|Note");
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_channel *channel = &trace->tracks.items[i].channel;
        if (!jk_channel_is_energy(channel))
            continue;
        jk_grid_end_row(&grid);
        jk_grid_left(&grid, "%s", channel->id);
        jk_grid_left(&grid, "%s%s", jk_word(&jk_roles, channel->role),
                     channel->shared ? " (shared)" : "");
        jk_grid_left(&grid, "%s", jk_word(&jk_origins, channel->origin));
        jk_grid_left(&grid, "%s", channel->kind == JK_KIND_CUMULATIVE ? "energy counter" : "power");
        jk_grid_left(&grid, "%s", channel->response ? channel->response : "not known");
        add_place(&grid, trace, channel);
    }
    return jk_grid_write(&grid, true, stream);
}

static bool write_details(const jk_trace *trace, FILE *stream)
{
    jk_grid grid = {0};
    jk_print_line(stream, "Recorded beside them:");
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_channel *channel = &trace->tracks.items[i].channel;
        if (jk_channel_is_energy(channel))
            continue;
        jk_grid_left(&grid, "  %s", channel->id);
        jk_grid_left(&grid, "%s", jk_word(&jk_quantities, channel->quantity));
        jk_grid_end_row(&grid);
    }
    bool complete = jk_grid_write(&grid, false, stream);
    fputs("\nThis machine:\n", stream);
    for (size_t i = 0; i < trace->metadata.count; i++) {
        jk_grid_left(&grid, "  %s", trace->metadata.items[i].key);
        jk_grid_left(&grid, "%s", trace->metadata.items[i].value);
        jk_grid_end_row(&grid);
    }
    complete &= jk_grid_write(&grid, false, stream);
    fputc('\n', stream);
    return complete;
}

bool jk_channels_text(const jk_trace *trace, bool verbose, FILE *stream)
{
    bool sensors = false;
    for (size_t i = 0; i < trace->tracks.count; i++)
        sensors |= jk_channel_is_energy(&trace->tracks.items[i].channel);
    bool complete = sensors ? write_sensors(trace, stream) : jk_counters_text(trace, stream);
    fputc('\n', stream);
    if (verbose && sensors)
        complete &= write_details(trace, stream);
    jk_unavailable_text(trace, true, stream);
    jk_warnings_text(trace, stream);
    return complete;
}
