#include "formats/tool.h"

#include <stdlib.h>

#include "base/error.h"
#include "formats/rows.h"

bool jk_tool_recognises(const jk_tool *tool, const char *head, size_t size)
{
    return tool->header && jk_layout_line_like(head, size, tool->header, false);
}

static jk_status read_log(jk_rows *rows, jk_input *input, jk_error **error)
{
    const jk_tool *tool = rows->tool;
    jk_recogniser recogniser = {jk_columns_uses, rows->options, tool->header};
    JK_TRY(jk_table_open(&rows->table, input, rows->options->decimal, recogniser, error));
    JK_TRY(jk_columns_find(&rows->columns, &rows->table, tool, rows->options, error));
    rows->timed = rows->columns.time != JK_NO_INDEX;
    if (!rows->timed && rows->options->assume_period_s == 0 && tool->period_s == 0)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Name it with --column time=NAME, or give the time between rows with "
                       "--assume-period.",
                       "%s: there is no time column", rows->table.name);
    if (tool->read)
        return tool->read(rows, error);
    JK_TRY(jk_rows_read(rows, error));
    return jk_rows_store(rows, error);
}

jk_status jk_tool_read(const jk_tool *tool, jk_input *input, const jk_read_options *options,
                       jk_trace *trace, jk_error **error)
{
    jk_rows rows = {.tool = tool, .options = options, .trace = trace};
    return jk_rows_take(&rows, input, error);
}

jk_status jk_rows_take(jk_rows *rows, jk_input *input, jk_error **error)
{
    jk_status status = read_log(rows, input, error);
    for (size_t i = 0; rows->values && i < rows->table.columns; i++)
        free(rows->values[i].items);
    free(rows->values);
    free(rows->times_ns.items);
    free(rows->device_of_row.items);
    free(rows->columns.items);
    jk_table_close(&rows->table);
    return status;
}
