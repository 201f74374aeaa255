/* What every public header needs: linkage, the version, and the rule for structs.
 *
 * Public structs begin with their own size so that later versions can add members. Fill one in as
 * `jk_session_options options = {.size = sizeof options};`: zero means the default everywhere.
 * In a struct that the library hands out, a number that is not known is NaN, never zero. */
#ifndef JOULEKIT_API_H
#define JOULEKIT_API_H

#define JK_VERSION_MAJOR 0
#define JK_VERSION_MINOR 1
#define JK_VERSION_PATCH 0

#ifdef __cplusplus
#define JK_API extern "C" __attribute__((visibility("default")))
#else
#define JK_API __attribute__((visibility("default")))
#endif

#define JK_MUST_CHECK __attribute__((warn_unused_result))

#endif
