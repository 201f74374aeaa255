#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct jk_error {
    jk_status status;
    char message[2048];
    char remedy[1024];
};

/* Handed out when not even an error can be allocated. Never written to. */
static jk_error no_memory = {.status = JK_ERROR_MEMORY, .message = "out of memory"};

void jk_error_set(jk_error **error, jk_status status, const char *remedy, const char *format, ...)
{
    if (!error || *error)
        return;
    jk_error *created = malloc(sizeof *created);
    if (!created) {
        *error = &no_memory;
        return;
    }
    char message[sizeof created->message];
    va_list arguments;
    va_start(arguments, format);
    jk_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    created->status = status;
    jk_text_printable(created->message, sizeof created->message, message);
    jk_text_printable(created->remedy, sizeof created->remedy, remedy ? remedy : "");
    *error = created;
}

const char *jk_errno_text(int number)
{
    return strerror_l(number, jk_c_locale());
}

jk_status jk_error_status(const jk_error *error)
{
    return error ? error->status : JK_OK;
}

const char *jk_error_message(const jk_error *error)
{
    return error ? error->message : "";
}

const char *jk_error_remedy(const jk_error *error)
{
    return error ? error->remedy : "";
}

void jk_error_free(jk_error *error)
{
    if (error != &no_memory)
        free(error);
}
