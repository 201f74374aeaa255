#ifndef JOULEKIT_VERSION_H
#define JOULEKIT_VERSION_H

#include <joulekit/api.h>

/* The version of the library that is loaded, such as "0.1.0". Do not free it. */
JK_API const char *jk_version(void);

#endif
