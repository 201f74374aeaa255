#include <dlfcn.h>
#include <string.h>

#include "base/array.h"
#include "open_cupti.h"
#include "tracer.h"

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
