#include "model/data/lists.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/spreadsheet.h"
#include "base/text.h"

enum {
    MOST_LINES = 10000
};

/* These files hold no numbers, which is what the table reader finds a table by. */
typedef struct lines {
    jk_input *input;
    jk_line line;
    jk_cells cells;
    char separator; /* 0 to go by each line's own */
} lines;

static jk_status open_lines(lines *file, const char *path, const jk_read_options *read,
                            jk_error **error)
{
    JK_TRY(jk_input_open(path, &file->input, error));
    return jk_input_as_text(file->input, read->encoding, error);
}

static void close_lines(lines *file)
{
    jk_input_close(file->input);
    free(file->cells.texts.items);
}

static char separator_of(const char *line)
{
    const char *separator = "\t;,| ";
    while (separator[1] && !strchr(line, *separator))
        separator++;
    return *separator;
}

/* Leaves no cells at the end. `used` is the separator that the line was split by. */
static jk_status next_line(lines *file, char *used, jk_error **error)
{
    do {
        file->cells.texts.count = 0;
        JK_TRY(jk_input_line(file->input, &file->line, error));
        if (!file->line.text)
            return JK_OK;
        if (file->line.number > MOST_LINES)
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it has more than %d lines",
                           jk_input_name(file->input), MOST_LINES);
        *used = (char)(file->separator ? file->separator : separator_of(file->line.text));
        jk_cells_split(&file->cells, file->line.text, *used);
        if (file->cells.overflowed)
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: the line has too many names",
                           jk_input_name(file->input), file->line.number);
    } while (jk_cells_width(&file->cells) == 0);
    return JK_OK;
}

typedef enum side {
    TRAIN,
    TEST,
    NEITHER
} side;

static side side_named(const char *cell)
{
    jk_heading heading;
    jk_heading_parse(&heading, cell);
    if (!jk_heading_says_only(&heading, "train training test testing validation set data workload "
                                        "workloads benchmark benchmarks app apps applications") ||
        strpbrk(heading.name, "0123456789"))
        return NEITHER;
    if (jk_heading_mentions(&heading, "train training"))
        return TRAIN;
    return jk_heading_mentions(&heading, "test testing validation") ? TEST : NEITHER;
}

static bool add_name(jk_split *split, side to, const char *name, jk_trace *notes)
{
    jk_name_list *list = to == TRAIN ? &split->train : &split->test;
    return !*name || JK_PUSH(*list, jk_names_keep(&notes->names, jk_without_apostrophe(name)));
}

/* Until a header is met, lines are taken as "NAME SIDE" if they can be. */
static jk_status read_sides(jk_split *split, lines *file, jk_trace *notes, jk_error **error)
{
    size_t columns[2] = {JK_NO_INDEX, JK_NO_INDEX};
    for (char used = 0;;) {
        JK_TRY(next_line(file, &used, error));
        if (!file->line.text)
            return JK_OK;
        size_t found[3] = {JK_NO_INDEX, JK_NO_INDEX, JK_NO_INDEX};
        size_t width = jk_cells_width(&file->cells);
        for (size_t i = 0; i < width; i++)
            found[side_named(jk_cell(&file->cells, i))] = i;
        side one = found[TRAIN] != JK_NO_INDEX ? TRAIN : TEST;
        bool room = true;
        if (found[TRAIN] != JK_NO_INDEX && found[TEST] != JK_NO_INDEX) {
            memcpy(columns, found, sizeof columns);
            file->separator = used;
        } else if (file->separator) {
            room = add_name(split, TRAIN, jk_cell(&file->cells, columns[TRAIN]), notes) &&
                   add_name(split, TEST, jk_cell(&file->cells, columns[TEST]), notes);
        } else if (width == 2 && found[one] != JK_NO_INDEX) {
            room = add_name(split, one, jk_cell(&file->cells, 1 - found[one]), notes);
        }
        if (!room)
            return jk_fail_memory(error);
    }
}

static jk_status check_sides(const jk_split *split, const char *name, jk_error **error)
{
    if (split->train.count + split->test.count == 0)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Write two columns under the header train,test; or on each line a workload, "
                       "then train or test.",
                       "%s: it is no split file", name);
    for (size_t i = 0; i < split->train.count; i++)
        for (size_t j = 0; j < split->test.count; j++)
            if (split->train.items[i] == split->test.items[j])
                return jk_fail(error, JK_ERROR_INPUT, "Keep it on one side.",
                               "%s: '%s' is on both sides of the split", name,
                               split->train.items[i]);
    return JK_OK;
}

jk_status jk_split_read(jk_split *split, const char *path, const jk_read_options *read,
                        jk_trace *notes, jk_error **error)
{
    lines file = {0};
    jk_status status = open_lines(&file, path, read, error);
    if (status == JK_OK)
        status = read_sides(split, &file, notes, error);
    if (status == JK_OK)
        status = check_sides(split, jk_input_name(file.input), error);
    close_lines(&file);
    return status;
}

static jk_status read_sets(jk_together *together, lines *file, const jk_samples *samples,
                           jk_error **error)
{
    size_t columns = samples->table.columns;
    for (char used = 0;;) {
        JK_TRY(next_line(file, &used, error));
        if (!file->line.text)
            return JK_OK;
        if (*jk_cell(&file->cells, 0) == '#')
            continue;
        if (!JK_RESERVE(together->holds, together->holds.count + columns))
            return jk_fail_memory(error);
        bool *holds = memset(together->holds.items + together->holds.count, 0, columns);
        together->holds.count += columns;
        together->sets++;
        for (size_t i = 0; i < file->cells.texts.count; i++) {
            const char *name = jk_cell(&file->cells, i);
            size_t column = jk_samples_column(samples, name);
            if (column != JK_NO_INDEX)
                holds[column] = true;
            else if (*name)
                return jk_samples_lack(samples, name, error);
        }
    }
}

jk_status jk_together_read(jk_together *together, const char *path, const jk_read_options *read,
                           const jk_samples *samples, jk_error **error)
{
    lines file = {0};
    jk_status status = open_lines(&file, path, read, error);
    if (status == JK_OK)
        status = read_sets(together, &file, samples, error);
    close_lines(&file);
    if (status == JK_OK && together->sets == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it names no counters", path);
    size_t columns = samples->table.columns;
    for (size_t column = 0; status == JK_OK && column < columns; column++) {
        bool named = false;
        for (size_t set = 0; set < together->sets; set++)
            named |= together->holds.items[set * columns + column];
        for (size_t set = 0; !named && set < together->sets; set++)
            together->holds.items[set * columns + column] = true;
    }
    return status;
}
