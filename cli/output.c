#include <string.h>

#include "cli.h"

static jk_status write_result(const jk_result *result, const destination *to, jk_error **error)
{
    if (!to->path)
        return jk_result_write(result, to->format, to->stream, error);
    FILE *file = NULL;
    jk_status status = jk_report_open(to->path, to->overwrite, to->as_root, &file, error);
    if (status == JK_OK) {
        status = jk_result_write(result, to->format, file, error);
        fclose(file);
    }
    /* The run may have taken hours, so its result is not lost with the file. */
    if (status != JK_OK && jk_result_write(result, to->format, to->stream, NULL) != JK_OK)
        clearerr(to->stream);
    return status;
}

static jk_status write_curves(const jk_result *result, const destination *to, jk_error **error)
{
    FILE *file = NULL;
    jk_status status = jk_report_open(to->curve, to->overwrite, to->as_root, &file, error);
    if (status == JK_OK) {
        status = jk_result_write_curves(result, file, error);
        fclose(file);
    }
    return status;
}

jk_status write_outputs(const jk_result *result, const destination *to, jk_error **error)
{
    jk_status status = write_result(result, to, error);
    return status == JK_OK && to->curve ? write_curves(result, to, error) : status;
}

jk_status report(const jk_trace *trace, const analysis_choice *analysis, const destination *to,
                 jk_error **error)
{
    jk_result *result = NULL;
    jk_status status = jk_analyze(trace, &analysis->options, &result, error);
    if (status == JK_OK)
        status = write_outputs(result, to, error);
    jk_result_free(result);
    return status;
}

/* Whole lines, since the command writes to the same terminal in between. */
void show_progress(const char *stage, unsigned number, unsigned count, void *context)
{
    (void)context;
    if (count > 1)
        fprintf(stderr, "joulekit: %s %u of %u\n", stage, number, count);
    else if (strcmp(stage, "run") != 0)
        fprintf(stderr, "joulekit: %s\n", stage);
}
