#include "open_cupti.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

static int note_if_cupti(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    if (strncmp(basename(library->dlpi_name), "libcupti", strlen("libcupti")) != 0)
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

/* Two copies in one process would fight, so the program's own comes first: PyTorch brings one. */
void *open_cupti(void)
{
    static const char *const usual[] = {"libcupti.so", "libcupti.so.13", "libcupti.so.12",
                                        "/usr/local/cuda/lib64/libcupti.so",
                                        "/usr/local/cuda/extras/CUPTI/lib64/libcupti.so"};
    const char *path = secure_getenv(CUPTI_VARIABLE);
    dl_iterate_phdr(note_if_cupti, (void *)&path);
    if (path && *path)
        return dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *library = NULL;
    for (size_t i = 0; !library && i < JK_LENGTH(usual); i++)
        library = dlopen(usual[i], RTLD_NOW | RTLD_LOCAL);
    return library;
}
