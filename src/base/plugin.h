/* Parts that are loaded only when used, so that their libraries cost nothing at start-up. */
#pragma once

#include <joulekit/error.h>
#include <limits.h>
#include <stdbool.h>

/* False if this build lacks it. */
bool jk_plugin_path(const char *name, char path[PATH_MAX]);

/* Gives what the plugin `name` exports as jk_plugin_NAME: by custom, a table of functions. It stays
 * loaded. `package` is the Debian package that a build needs in order to have it. */
JK_MUST_CHECK jk_status jk_plugin_load(const char *name, const char *package, const void **table,
                                       jk_error **error);
