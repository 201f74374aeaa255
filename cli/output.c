/* The options that say where output goes and in what form, and writing it. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum {
    JSON = 0x1c0,
    FORCE,
    AS_ROOT
};

static error_t parse_format(int key, char *text, struct argp_state *state)
{
    jk_report_format *format = state->input;
    (void)text;
    if (key == JSON)
        *format = JK_REPORT_JSON;
    else if (key == 'v' && *format != JK_REPORT_JSON)
        *format = JK_REPORT_VERBOSE_TEXT;
    return key == JSON || key == 'v' ? 0 : ARGP_ERR_UNKNOWN;
}

const struct argp format_argp = {
    (const struct argp_option[]){{"json", JSON, NULL, 0, "Write JSON", 0},
                                 {"verbose", 'v', NULL, 0, "Leave nothing out of the text", 0},
                                 {0}},
    .parser = parse_format};

static error_t parse_file(int key, char *text, struct argp_state *state)
{
    file_choice *choice = state->input;
    (void)text;
    choice->overwrite |= key == FORCE;
    choice->as_root |= key == AS_ROOT;
    return key == FORCE || key == AS_ROOT ? 0 : ARGP_ERR_UNKNOWN;
}

const struct argp file_argp = {
    (const struct argp_option[]){
        {"force", FORCE, NULL, 0, "Overwrite a recording, or one of the files that are read", 0},
        {"as-root", AS_ROOT, NULL, 0, "Under sudo, let the files belong to root", 0},
        {0}},
    .parser = parse_file};

jk_status check_file(const char *path, file_choice how, jk_error **error)
{
    return path && strcmp(path, "-") != 0 ? jk_draft_check(path, how.overwrite, error) : JK_OK;
}

void require_writable(struct argp_state *state, const char *path, bool is_input, file_choice how)
{
    jk_error *error = NULL;
    if (check_file(path, how, &error) != JK_OK)
        exit(fail(error, EXIT_FAILED));
    if (is_input && !how.overwrite)
        argp_error(state, "the output is one of the files that are read; choose another name, or "
                          "give --force");
}

jk_status write_file(const char *path, file_choice how, file_writer *write, const void *subject,
                     jk_error **error)
{
    jk_draft *draft = NULL;
    jk_status status = jk_draft_open(path, how.overwrite, how.as_root, &draft, error);
    if (status == JK_OK)
        status = write(subject, path, jk_draft_stream(draft), error);
    return jk_draft_close(draft, status, error);
}

typedef struct formatted {
    const jk_result *result;
    jk_report_format format;
} formatted;

static jk_status write_summary(const void *subject, const char *path, FILE *stream,
                               jk_error **error)
{
    const formatted *summary = subject;
    (void)path;
    return jk_result_write(summary->result, summary->format, stream, error);
}

static jk_status write_curves(const void *result, const char *path, FILE *stream, jk_error **error)
{
    (void)path;
    return jk_result_write_curves(result, stream, error);
}

jk_status write_result(const jk_result *result, const destination *to, jk_error **error)
{
    /* First, since a closed pipe may end the program. */
    jk_status curves =
        to->curve ? write_file(to->curve, to->files, write_curves, result, error) : JK_OK;
    jk_status status = to->path ? write_file(to->path, to->files, write_summary,
                                             &(formatted){result, to->format}, error)
                                : jk_result_write(result, to->format, to->stream, error);
    /* The run may have taken hours, so its result is not lost with the file. */
    if (status != JK_OK && to->path &&
        jk_result_write(result, to->format, to->stream, NULL) != JK_OK)
        clearerr(to->stream);
    return curves == JK_OK ? status : curves;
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
