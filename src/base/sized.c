#include "base/sized.h"

#include <string.h>

#include "base/error.h"

enum {
    LARGEST_STRUCT = 4096
};

jk_status jk_sized_copy(void *ours, size_t size, const void *given, jk_error **error)
{
    memset(ours, 0, size);
    size_t given_size = given ? *(const size_t *)given : 0;
    if (given && (given_size < sizeof(size_t) || given_size > LARGEST_STRUCT))
        return jk_fail(error, JK_ERROR_ARGUMENT, "Set its `size` member to sizeof the struct.",
                       "a struct gives its size as %zu", given_size);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i])
            return jk_fail(error, JK_ERROR_ARGUMENT, "Install a newer joulekit.",
                           "an option is set that this version does not have");
    if (given)
        memcpy(ours, given, given_size < size ? given_size : size);
    memcpy(ours, &size, sizeof size);
    return JK_OK;
}
