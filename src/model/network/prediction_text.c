/* A prediction in the terminal. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "model/network/prediction.h"
#include "report/document.h"
#include "report/grid.h"
#include "report/writers.h"

static void add_cells(jk_grid *grid, size_t row, const void *context)
{
    const jk_nn_prediction *prediction = context;
    const jk_nn_estimate *estimate = &prediction->estimates[row];
    jk_grid_right(grid, "%s", jk_joules(estimate->energy_j).text);
    jk_grid_right(grid, "%s", jk_nn_say_share(jk_nn_share(prediction, row)).text);
    jk_grid_right(grid, "%s", jk_nn_say_interval(estimate, 1).text);
    jk_grid_left(grid, "%s", jk_nn_say_outside(prediction->outside[row]).text);
}

static void add_headings(jk_grid *grid, const char *first, const char *second)
{
    jk_grid_left(grid, "%s", first);
    jk_grid_left(grid, "%s", second);
    jk_grid_headings(grid, ">Energy|>Share");
}

static bool write_totals(const jk_nn_totals *totals, bool named, double whole_j, FILE *stream)
{
    jk_grid grid = {0};
    add_headings(&grid, "Worst offenders", named ? "Type" : "By type");
    jk_grid_right(&grid, "Nodes");
    for (size_t i = 0; i < totals->count; i++) {
        const jk_nn_total *total = &totals->items[i];
        jk_grid_end_row(&grid);
        jk_grid_left(&grid, "%s", named ? total->name : "");
        jk_grid_left(&grid, "%s", jk_nn_say_type(total));
        jk_grid_right(&grid, "%s", jk_joules(total->energy_j).text);
        jk_grid_right(&grid, "%s", jk_nn_say_share(total->energy_j / whole_j).text);
        jk_grid_right(&grid, "%zu", total->count);
    }
    fputc('\n', stream);
    return jk_grid_write(&grid, true, stream);
}

static bool write_sample(const jk_nn_prediction *prediction, size_t tree, const double *shares,
                         bool whole, FILE *stream)
{
    jk_nn_fact facts[JK_NN_MOST_FACTS];
    jk_grid grid = {0};
    jk_print_line(stream, "%s",
                  jk_nn_say_sample(&prediction->table->trees.items[tree].sample).text);
    for (size_t i = 0, count = jk_nn_say_facts(prediction, tree, facts); i < count; i++)
        JK_GRID_FACT(&grid, facts[i].name, "%s", facts[i].value.text);
    bool allocated = jk_grid_write(&grid, false, stream);
    fputc('\n', stream);
    add_headings(&grid, "Node", "Type");
    jk_grid_headings(&grid, ">95% interval|Extrapolates in");
    jk_grid_end_row(&grid);
    jk_nn_outline(&grid, prediction->table, tree, shares, whole, add_cells, prediction);
    double whole_j = jk_nn_root(prediction, tree)->energy_j;
    return jk_grid_write(&grid, true, stream) && allocated &&
           write_totals(&prediction->outcomes[tree].types, false, whole_j, stream) &&
           write_totals(&prediction->outcomes[tree].worst, true, whole_j, stream);
}

static bool write_samples(const jk_nn_prediction *prediction, bool whole, FILE *stream)
{
    const jk_nn_table *table = prediction->table;
    double *shares = calloc(table->rows.count + 1, sizeof *shares);
    bool allocated = shares;
    for (size_t i = 0; allocated && i < table->rows.count; i++)
        shares[i] = jk_nn_share(prediction, i);
    for (size_t i = 0; allocated && i < table->trees.count; i++) {
        fputs(i ? "\n" : "", stream);
        allocated = write_sample(prediction, i, shares, whole, stream);
    }
    free(shares);
    return allocated;
}

static void add_joules(jk_grid *grid, double energy_j)
{
    jk_grid_right(grid, "%s", energy_j > 0 && isfinite(energy_j) ? jk_joules(energy_j).text : "");
}

static bool write_overview(const jk_nn_prediction *prediction, FILE *stream)
{
    const jk_nn_table *table = prediction->table;
    jk_grid grid = {0};
    jk_grid_headings(
        &grid, "Sample|>Energy|>95% interval|>Per token|>Whole run|>In the table|Extrapolates in");
    for (size_t i = 0; i < table->trees.count; i++) {
        const jk_nn_tree *tree = &table->trees.items[i];
        const jk_nn_estimate *root = jk_nn_root(prediction, i);
        jk_grid_end_row(&grid);
        jk_grid_left(&grid, "%s", jk_nn_say_sample(&tree->sample).text);
        jk_grid_right(&grid, "%s", jk_joules(root->energy_j).text);
        jk_grid_right(&grid, "%s", jk_nn_say_interval(root, 1).text);
        add_joules(&grid, root->energy_j / tree->sample.tokens);
        add_joules(&grid, root->energy_j * prediction->outcomes[i].steps);
        add_joules(&grid, table->rows.items[tree->first].values[JK_NN_ENERGY]);
        jk_grid_left(&grid, "%s", jk_nn_say_outside(prediction->outside[tree->first]).text);
    }
    bool allocated = jk_grid_write(&grid, true, stream);
    fputc('\n', stream);
    jk_print_line(stream, "Predicted by %s; its table: %s.", prediction->method,
                  jk_nn_truth_phrase(prediction->truth).text);
    jk_print_line(stream, "For a sample's layers, pick it with --network, --batch and --sequence.");
    return allocated;
}

jk_status jk_nn_prediction_write(const jk_nn_prediction *prediction, jk_report_format format,
                                 FILE *stream, jk_error **error)
{
    JK_TRY(jk_check_report(prediction, format, stream, error));
    const jk_trace *notes = prediction->table->notes;
    if (format == JK_REPORT_JSON)
        return jk_finish_report(jk_nn_prediction_json(prediction, stream), stream, error);
    bool whole = format == JK_REPORT_VERBOSE_TEXT;
    bool allocated = whole || prediction->table->trees.count == 1
                         ? write_samples(prediction, whole, stream)
                         : write_overview(prediction, stream);
    jk_warnings_text(notes, stream);
    return jk_finish_report(allocated, stream, error);
}
