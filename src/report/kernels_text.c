/* The table of a result's kernels, the costliest first. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/phrases.h"
#include "report/sections.h"

/* Without --verbose. Templates make names of a thousand characters. */
enum {
    MOST_KERNELS = 25,
    NAME_START = 39,
    NAME_END = 20
};

typedef struct row {
    const jk_figures *kernel;
    jk_energy shown;
} row;

/* Kernels that run together split what the GPU drew. A group has all that was drawn in it. */
static jk_energy share_of(const jk_figures *kernel)
{
    jk_energy share = *jk_main_energy(kernel);
    if (jk_text_equal(kernel->summary.name, JK_KERNEL_GROUP) || !(share.energy_j > 0))
        return share;
    double part = fmin(1, share.attributed_j / share.energy_j);
    share.energy_j *= part;
    share.low_j *= part;
    share.high_j *= part;
    return share;
}

static double known_j(const row *one)
{
    return jk_is_resolved(&one->shown) ? fmax(0, one->shown.energy_j) : 0;
}

/* What is unresolved has no energy to go by, and comes last. */
static int costliest_first(const void *a, const void *b)
{
    const row *first = a;
    const row *second = b;
    int order = JK_COMPARE(known_j(second), known_j(first));
    return order
               ? order
               : JK_COMPARE(second->kernel->summary.duration_s, first->kernel->summary.duration_s);
}

/* A library's kernels often differ only towards the end. */
static void add_name(jk_grid *grid, const char *name, bool whole)
{
    size_t length = strlen(name);
    if (whole || length <= NAME_START + NAME_END + 1) {
        jk_grid_left(grid, "%s", name);
        return;
    }
    int start = NAME_START;
    const char *end = name + length - NAME_END;
    while (start > 0 && (name[start] & 0xc0) == 0x80)
        start--;
    while ((*end & 0xc0) == 0x80)
        end++;
    jk_grid_left(grid, "%.*s…%s", start, name, end);
}

static void add_kernel(jk_grid *grid, const row *one, bool verbose)
{
    const jk_summary *summary = &one->kernel->summary;
    double energy_j = jk_is_resolved(&one->shown) ? one->shown.energy_j : NAN;
    jk_phrase notes = jk_say_caveats(&one->shown);
    if (summary->grouped && !jk_is_resolved(&one->shown))
        jk_add_note(&notes, "see " JK_KERNEL_GROUP);
    if (one->shown.energy_j < 0.999 * jk_main_energy(one->kernel)->energy_j)
        jk_add_note(&notes, "shared with concurrent kernels");
    jk_grid_end_row(grid);
    add_name(grid, summary->name, verbose);
    jk_grid_right(grid, "%.8g", round(100 * summary->count) / 100);
    jk_grid_right(grid, "%s", jk_duration(summary->duration_s).text);
    jk_grid_right(grid, "%s", jk_joules(energy_j).text);
    jk_grid_right(grid, "%s", jk_say_range(&one->shown).text);
    jk_grid_right(grid, "%s", jk_joules(energy_j / summary->count).text);
    jk_grid_left(grid, "%s", notes.text);
}

bool jk_kernels_text(const jk_result *result, bool verbose, FILE *stream)
{
    JK_ARRAY(row) rows = {0};
    bool complete = true;
    for (const jk_figures *one = result->sheet.figures;
         one < result->sheet.figures + result->sheet.count; one++)
        if (one->summary.on_gpu)
            complete &= JK_PUSH(rows, (row){one, share_of(one)});
    if (rows.count == 0)
        return complete;
    jk_sort(rows.items, rows.count, sizeof *rows.items, costliest_first);
    size_t shown = verbose || rows.count <= MOST_KERNELS ? rows.count : MOST_KERNELS;
    jk_grid grid = {0};
    jk_grid_headings(&grid, "Kernel|>Count|>Time|>Energy|>95% interval|>Each");
    for (size_t i = 0; i < shown; i++)
        add_kernel(&grid, &rows.items[i], verbose);
    fputc('\n', stream);
    complete &= jk_grid_write(&grid, true, stream);
    if (shown < rows.count)
        jk_print_line(stream, "There are %zu more; --verbose lists all.", rows.count - shown);
    if (jk_summary_find_region(jk_result_summary(result), JK_KERNEL_GROUP))
        jk_print_line(stream, JK_KERNEL_GROUP " are stretches of kernels under 100 ms, which are "
                                              "also listed, and the pauses between them.");
    free(rows.items);
    return complete;
}
