#include "report/job_text.h"

#include <math.h>

#include "base/text.h"
#include "report/phrases.h"

/* Without --verbose, a longer list shows only its start. */
enum {
    MOST_MEMBERS = 32
};

void jk_add_footprint_facts(jk_grid *grid, const jk_figures *run)
{
    const jk_footprint *own = run->footprint;
    if (!own)
        return;
    jk_phrase notes = jk_say_total(&run->total);
    if (own->pue > 1)
        JK_GRID_FACT(grid, "With overhead", "%s kWh, at a PUE of %g  (%s)",
                     jk_show(own->energy_kwh, JK_QUANTITY_COUNT).text, own->pue, notes.text);
    if (!isnan(own->cost))
        JK_GRID_FACT(grid, "Cost", "%s  (%s)", jk_say_cost(own->cost, own->currency).text,
                     notes.text);
    if (!isnan(own->co2e_g))
        JK_GRID_FACT(grid, "CO2e", "%s  (%s)", jk_say_grams(own->co2e_g).text, notes.text);
}

static void add_member(jk_grid *grid, const jk_job_member *member)
{
    const jk_figures *run = jk_figures_of(member->summary);
    const jk_energy *total = &run->total;
    bool shown = run->has_total && jk_is_resolved(total);
    char rank[16];
    jk_grid_end_row(grid);
    jk_grid_right(grid, "%s",
                  member->rank < 0 ? "" : jk_format(rank, sizeof rank, "%d", member->rank));
    jk_grid_left(grid, "%s", member->host ? member->host : "");
    jk_grid_left(grid, "%s", member->file ? member->file : "");
    jk_grid_right(grid, "%s", jk_duration(run->summary.duration_s).text);
    jk_grid_right(grid, "%s", jk_joules(shown ? total->energy_j : NAN).text);
    jk_grid_right(grid, "%s", run->has_total ? jk_say_range(total).text : "");
    jk_grid_right(grid, "%s", jk_watts(shown ? total->mean_w : NAN).text);
    jk_grid_right(grid, "%s",
                  member->file ? jk_joules(shown ? total->attributed_j : NAN).text : "");
    jk_grid_left(grid, "%s", jk_say_member(member).text);
}

static bool write_members(const jk_result *result,
                          const jk_job_member *(*member_at)(const jk_result *, size_t),
                          size_t count, bool verbose, FILE *stream)
{
    size_t shown = verbose || count <= MOST_MEMBERS ? count : MOST_MEMBERS;
    jk_grid grid = {0};
    jk_grid_headings(&grid, ">Rank|Node|File|>Time|>Energy|>95% interval|>Mean|>Own share");
    for (size_t i = 0; i < shown; i++)
        add_member(&grid, member_at(result, i));
    fputc('\n', stream);
    bool complete = jk_grid_write(&grid, true, stream);
    if (shown < count)
        jk_print_line(stream, "There are %zu more; --verbose lists all.", count - shown);
    return complete;
}

bool jk_job_text(const jk_result *result, bool verbose, FILE *stream)
{
    bool complete = result->nodes.count < 2 ||
                    write_members(result, jk_result_node, result->nodes.count, verbose, stream);
    jk_imbalance imbalance = jk_imbalance_of(result);
    if (imbalance.most)
        jk_print_line(stream, "Imbalance: %s", jk_say_imbalance(imbalance).text);
    if (result->ranks.count == 0)
        return complete;
    complete &= write_members(result, jk_result_rank, result->ranks.count, verbose, stream);
    jk_print_line(stream, JK_OWN_SHARE_NOTE);
    return complete;
}
