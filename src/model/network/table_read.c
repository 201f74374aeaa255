/* Reads our own tables and IrEne's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/spreadsheet.h"
#include "base/text.h"
#include "model/network/columns.h"
#include "model/network/linking.h"
#include "table/table.h"

#define NOT_KNOWN "nan na n/a #n/a null none -"

typedef struct reader {
    jk_nn_table *table;
    JK_ARRAY(jk_nn_loose_tree) trees;
    JK_ARRAY(jk_nn_loose_row) rows;
    jk_map tree_by_key;
    /* The file in hand. */
    jk_table file;
    size_t file_number;
    const char *file_name;
    bool irene;
    size_t latest_tree; /* or JK_NO_INDEX */
    size_t places[JK_NN_COLUMNS];
} reader;

static const jk_nn_spelling *spelling_of(size_t column, bool irene)
{
    return irene ? &jk_nn_columns[column].irene : &jk_nn_columns[column].own;
}

/* By its words, so that "Latency (ms)" serves for "latency_s". */
static size_t column_of(const jk_heading *heading, bool irene)
{
    for (size_t column = 0; column < JK_NN_COLUMNS; column++) {
        jk_heading wanted;
        if (!spelling_of(column, irene)->heading)
            continue;
        jk_heading_parse(&wanted, spelling_of(column, irene)->heading);
        if (strcmp(heading->words, wanted.words) == 0)
            return column;
    }
    return JK_NO_INDEX;
}

static unsigned uses_of(const jk_heading *heading, const void *context)
{
    (void)context;
    size_t column = column_of(heading, false);
    column = column == JK_NO_INDEX ? column_of(heading, true) : column;
    return column == JK_NO_INDEX ? 0 : 1U << column;
}

static jk_status place_column(reader *state, size_t place, jk_error **error)
{
    const jk_heading *heading = &state->file.headings[place];
    size_t column = column_of(heading, state->irene);
    state->table->abridged |= state->irene || column == JK_NO_INDEX;
    if (column == JK_NO_INDEX)
        return JK_OK;
    const char *wanted = spelling_of(column, state->irene)->heading;
    if (state->places[column] != JK_NO_INDEX)
        return jk_fail(error, JK_ERROR_INPUT, "Remove or rename one of them.",
                       "%s: columns %zu and %zu could both be '%s'", state->file_name,
                       state->places[column] + 1, place + 1, wanted);
    if (column < JK_NN_NUMBERS && heading->unit &&
        heading->unit->quantity != jk_nn_columns[column].quantity)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: the unit of '%s' does not suit '%s'",
                       state->file_name, heading->name, wanted);
    state->places[column] = place;
    return JK_OK;
}

static jk_status find_columns(reader *state, jk_error **error)
{
    int votes = 0;
    for (size_t i = 0; i < state->file.columns; i++)
        votes += (column_of(&state->file.headings[i], true) != JK_NO_INDEX) -
                 (column_of(&state->file.headings[i], false) != JK_NO_INDEX);
    state->irene = votes > 0;
    for (size_t column = 0; column < JK_NN_COLUMNS; column++)
        state->places[column] = JK_NO_INDEX;
    for (size_t i = 0; i < state->file.columns; i++)
        JK_TRY(place_column(state, i, error));
    for (size_t column = 0; column < JK_NN_COLUMNS; column++) {
        const jk_nn_spelling *spelling = spelling_of(column, state->irene);
        bool absent = state->places[column] == JK_NO_INDEX;
        char known[1024];
        if (absent && spelling->required)
            return jk_fail(error, JK_ERROR_INPUT, NULL,
                           "%s: it has no column '%s'; its columns are %s", state->file_name,
                           spelling->heading,
                           jk_table_list_columns(&state->file, known, sizeof known));
        if (column < JK_NN_VALUES && spelling->heading && !state->table->columns[column].file) {
            state->table->columns[column].heading = spelling->heading;
            state->table->columns[column].file = absent ? state->file_name : NULL;
        }
    }
    return JK_OK;
}

/* NULL for an empty cell. */
static const char *text_of(const reader *state, size_t column)
{
    const char *cell = jk_without_apostrophe(jk_cell(&state->file.row, state->places[column]));
    return jk_names_keep(&state->table->notes->names, *cell ? cell : NULL);
}

static jk_status bad_cell(const reader *state, size_t column, const char *wanted, jk_error **error)
{
    return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: '%s' in the column '%s' is not %s",
                   state->file_name, state->file.line,
                   jk_cell(&state->file.row, state->places[column]),
                   spelling_of(column, state->irene)->heading, wanted);
}

static jk_status read_numbers(const reader *state, double *numbers, jk_error **error)
{
    for (size_t column = 0; column < JK_NN_NUMBERS; column++) {
        size_t place = state->places[column];
        const char *cell = jk_cell(&state->file.row, place);
        numbers[column] = NAN;
        if (!*cell || (!jk_is_digit(*cell) && jk_text_is_one_of(cell, NOT_KNOWN)))
            continue;
        JK_TRY(jk_table_number(&state->file, place, &numbers[column], error));
        if (!state->file.headings[place].unit)
            numbers[column] *= spelling_of(column, state->irene)->scale;
        if (!(numbers[column] >= 0) || isinf(numbers[column]))
            return bad_cell(state, column, "a number of zero or more", error);
    }
    if (numbers[JK_NN_VERSION] > JK_NN_TABLE_VERSION)
        return jk_fail(error, JK_ERROR_INPUT, "Install a newer joulekit.",
                       "%s: it is a table of version %g", state->file_name, numbers[JK_NN_VERSION]);
    return JK_OK;
}

/* The place of the cell's text among the words; `*choice` stays if the cell is empty. */
static jk_status read_choice(const reader *state, size_t column, const jk_words *words,
                             unsigned *choice, jk_error **error)
{
    const char *text = text_of(state, column);
    for (unsigned i = 0; text && i < words->count; i++)
        if (jk_text_is(text, words->names[i])) {
            *choice = i;
            return JK_OK;
        }
    if (!text)
        return JK_OK;
    char known[128] = "";
    for (unsigned i = 0; i < words->count; i++)
        jk_text_append(known, sizeof known, i + 1 < words->count ? ", " : " or ", words->names[i]);
    return bad_cell(state, column, known, error);
}

static jk_status read_truth(const reader *state, double pue, jk_nn_truth *truth, jk_error **error)
{
    unsigned origin = JK_ORIGIN_MEASURED;
    JK_TRY(read_choice(state, JK_NN_ORIGIN, &jk_origins, &origin, error));
    /* IrEne's energies are from a meter at the wall. */
    const char *roles = state->irene ? "system" : text_of(state, JK_NN_COVERS);
    unsigned covers = 0;
    for (unsigned role = 0; roles && role < jk_roles.count; role++)
        covers |= jk_text_has(roles, jk_word(&jk_roles, role)) ? JK_ROLE_BIT(role) : 0;
    pue = pue > 0 ? pue : 1;
    if (truth->pue > 0 && (truth->pue != pue || truth->covers != covers))
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s:%zu: its pue or covers differs from that of the sample's other rows",
                       state->file_name, state->file.line);
    *truth = (jk_nn_truth){origin > truth->origin ? origin : truth->origin, covers, pue};
    return JK_OK;
}

static jk_status find_tree(reader *state, const double *numbers, size_t *tree, jk_error **error)
{
    const jk_words modes = JK_WORDS("inference", "training");
    unsigned training = 0;
    JK_TRY(read_choice(state, JK_NN_MODE, &modes, &training, error));
    jk_nn_sample sample = {.size = sizeof sample,
                           .network = text_of(state, JK_NN_NETWORK),
                           .device = text_of(state, JK_NN_DEVICE),
                           .input = text_of(state, JK_NN_INPUT),
                           .training = training,
                           .batch = fmax(numbers[JK_NN_BATCH], 0),
                           .sequence = fmax(numbers[JK_NN_SEQUENCE], 0),
                           .tokens = fmax(numbers[JK_NN_TOKENS], 0),
                           .steps = fmax(numbers[JK_NN_STEPS], 0)};
    if (state->irene)
        sample.tokens = sample.batch * sample.sequence;
    *tree = state->latest_tree;
    if (*tree != JK_NO_INDEX && jk_nn_same_sample(&sample, &state->trees.items[*tree].sample))
        return JK_OK;
    /* IrEne spreads a tree over its files, while each of ours holds whole trees. Equal strings are
     * equal pointers. */
    const char *key = jk_names_format(
        &state->table->notes->names, "%zu %p %p %p %u %a %a", state->irene ? 0 : state->file_number,
        (const void *)sample.network, (const void *)sample.device, (const void *)sample.input,
        training, sample.batch, sample.sequence);
    *tree = jk_map_get(&state->tree_by_key, (uintptr_t)key);
    if (*tree != JK_NO_INDEX)
        return JK_OK;
    *tree = state->trees.count;
    bool added = JK_PUSH(state->trees, (jk_nn_loose_tree){sample, .irene = state->irene}) &&
                 jk_map_set(&state->tree_by_key, (uintptr_t)key, *tree);
    return added ? JK_OK : jk_fail_memory(error);
}

static jk_status name_row(const reader *state, jk_nn_loose_row *loose, jk_error **error)
{
    jk_nn_row *row = &loose->row;
    if (state->irene) {
        jk_nn_name_irene_row(&state->table->notes->names, text_of(state, JK_NN_NODE), row);
        return JK_OK;
    }
    unsigned level = JK_NN_LEVELS;
    JK_TRY(read_choice(state, JK_NN_LEVEL, &jk_nn_levels, &level, error));
    row->level = level;
    row->name = text_of(state, JK_NN_NODE);
    row->type = text_of(state, JK_NN_TYPE);
    row->signature = text_of(state, JK_NN_SIGNATURE);
    loose->parent = text_of(state, JK_NN_PARENT);
    if (level == JK_NN_LEVELS || !row->type)
        return bad_cell(state, row->type ? JK_NN_LEVEL : JK_NN_TYPE, "a name", error);
    return JK_OK;
}

/* A last line without a line break is whole if it has every cell, and its network's name is not
 * the start of the one before. */
static bool is_cut_off(const reader *state, const char *network)
{
    if (state->file.row_whole)
        return false;
    const jk_nn_loose_row *last =
        state->rows.count ? &state->rows.items[state->rows.count - 1] : NULL;
    const char *before = last ? state->trees.items[last->row.tree].sample.network : network;
    return state->file.row.texts.count < state->file.columns ||
           (before != network && jk_text_starts(before, network));
}

static jk_status read_row(reader *state, jk_error **error)
{
    const char *network = text_of(state, JK_NN_NETWORK);
    if (!network || !text_of(state, JK_NN_NODE) || is_cut_off(state, network)) {
        state->table->abridged = true;
        if (state->table->notes->warnings.count < 10)
            jk_trace_warn(state->table->notes,
                          "%s:%zu: the row is left out: it is cut off, or names no network or node",
                          state->file_name, state->file.line);
        return JK_OK;
    }
    if (jk_cells_width(&state->file.row) > state->file.columns)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: it has more cells than the header",
                       state->file_name, state->file.line);
    double numbers[JK_NN_NUMBERS];
    size_t index = 0;
    JK_TRY(read_numbers(state, numbers, error));
    JK_TRY(find_tree(state, numbers, &index, error));
    state->latest_tree = index;
    jk_nn_loose_tree *tree = &state->trees.items[index];
    if (!isnan(numbers[JK_NN_ENERGY]))
        JK_TRY(read_truth(state, numbers[JK_NN_PUE], &tree->truth, error));
    jk_nn_loose_row loose = {jk_nn_blank_row(&tree->sample), .file = state->file_name,
                             .line = state->file.line, .order = state->rows.count};
    loose.row.tree = index;
    for (size_t value = JK_NN_FLOPS; value < JK_NN_VALUES; value++)
        loose.row.values[value] = numbers[value];
    JK_TRY(name_row(state, &loose, error));
    return JK_PUSH(state->rows, loose) ? JK_OK : jk_fail_memory(error);
}

static jk_status read_rows(reader *state, jk_input *input, const jk_read_options *options,
                           jk_error **error)
{
    size_t before = state->rows.count;
    state->file_name = jk_names_keep(&state->table->notes->names, jk_input_name(input));
    JK_TRY(jk_input_as_text(input, options->encoding, error));
    JK_TRY(jk_table_open(&state->file, input, options->decimal, (jk_recogniser){.uses = uses_of},
                         error));
    JK_TRY(find_columns(state, error));
    while (!state->file.ended) {
        JK_TRY(read_row(state, error));
        JK_TRY(jk_table_next(&state->file, error));
    }
    if (jk_input_is_cut(input))
        jk_trace_warn(state->table->notes, "%s: it is cut off, so rows are missing",
                      state->file_name);
    if (state->rows.count == before)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s: it has no row that names a network and a node", state->file_name);
    return JK_OK;
}

static jk_status read_file(reader *state, const char *path, const jk_read_options *options,
                           jk_error **error)
{
    jk_input *input = NULL;
    state->file_number++;
    state->latest_tree = JK_NO_INDEX;
    JK_TRY(jk_input_open(path, &input, error));
    jk_status status = read_rows(state, input, options, error);
    jk_table_close(&state->file);
    jk_input_close(input);
    state->table->name = state->file_number == 1 ? state->file_name : "the tables";
    return status;
}

/* By tree, with the root first, and otherwise as they were read. */
static int compare_rows(const void *first, const void *second)
{
    const jk_nn_loose_row *a = first;
    const jk_nn_loose_row *b = second;
    if (a->row.tree != b->row.tree)
        return JK_COMPARE(a->row.tree, b->row.tree);
    int roots = JK_COMPARE(b->row.level == JK_NN_MODEL, a->row.level == JK_NN_MODEL);
    return roots ? roots : JK_COMPARE(a->order, b->order);
}

static jk_status link_trees(reader *state, jk_error **error)
{
    jk_nn_loose_row *rows = state->rows.items;
    jk_sort(rows, state->rows.count, sizeof *rows, compare_rows);
    for (size_t first = 0, end = 0; first < state->rows.count; first = end) {
        while (end < state->rows.count && rows[end].row.tree == rows[first].row.tree)
            end++;
        JK_TRY(jk_nn_link(state->table, &state->trees.items[rows[first].row.tree], rows + first,
                          end - first, error));
    }
    return JK_OK;
}

jk_status jk_nn_table_read(const char *const *paths, const jk_read_options *options,
                           jk_nn_table **table, jk_error **error)
{
    if (!paths || !*paths || !table)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "no table was named");
    *table = NULL;
    jk_read_options own;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    reader state = {.table = jk_nn_table_new()};
    jk_status status = state.table ? JK_OK : jk_fail_memory(error);
    for (; status == JK_OK && *paths; paths++)
        status = read_file(&state, *paths, &own, error);
    if (status == JK_OK)
        status = link_trees(&state, error);
    free(state.trees.items);
    free(state.rows.items);
    jk_map_free(&state.tree_by_key);
    if (status == JK_OK)
        *table = state.table;
    else
        jk_nn_table_free(state.table);
    return status;
}
