#include "report/document.h"

#include <errno.h>

#include "base/error.h"
#include "trace/head.h"

jk_status jk_check_report(const void *subject, jk_report_format format, const FILE *stream,
                          jk_error **error)
{
    if (subject && stream && (unsigned)format <= JK_REPORT_JSON)
        return JK_OK;
    return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                   "a report needs a subject, a format and a stream");
}

jk_status jk_finish_report(bool allocated, FILE *stream, jk_error **error)
{
    if (fflush(stream) != 0 || ferror(stream))
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot write the result: %s",
                       jk_errno_text(errno));
    return allocated ? JK_OK : jk_fail_memory(error);
}

bool jk_write_document(json_t *members, const jk_trace *notes, FILE *stream)
{
    json_t *document = json_pack("{si}", "schema", JK_JSON_SCHEMA);
    bool allocated = json_object_update(document, members) == 0 &&
                     json_object_set_new(document, "warnings", jk_warnings_to_json(notes)) == 0;
    /* A failed write shows in the stream. */
    if (allocated &&
        json_dumpf(document, stream, JSON_INDENT(1) | JSON_REAL_PRECISION(JK_JSON_DIGITS)) == 0)
        fputc('\n', stream);
    json_decref(members);
    json_decref(document);
    return allocated;
}
