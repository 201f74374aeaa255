/* The log of a Rohde & Schwarz HMC8015 power analyser, which stands at the wall. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/rows.h"

static const jk_part wall = {"hmc8015", JK_ROLE_SYSTEM, JK_COUNTING_WHOLE, .response = "none"};

/* On alternating current, volts x amps is more than the power: only P and WH are real. */
static const jk_column_rule rules[] = {
    {"P[*W]|P [*W]", "W", .part = &wall},
    {"WH[*]|WH [*]", "Wh", JK_KIND_CUMULATIVE, &wall},
    {"URMS*", .unit = "V"},
    {"IRMS*", .unit = "A"},
    {"FU*", .unit = "Hz"},
    {"*", .unit = NULL},
    {0},
};

/* A function may be logged in several cells. */
static jk_status read_rows(jk_rows *rows, jk_error **error)
{
    char *moment = rows->context;
    for (size_t i = 0; i < rows->table.columns; i++)
        if (rows->columns.items[i].number > 0 && !rows->columns.items[i].named)
            rows->columns.items[i].use = JK_COLUMN_UNUSED;
    if (*moment)
        jk_text_append(moment, JK_HEADING_SIZE, " ", jk_cell(&rows->table.row, rows->columns.time));
    JK_TRY(jk_rows_read(rows, error));
    JK_TRY(jk_rows_store(rows, error));
    jk_stamps_anchor(rows->trace, moment, 0);
    return JK_OK;
}

static const jk_tool hmc8015 = {
    .name = "hmc8015",
    .header = "*URMS[V]*Timestamp*|*IRMS[A]*Timestamp*|*P[W]*LAMBDA[*Timestamp*|"
              "*P[W]*EMPTY*Timestamp*|*P[W]*WH[Wh]*Timestamp*|*P[W]*S[VA]*Timestamp*",
    .rules = rules,
    .times = "Timestamp",
    .remedy = "Log a page that shows P, the real power.",
    .read = read_rows,
};

static bool recognises(const char *head, size_t size)
{
    return jk_tool_recognises(&hmc8015, head, size);
}

/* Rows have only a time of day. A comment above the header may give the date. */
static jk_status read_log(jk_input *input, const jk_read_options *options, jk_trace *trace,
                          jk_error **error)
{
    char moment[JK_HEADING_SIZE] = "";
    size_t size = 0;
    const char *head = jk_input_head(input, &size);
    const char *line = jk_layout_line_like(head, size, "#Date*", false);
    if (line) {
        line += strlen("#Date");
        line += strspn(line, ";,:\t \"");
        jk_format(moment, sizeof moment, "%.*s", (int)strcspn(line, ";,\t\"\r\n"), line);
    }
    jk_rows rows = {&hmc8015, options, trace, .context = moment};
    return jk_rows_take(&rows, input, error);
}

const jk_format_ops jk_format_hmc8015 = {
    .name = "hmc8015",
    .recognises = recognises,
    .read = read_log,
};
