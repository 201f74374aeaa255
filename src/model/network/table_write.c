/* A profile, for people and programs. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "model/network/prediction.h"
#include "report/document.h"
#include "report/grid.h"
#include "report/writers.h"
#include "trace/head.h"

static json_t *size_to_json(double size)
{
    if (!(size > 0))
        return json_null();
    return size == floor(size) && size < 9e18 ? json_integer((json_int_t)size) : json_real(size);
}

json_t *jk_nn_sample_to_json(const jk_nn_sample *sample)
{
    return json_pack("{ss ss ss? ss? so so so}", "network", sample->network, "mode",
                     jk_nn_mode(sample), "device", sample->device, "input", sample->input, "batch",
                     size_to_json(sample->batch), "sequence", size_to_json(sample->sequence),
                     "tokens", size_to_json(sample->tokens));
}

/* A count keeps every digit. */
static json_t *count_to_json(double count)
{
    return count == 0 ? json_integer(0) : size_to_json(count);
}

json_t *jk_nn_row_to_json(const jk_nn_table *table, size_t row)
{
    const jk_nn_row *own = &table->rows.items[row];
    size_t first = table->trees.items[own->tree].first;
    json_t *parent =
        own->parent == JK_NO_INDEX ? json_null() : json_integer((json_int_t)(own->parent - first));
    return json_pack("{ss ss ss so so so so}", "name", own->name, "type", own->type, "level",
                     jk_word(&jk_nn_levels, own->level), "parent", parent, "flops",
                     count_to_json(own->values[JK_NN_FLOPS]), "bytes",
                     count_to_json(own->values[JK_NN_BYTES]), "latency_s",
                     jk_json_number(own->values[JK_NN_LATENCY]));
}

static json_t *tree_to_json(const void *context, size_t index)
{
    const jk_nn_table *table = context;
    const jk_nn_tree *tree = &table->trees.items[index];
    const double *root = table->rows.items[tree->first].values;
    double steps = tree->sample.steps;
    json_t *nodes = json_array();
    for (size_t i = 0; i < tree->count; i++)
        nodes = jk_json_append(nodes, jk_nn_row_to_json(table, tree->first + i));
    json_t *run = steps > 0 ? json_pack("{sf so so}", "steps", steps, "duration_s",
                                        jk_json_number(steps * root[JK_NN_LATENCY]), "flops",
                                        jk_json_number(steps * root[JK_NN_FLOPS]))
                            : json_null();
    return jk_json_merge(jk_nn_sample_to_json(&tree->sample),
                         json_pack("{so so}", "run", run, "nodes", nodes));
}

static bool write_json(const jk_nn_table *table, FILE *stream)
{
    jk_long_list samples = {"samples", table->trees.count, tree_to_json, table};
    return jk_write_long_document(json_object(), samples, table->notes, stream);
}

static double share_of_time(const jk_nn_table *table, size_t row)
{
    size_t root = table->trees.items[table->rows.items[row].tree].first;
    return table->rows.items[row].values[JK_NN_LATENCY] /
           table->rows.items[root].values[JK_NN_LATENCY];
}

static void add_cells(jk_grid *grid, size_t row, const void *context)
{
    const jk_nn_table *table = context;
    const double *values = table->rows.items[row].values;
    jk_grid_right(grid, "%s", jk_nn_say_amount(values[JK_NN_FLOPS], "FLOP").text);
    jk_grid_right(grid, "%s", jk_nn_say_amount(values[JK_NN_BYTES], "B").text);
    jk_grid_right(grid, "%s", jk_duration(values[JK_NN_LATENCY]).text);
    jk_grid_right(grid, "%s", jk_nn_say_share(share_of_time(table, row)).text);
}

static bool write_tree(const jk_nn_table *table, size_t index, const double *shares, bool whole,
                       FILE *stream)
{
    const jk_nn_sample *sample = &table->trees.items[index].sample;
    const double *root = table->rows.items[table->trees.items[index].first].values;
    jk_grid grid = {0};
    fputs(index ? "\n" : "", stream);
    jk_print_line(stream, "%s%s%s", jk_nn_say_sample(sample).text, sample->device ? ", on " : "",
                  sample->device ? sample->device : "");
    if (sample->steps > 0)
        jk_print_line(stream, "A run of %.15g steps: %s in %s", sample->steps,
                      jk_nn_say_amount(sample->steps * root[JK_NN_FLOPS], "FLOP").text,
                      jk_duration(sample->steps * root[JK_NN_LATENCY]).text);
    fputc('\n', stream);
    jk_grid_headings(&grid, "Node|Type|>FLOPs|>Bytes|>Latency|>Share");
    jk_grid_end_row(&grid);
    jk_nn_outline(&grid, table, index, shares, whole, add_cells, table);
    return jk_grid_write(&grid, true, stream);
}

static bool write_text(const jk_nn_table *table, bool whole, FILE *stream)
{
    double *shares = calloc(table->rows.count + 1, sizeof *shares);
    bool allocated = shares;
    for (size_t i = 0; allocated && i < table->rows.count; i++)
        shares[i] = share_of_time(table, i);
    for (size_t i = 0; allocated && i < table->trees.count; i++)
        allocated = write_tree(table, i, shares, whole, stream);
    free(shares);
    jk_warnings_text(table->notes, stream);
    return allocated;
}

jk_status jk_nn_table_write(const jk_nn_table *table, jk_report_format format, FILE *stream,
                            jk_error **error)
{
    JK_TRY(jk_check_report(table, format, stream, error));
    return jk_finish_report(format == JK_REPORT_JSON
                                ? write_json(table, stream)
                                : write_text(table, format == JK_REPORT_VERBOSE_TEXT, stream),
                            stream, error);
}
