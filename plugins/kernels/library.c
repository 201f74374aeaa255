#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "tracer.h"

#define CUPTI_VARIABLE "JOULEKIT_CUPTI"

static int note_if_cupti(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    if (strncmp(basename(library->dlpi_name), "libcupti", strlen("libcupti")) != 0)
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

/* Two copies in one process would fight, so the program's own comes first: PyTorch brings one. */
static void *open_cupti(void)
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

bool load_cupti(cupti *api)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
        {"cuptiSubscribe", offsetof(cupti, subscribe)},
        {"cuptiActivityRegisterCallbacks", offsetof(cupti, register_buffers)},
        {"cuptiActivityEnable", offsetof(cupti, enable)},
        {"cuptiActivityGetNextRecord", offsetof(cupti, next_record)},
        {"cuptiActivityGetNumDroppedRecords", offsetof(cupti, dropped)},
        {"cuptiActivityFlushAll", offsetof(cupti, flush)},
        {"cuptiGetTimestamp", offsetof(cupti, timestamp)},
        {"cuptiGetResultString", offsetof(cupti, describe)},
        {"cuptiActivityRegisterTimestampCallback", offsetof(cupti, register_clock)},
        {"InitializeInjectionNvtx2", offsetof(cupti, start_nvtx)},
    };
    void *library = open_cupti();
    bool whole = library != NULL;
    for (size_t i = 0; whole && i < JK_LENGTH(functions); i++) {
        void *function = dlsym(library, functions[i].name);
        memcpy((char *)api + functions[i].offset, (void *)&function, sizeof function);
        whole = function || functions[i].offset >= offsetof(cupti, register_clock);
    }
    if (!whole)
        send_warning("no kernels were traced, because CUPTI cannot be loaded; install the CUDA "
                     "toolkit's, or set " CUPTI_VARIABLE " to the path of libcupti.so");
    return whole;
}
