/* What every public header needs, and the rules that hold in all of them.
 *
 * - Structs begin with their own size, so that later versions can add members. Fill one in as
 *   `jk_session_options options = {.size = sizeof options};`: zero means the default everywhere.
 * - In a struct that the library hands out, a number that is not known is NaN, never zero.
 * - Enums may gain values, and words such as a progress callback's stage may gain others.
 * - Numbers are in the unit that their name ends with, or else in SI units.
 * - A list of strings ends with NULL.
 * - A pointer to const belongs to the object that it came from. Any other object is the caller's,
 *   to `_free` or, after `_open`, to `_close`; those take NULL too. */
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
