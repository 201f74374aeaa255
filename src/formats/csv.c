/* Any table with a time and some power or energy. */
#include "base/error.h"
#include "formats/rows.h"

static jk_status read_rows(jk_rows *rows, jk_error **error)
{
    if (rows->columns.nvidia)
        return jk_nvidia_smi_read(rows, error);
    JK_TRY(jk_rows_read(rows, error));
    return jk_rows_store(rows, error);
}

static const jk_tool any_table = {
    .name = "csv",
    .remedy = "Name it with --column power=NAME, or have nvidia-smi query power.draw.",
    .read = read_rows,
};

/* Text that no other format recognises is tried as this. */
JK_TOOL_FORMAT(jk_format_csv, "csv", any_table);
