/* What `joulekit list --counters` prints. */
#include "report/grid.h"
#include "report/writers.h"

bool jk_counters_text(const jk_trace *trace, FILE *stream)
{
    jk_grid grid = {0};
    jk_grid_headings(&grid, "Counter|Device|Gives");
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_channel *channel = &trace->tracks.items[i].channel;
        bool rate = channel->quantity == JK_QUANTITY_COUNT && channel->kind == JK_KIND_MEAN;
        jk_grid_end_row(&grid);
        jk_grid_left(&grid, "%s", channel->label);
        jk_grid_left(&grid, "%s", channel->device);
        jk_grid_left(&grid, "%s", rate ? "rate" : jk_word(&jk_quantities, channel->quantity));
    }
    return jk_grid_write(&grid, true, stream);
}
