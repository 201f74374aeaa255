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

json_t *jk_json_merge(json_t *object, json_t *more)
{
    bool merged = json_object_update(object, more) == 0;
    json_decref(more);
    if (!merged)
        json_decref(object);
    return merged ? object : NULL;
}

json_t *jk_numbers_to_json(const double *values, size_t count)
{
    json_t *numbers = json_array();
    for (size_t i = 0; i < count; i++)
        numbers = jk_json_append(numbers, jk_json_number(values[i]));
    return numbers;
}

static json_t *enclose(json_t *members, const jk_trace *notes)
{
    return jk_json_merge(jk_json_merge(json_pack("{si}", "schema", JK_JSON_SCHEMA), members),
                         json_pack("{so}", "warnings", jk_warnings_to_json(notes)));
}

/* Takes the value over. A failed write shows in the stream. */
static bool put(json_t *value, size_t flags, const char *after, FILE *stream)
{
    bool allocated = value != NULL;
    if (json_dumpf(value, stream, flags | JSON_REAL_PRECISION(JK_JSON_DIGITS)) == 0)
        fputs(after, stream);
    json_decref(value);
    return allocated;
}

bool jk_write_document(json_t *members, const jk_trace *notes, FILE *stream)
{
    return put(enclose(members, notes), JSON_INDENT(1), "\n", stream);
}

bool jk_write_long_document(json_t *members, jk_long_list list, const jk_trace *notes, FILE *stream)
{
    fputc('{', stream);
    bool allocated = put(enclose(members, notes), JSON_EMBED, ",\n", stream);
    fprintf(stream, " \"%s\": [\n", list.key);
    for (size_t i = 0; allocated && i < list.count && !ferror(stream); i++)
        allocated = put(list.item(list.context, i), 0, i + 1 < list.count ? ",\n" : "\n", stream);
    fputs("]}\n", stream);
    return allocated;
}
