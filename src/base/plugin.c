#include "base/plugin.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>

#include "base/error.h"
#include "base/text.h"

jk_status jk_plugin_load(const char *name, const char *package, const void **table,
                         jk_error **error)
{
    /* Plugins lie in a folder beside the library, wherever that was installed or moved to. */
    static const char inside_the_library = 0;
    Dl_info library = {0};
    char folder[PATH_MAX];
    char path[PATH_MAX];
    char symbol[64];
    bool located = dladdr(&inside_the_library, &library) && library.dli_fname;
    jk_format(folder, sizeof folder, "%s", located ? library.dli_fname : "");
    jk_format(path, sizeof path, "%s/joulekit/%s.so", dirname(folder), name);
    void *plugin = located ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    *table = plugin ? dlsym(plugin, jk_format(symbol, sizeof symbol, "jk_plugin_%s", name)) : NULL;
    if (*table)
        return JK_OK;
    char remedy[128];
    jk_format(remedy, sizeof remedy, "Install %s, and build joulekit again.", package);
    return jk_fail(error, JK_ERROR_SYSTEM, remedy, "the %s plugin cannot be loaded: %s", name,
                   located ? dlerror() : "a static build has no plugins");
}
