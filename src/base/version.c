#include <joulekit/version.h>

const char *jk_version(void)
{
    return JK_VERSION_TEXT;
}
