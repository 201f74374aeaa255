#include "base/error.h"
#include "report/document.h"
#include "report/writers.h"

const jk_words jk_methods = JK_WORDS("mixed", "raw", "derivative", "fit");
const jk_words jk_statuses = JK_WORDS("ok", "partial", "unresolved", "missing");

jk_status jk_result_write(const jk_result *result, jk_report_format format, FILE *stream,
                          jk_error **error)
{
    JK_TRY(jk_check_report(result, format, stream, error));
    if (format == JK_REPORT_JSON)
        return jk_finish_report(jk_result_json(result, stream), stream, error);
    return jk_finish_report(jk_result_text(result, format == JK_REPORT_VERBOSE_TEXT, stream),
                            stream, error);
}

jk_status jk_trace_write_channels(const jk_trace *trace, jk_report_format format, FILE *stream,
                                  jk_error **error)
{
    JK_TRY(jk_check_report(trace, format, stream, error));
    if (format == JK_REPORT_JSON)
        return jk_finish_report(jk_channels_json(trace, stream), stream, error);
    return jk_finish_report(jk_channels_text(trace, format == JK_REPORT_VERBOSE_TEXT, stream),
                            stream, error);
}
