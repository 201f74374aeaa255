/* For the static build. A static glibc still loads shared libraries: for dlopen, for name services
 * and for iconv. Those of another version, as on JetPack 4, would crash it, so the linker sends
 * every such call here. */
#include <nss.h>
#include <stddef.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's own names
void *__wrap_dlopen(const char *name, int flags)
{
    (void)name;
    (void)flags;
    return NULL;
}

void *__wrap___libc_dlopen_mode(const char *name, int flags)
{
    return __wrap_dlopen(name, flags);
}

char *__wrap_dlerror(void)
{
    static char reason[] = "a static build loads no libraries";
    return reason;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* JetPack 4 names the service "compat" for these, which is not built in. */
__attribute__((constructor)) static void use_built_in_name_services(void)
{
    __nss_configure_lookup("passwd", "files");
    __nss_configure_lookup("group", "files");
}
