#include <math.h>

#include "base/error.h"
#include "capture/ring_file.h"
#include "marks/writer.h"

jk_status jk_mark(const char *to, jk_mark_type type, const char *name, double amount,
                  jk_error **error)
{
    if (!name || !*name || type < JK_MARK_BEGIN || type > JK_MARK_FRAME)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a mark needs a type and a name");
    if (type == JK_MARK_WORK && !(amount >= 0 && isfinite(amount)))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "work cannot be negative");
    uint64_t record[JK_RECORD_WORDS];
    jk_record_fill(record, type, 0, JK_NO_REGION, name, type == JK_MARK_WORK ? amount : 0);
    if (!to)
        jk_marks_send(record);
    else if (jk_ring_file_send(to, record) == 0)
        return jk_fail(error, JK_ERROR_SYSTEM,
                       "Give the file that it writes, its process id, or the id that it measures.",
                       "%s: no recorder of yours is running there", to);
    return JK_OK;
}
