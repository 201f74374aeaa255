/* Results and lists of sensors as text or JSON, the same in every locale; and files to write them
 * to. The pages of `joulekit report` are in picture.h. */
#ifndef JOULEKIT_REPORT_H
#define JOULEKIT_REPORT_H

#include <joulekit/analysis.h>
#include <stdio.h>

typedef enum jk_report_format {
    JK_REPORT_TEXT = 0,
    JK_REPORT_VERBOSE_TEXT = 1,
    JK_REPORT_JSON = 2,
} jk_report_format;

JK_API JK_MUST_CHECK jk_status jk_result_write(const jk_result *result, jk_report_format format,
                                               FILE *stream, jk_error **error);

/* Each channel's raw and corrected power over time, as CSV. */
JK_API JK_MUST_CHECK jk_status jk_result_write_curves(const jk_result *result, FILE *stream,
                                                      jk_error **error);

/* What a trace's channels are, and why other sensors could not be read: see jk_sensors_list. */
JK_API JK_MUST_CHECK jk_status jk_trace_write_channels(const jk_trace *trace,
                                                       jk_report_format format, FILE *stream,
                                                       jk_error **error);

/* A file that is written whole or not at all. It has no name until it is closed with success, so a
 * failure or a signal leaves nothing behind, and the file that it would replace as it was. A pipe,
 * a device, /dev/stdout and "-", which is standard output, are written directly. */
typedef struct jk_draft jk_draft;

/* It will replace an older file, but a recording only with `overwrite`. Under sudo the file belongs
 * to the user who called sudo, unless `as_root`. */
JK_API JK_MUST_CHECK jk_status jk_draft_open(const char *path, bool overwrite, bool as_root,
                                             jk_draft **draft, jk_error **error);

/* Fails as jk_draft_open would, but changes nothing: for use before a long run. */
JK_API JK_MUST_CHECK jk_status jk_draft_check(const char *path, bool overwrite, jk_error **error);

/* The stream belongs to the draft. Its write errors need no check: closing reports them. */
JK_API FILE *jk_draft_stream(const jk_draft *draft);

/* Frees the draft, which may be NULL. If `status`, the outcome of writing it, is JK_OK, it takes
 * its name; otherwise it is dropped and `status` is returned. */
JK_API JK_MUST_CHECK jk_status jk_draft_close(jk_draft *draft, jk_status status, jk_error **error);

#endif
