/* Writes a table as CSV. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "export/frame.h"
#include "model/network/columns.h"
#include "report/digits.h"

enum {
    DIGITS = 12
};

// clang-format off
static const unsigned order[JK_NN_COLUMNS] = {
    JK_NN_VERSION, JK_NN_NETWORK, JK_NN_MODE, JK_NN_BATCH, JK_NN_SEQUENCE, JK_NN_NODE, JK_NN_PARENT,
    JK_NN_TYPE, JK_NN_LEVEL, JK_NN_FLOPS, JK_NN_BYTES, JK_NN_LATENCY, JK_NN_ENERGY, JK_NN_INTERVAL,
    JK_NN_ORIGIN, JK_NN_COVERS, JK_NN_PUE, JK_NN_GPU_ENERGY, JK_NN_CPU_LOAD, JK_NN_MEMORY_LOAD,
    JK_NN_GPU_LOAD, JK_NN_GPU_MEMORY_LOAD, JK_NN_GPU_CLOCK, JK_NN_GPU_MEMORY_CLOCK, JK_NN_TOKENS,
    JK_NN_STEPS, JK_NN_INPUT, JK_NN_DEVICE, JK_NN_SIGNATURE};
// clang-format on

typedef struct cells {
    double numbers[JK_NN_NUMBERS];
    const char *texts[JK_NN_COLUMNS];
    char covers[128];
} cells;

static double unless_zero(double value)
{
    return value > 0 ? value : NAN;
}

static void fill_cells(cells *out, const jk_nn_table *table, const jk_nn_row *row)
{
    const jk_nn_tree *tree = &table->trees.items[row->tree];
    const jk_nn_row *parent = row->parent == JK_NO_INDEX ? NULL : &table->rows.items[row->parent];
    bool measured = !isnan(row->values[JK_NN_ENERGY]);
    *out = (cells){.texts = {[JK_NN_NETWORK] = tree->sample.network,
                             [JK_NN_MODE] = jk_nn_mode(&tree->sample),
                             [JK_NN_DEVICE] = tree->sample.device,
                             [JK_NN_INPUT] = tree->sample.input,
                             [JK_NN_NODE] = row->name,
                             [JK_NN_TYPE] = row->type,
                             [JK_NN_LEVEL] = jk_word(&jk_nn_levels, row->level),
                             [JK_NN_COVERS] = out->covers,
                             [JK_NN_SIGNATURE] = row->signature}};
    out->texts[JK_NN_PARENT] = parent && parent->level != JK_NN_MODEL ? parent->name : NULL;
    out->texts[JK_NN_ORIGIN] = measured ? jk_word(&jk_origins, tree->truth.origin) : NULL;
    for (unsigned role = 0; measured && role < jk_roles.count; role++)
        if (tree->truth.covers & JK_ROLE_BIT(role))
            jk_text_append(out->covers, sizeof out->covers, "+", jk_word(&jk_roles, role));
    memcpy(out->numbers, row->values, sizeof row->values);
    out->numbers[JK_NN_BATCH] = unless_zero(tree->sample.batch);
    out->numbers[JK_NN_SEQUENCE] = unless_zero(tree->sample.sequence);
    out->numbers[JK_NN_TOKENS] = unless_zero(tree->sample.tokens);
    out->numbers[JK_NN_STEPS] = unless_zero(tree->sample.steps);
    out->numbers[JK_NN_PUE] = measured ? tree->truth.pue : NAN;
    out->numbers[JK_NN_VERSION] = JK_NN_TABLE_VERSION;
}

typedef struct cursor {
    const jk_nn_table *table;
    size_t row;
    cells cells;
} cursor;

static bool next_row(void *context, jk_value *values)
{
    cursor *at = context;
    if (at->row == at->table->rows.count)
        return false;
    fill_cells(&at->cells, at->table, &at->table->rows.items[at->row++]);
    for (size_t i = 0; i < JK_NN_COLUMNS; i++) {
        unsigned column = order[i];
        if (column >= JK_NN_NUMBERS)
            values[i].text = at->cells.texts[column];
        else
            values[i].number = jk_digits_round_to(
                at->cells.numbers[column] / jk_nn_columns[column].own.scale, DIGITS);
    }
    return true;
}

static jk_status write_csv(const jk_nn_table *table, jk_draft *draft, jk_error **error)
{
    jk_field fields[JK_NN_COLUMNS];
    for (size_t i = 0; i < JK_NN_COLUMNS; i++)
        fields[i] = (jk_field){jk_nn_columns[order[i]].own.heading,
                               order[i] >= JK_NN_NUMBERS ? JK_FIELD_TEXT : JK_FIELD_NUMBER};
    jk_frame frame = {fields, JK_NN_COLUMNS, next_row, &(cursor){.table = table}};
    return jk_draft_close(draft, jk_frame_write_csv(&frame, jk_draft_stream(draft), error), error);
}

static bool holds_energies(const char *path)
{
    struct stat file;
    jk_nn_table *table = NULL;
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        jk_nn_table_read((const char *[]){path, NULL}, NULL, &table, NULL) != JK_OK)
        return false;
    bool found = false;
    for (size_t i = 0; i < table->trees.count; i++)
        found |= table->trees.items[i].truth.pue > 0;
    jk_nn_table_free(table);
    return found;
}

jk_status jk_nn_draft_open(const char *path, jk_draft **draft, jk_error **error)
{
    if (path && holds_energies(path))
        return jk_fail(error, JK_ERROR_SYSTEM, "Choose another name, or remove it first.",
                       "%s: it is a training table, whose energies this would overwrite", path);
    return jk_draft_open(path, false, false, draft, error);
}

jk_status jk_nn_table_replace(const jk_nn_table *table, const char *path, jk_error **error)
{
    jk_draft *draft = NULL;
    JK_TRY(jk_draft_open(path, false, false, &draft, error));
    return write_csv(table, draft, error);
}

jk_status jk_nn_table_save(const jk_nn_table *table, const char *path, jk_error **error)
{
    jk_draft *draft = NULL;
    if (!table)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_nn_table_save was given NULL");
    JK_TRY(jk_nn_draft_open(path, &draft, error));
    return write_csv(table, draft, error);
}
