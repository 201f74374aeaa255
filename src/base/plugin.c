#include "base/plugin.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

bool jk_plugin_path(const char *name, char path[PATH_MAX])
{
    /* Plugins lie in a folder beside the library, wherever that was installed or moved to. */
    static const char inside_the_library = 0;
    Dl_info library = {0};
    char own[PATH_MAX];
    if (!dladdr(&inside_the_library, &library) || !library.dli_fname ||
        !realpath(library.dli_fname, own))
        return false;
    return access(jk_format(path, PATH_MAX, "%s/joulekit/%s.so", dirname(own), name), R_OK) == 0;
}

jk_status jk_plugin_load(const char *name, const char *package, const void **table,
                         jk_error **error)
{
    char path[PATH_MAX];
    char symbol[64];
    bool located = jk_plugin_path(name, path);
    void *plugin = located ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    *table = plugin ? dlsym(plugin, jk_format(symbol, sizeof symbol, "jk_plugin_%s", name)) : NULL;
    if (*table)
        return JK_OK;
    char remedy[128];
    jk_format(remedy, sizeof remedy, "Install %s, and build joulekit again.", package);
    return jk_fail(error, JK_ERROR_SYSTEM, remedy, "the %s plugin cannot be loaded: %s", name,
                   located ? dlerror() : "this build has none, as no static build does");
}
