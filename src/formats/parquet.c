/* Parquet is left to pyarrow, and known here only so that the message can say so. */
#include <string.h>

#include "base/error.h"
#include "formats/format.h"

static bool recognises(const char *head, size_t size)
{
    /* The magic, and the first field of a page's header. */
    return size > 4 && memcmp(head, "PAR1\x15", 5) == 0;
}

static jk_status refuse(jk_input *input, const jk_read_options *options, jk_trace *trace,
                        jk_error **error)
{
    (void)options;
    (void)trace;
    return jk_fail(error, JK_ERROR_INPUT,
                   "Open it with joulekit.analyze() in Python, or export to .jk or .csv instead.",
                   "%s: it is Parquet, which only the Python package reads", jk_input_name(input));
}

const jk_format_ops jk_format_parquet = {
    .name = "parquet", .binary = true, .recognises = recognises, .read = refuse};
