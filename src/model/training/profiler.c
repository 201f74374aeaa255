/* The CSV of ncu and nvprof. A table has a row for each metric, or else a column for each, with a
 * row of units under the header. One file may hold several tables, and the program's own output. */
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/spreadsheet.h"
#include "base/text.h"
#include "model/training/profiled.h"
#include "table/cells.h"

typedef enum field {
    KERNEL,
    METRIC,
    UNIT,
    VALUE,
    LAUNCHES,
    LAUNCH_ID,
    ACTIVITY,
    OTHER, /* says nothing of the work that was done */
    FIELDS /* a metric's own column */
} field;

static const char other_headings[] =
    "|process id|process name|host name|kernel time|context|stream|block size|grid size|device|"
    "device id|cc|correlation_id|start|grid x|grid y|grid z|block x|block y|block z|"
    "registers per thread|static smem|dynamic smem|size|throughput|srcmemtype|dstmemtype|";

static const char *const headings[FIELDS] = {[KERNEL] = "|kernel name|kernel|name|function name|",
                                             [METRIC] = "|metric name|event name|",
                                             [UNIT] = "|metric unit|",
                                             [VALUE] = "|metric value|average|avg|",
                                             [LAUNCHES] = "|invocations|calls|",
                                             [LAUNCH_ID] = "|id|",
                                             [ACTIVITY] = "|type|",
                                             [OTHER] = other_headings};

typedef struct column {
    const char *metric; /* or NULL */
    const char *unit;
} column;

typedef struct reader {
    jk_trace *notes;
    const char *file;
    size_t line;
    char separator, decimal;
    size_t places[FIELDS];
    JK_ARRAY(column) columns;
    jk_cells row;
    jk_profile_sums sums;
} reader;

static field field_of(const char *heading)
{
    char wanted[64];
    jk_format(wanted, sizeof wanted, "|%s|", heading);
    field found = KERNEL;
    while (found < FIELDS && !jk_text_has(headings[found], wanted))
        found++;
    return found;
}

static bool is_header(const jk_cells *cells)
{
    bool kernel = false, tool = false;
    for (size_t i = 0; i < cells->texts.count; i++) {
        const char *cell = jk_cell(cells, i);
        kernel |= jk_text_is_one_of(cell, "kernel name") || jk_text_is(cell, "kernel name") ||
                  jk_text_is(cell, "function name");
        tool |= jk_text_is(cell, "metric name") || jk_text_is(cell, "event name") ||
                jk_text_is(cell, "process id") ||
                jk_text_is_one_of(cell, "time(%) context correlation_id");
    }
    return kernel && tool;
}

/* Splits the line if it is a header, and gives its separator; otherwise 0. */
static char split_header(const char *line, size_t length, jk_cells *cells, char **copy)
{
    if (jk_is_digit(line[*line == '"']))
        return 0;
    for (const char *separator = ",;\t"; *separator; separator++) {
        free(*copy);
        *copy = strndup(line, length);
        if (*copy)
            jk_cells_split(cells, *copy, *separator);
        if (*copy && is_header(cells))
            return *separator;
    }
    return 0;
}

bool jk_is_profiler_csv(const jk_input *input)
{
    size_t size = 0;
    const char *line = jk_input_head(input, &size);
    jk_cells cells = {0};
    char *copy = NULL;
    bool found = false;
    for (; *line && !found; line += strspn(line, "\r\n")) {
        size_t length = strcspn(line, "\r\n");
        found = split_header(line, length, &cells, &copy) != 0;
        line += length;
    }
    free(copy);
    free((void *)cells.texts.items);
    return found;
}

static void take_header(reader *in)
{
    jk_trace *notes = in->notes;
    for (field i = KERNEL; i < FIELDS; i++)
        in->places[i] = JK_NO_INDEX;
    in->columns.count = 0;
    for (size_t i = 0; i < in->row.texts.count; i++) {
        const char *cell = jk_cell(&in->row, i);
        field own = field_of(cell);
        if (own < FIELDS && in->places[own] == JK_NO_INDEX)
            in->places[own] = i;
        JK_TRACE_PUSH(
            notes, in->columns,
            (column){own == FIELDS && *cell ? jk_names_keep(&notes->names, cell) : NULL, ""});
    }
}

static const char *cell_of(const reader *in, field which)
{
    return jk_cell(&in->row, in->places[which]);
}

/* NaN where there is no number. `*unit` is set if the cell has its own. */
static jk_status read_number(const reader *in, const char *cell, double *value, const char **unit,
                             jk_error **error)
{
    /* nvprof rates a utilisation as "Low (1)". */
    const char *level = jk_is_letter(*cell) ? strchr(cell, '(') : NULL;
    const char *rest = jk_number_scan(level ? level + 1 : cell, in->decimal, value);
    if (rest && (*rest == '.' || *rest == ',') && jk_is_digit(rest[1]))
        return jk_fail(error, JK_ERROR_INPUT, "Give the decimal mark: --decimal . or --decimal ,",
                       "%s:%zu: '%s' is no number with the decimal mark '%c'", in->file, in->line,
                       cell, in->decimal);
    rest = rest ? rest + strspn(rest, " ") : NULL;
    if (!rest)
        *value = NAN;
    else if (!level && (jk_is_letter(*rest) || *rest == '%'))
        *unit = rest;
    return JK_OK;
}

static jk_status take_value(reader *in, jk_profiled *kernel, column what, const char *cell,
                            double launches, jk_error **error)
{
    double value = NAN;
    JK_TRY(read_number(in, cell, &value, &what.unit, error));
    if (!isnan(value))
        jk_profile_add_value(&in->sums, kernel, what.metric, what.unit, value, launches);
    return JK_OK;
}

static jk_status skip_line(const reader *in)
{
    jk_trace_warn(in->notes, "%s:%zu: the line does not fit the table, and was skipped", in->file,
                  in->line);
    return JK_OK;
}

static jk_status take_row(reader *in, jk_error **error)
{
    const char *name = jk_without_apostrophe(cell_of(in, KERNEL)), *unit = NULL;
    for (size_t i = 0; !*name && i < in->columns.count; i++)
        in->columns.items[i].unit = jk_names_keep(&in->notes->names, jk_cell(&in->row, i));
    if (!*name || jk_text_starts(name, "[CUDA ") ||
        (*cell_of(in, ACTIVITY) && !jk_text_is(cell_of(in, ACTIVITY), "GPU activities")))
        return JK_OK;
    double launches = 1;
    if (in->places[LAUNCHES] != JK_NO_INDEX)
        JK_TRY(read_number(in, cell_of(in, LAUNCHES), &launches, &unit, error));
    if (!(launches > 0))
        return skip_line(in);
    jk_profiled *kernel = jk_profile_kernel(&in->sums, name);
    if (!kernel)
        return JK_OK;
    jk_profile_count_launches(&in->sums, kernel, cell_of(in, LAUNCH_ID), cell_of(in, METRIC),
                              launches);
    if (in->places[VALUE] != JK_NO_INDEX) {
        column what = {cell_of(in, METRIC), cell_of(in, UNIT)};
        if (in->places[METRIC] == JK_NO_INDEX)
            what = (column){"duration", in->columns.items[in->places[VALUE]].unit};
        bool usable = in->places[METRIC] == JK_NO_INDEX
                          ? *what.unit || strpbrk(cell_of(in, VALUE), "sS")
                          : *what.metric;
        return usable ? take_value(in, kernel, what, cell_of(in, VALUE), launches, error) : JK_OK;
    }
    for (size_t i = 0; i < in->columns.count; i++)
        if (in->columns.items[i].metric)
            JK_TRY(take_value(in, kernel, in->columns.items[i], jk_cell(&in->row, i), launches,
                              error));
    return JK_OK;
}

static jk_status take_line(reader *in, const jk_line *line, jk_error **error)
{
    char *copy = NULL;
    char separator = split_header(line->text, line->length, &in->row, &copy);
    if (separator) {
        in->separator = separator;
        in->decimal = (char)(in->decimal ? in->decimal : separator == ';' ? ',' : '.');
        take_header(in);
    }
    free(copy);
    in->line = line->number;
    if (separator || !in->separator || jk_text_starts(line->text, "=="))
        return JK_OK;
    bool open = jk_cells_run_on(line->text, in->separator);
    jk_cells_split(&in->row, line->text, in->separator);
    size_t width = jk_cells_width(&in->row);
    /* ncu leaves out the cells of a rule where a row has none. */
    size_t last = in->places[VALUE] != JK_NO_INDEX && in->places[VALUE] > in->places[KERNEL]
                      ? in->places[VALUE]
                      : in->places[KERNEL];
    bool cut = open || (!line->whole && in->row.texts.count < in->columns.count);
    if (!cut && width > 1 && width <= in->columns.count && in->row.texts.count > last)
        return take_row(in, error);
    return width > 2 || (cut && width > 1) ? skip_line(in) : JK_OK;
}

static jk_status take_lines(reader *in, jk_input *input, jk_error **error)
{
    for (;;) {
        jk_line line;
        JK_TRY(jk_training_check(in->sums.training, error));
        JK_TRY(jk_input_line(input, &line, error));
        if (!line.text)
            return JK_OK;
        JK_TRY(take_line(in, &line, error));
    }
}

/* Tools and spreadsheets follow the locale. A mark that is not followed by three digits, and ends
 * its number, groups no thousands. */
static char find_decimal(const jk_input *input)
{
    size_t size = 0, votes[2] = {0};
    const char *head = jk_input_head(input, &size);
    for (const char *at = head; *at; at++) {
        if (!strchr("\";\t", *at))
            continue;
        size_t length = strspn(at + 1, "0123456789.,");
        const char *end = at + 1 + length, *mark = end - 1;
        while (mark > at && jk_is_digit(*mark))
            mark--;
        bool closed = *at == '"' ? *end == '"' : !*end || strchr(";\t\r\n", *end);
        if (closed && jk_is_digit(at[1]) && mark > at && end - mark > 1 && end - mark != 4 &&
            !memchr(at + 1, *mark, (size_t)(mark - at - 1)))
            votes[*mark == ',']++;
    }
    /* ncu's compute capability has a point in any locale. */
    return (char)(votes[1] ? ',' : votes[0] ? '.' : 0);
}

jk_status jk_training_read_profile(jk_training *training, jk_input *input, const char *decimal,
                                   const char *workload, jk_error **error)
{
    if (decimal && !jk_text_is_one_of(decimal, ". ,"))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the decimal mark is '.' or ',', not '%s'",
                       decimal);
    reader in = {training->notes, jk_input_name(input),
                 .decimal = (char)(decimal ? *decimal : find_decimal(input))};
    jk_profile_sums_open(&in.sums, training, workload);
    jk_status status = take_lines(&in, input, error);
    free(in.columns.items);
    free((void *)in.row.texts.items);
    jk_profile_sums_close(&in.sums);
    JK_TRY(status);
    if (jk_input_is_cut(input))
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: the compressed file is cut off", in.file);
    if (in.sums.values == 0)
        return jk_fail(error, JK_ERROR_INPUT, "Profile with --metrics, or with --events.",
                       "%s: it gives no kernel's metrics or time", in.file);
    return JK_OK;
}
