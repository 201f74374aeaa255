/* The loads on the first CUDA device, through the driver's own library. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "jobs/cuda_kernels.h"
#include "jobs/load.h"

enum {
    MULTIPROCESSORS = 16,
    THREADS_PER_MULTIPROCESSOR = 39,
    BLOCK = 256
};

/* A GPU that drives a display ends any kernel that runs for seconds. */
#define LONGEST_KERNEL_NS (100 * JK_NS_PER_MS)

typedef struct cuda {
    int (*init)(unsigned);
    int (*error_text)(int, const char **);
    int (*device_get)(int *, int);
    int (*attribute)(int *, int, int);
    int (*retain)(void **, int);
    int (*release)(int);
    int (*push)(void *);
    int (*pop)(void **);
    int (*load_module)(void **, const void *);
    int (*unload_module)(void *);
    int (*function)(void **, void *, const char *);
    int (*allocate)(uint64_t *, size_t);
    int (*free)(uint64_t);
    int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  void *, void **, void **);
    int (*synchronize)(void);
    int device;
    void *context;
    bool pushed;
    void *module;
    void *kernel;
    uint64_t memory;
    unsigned blocks;
} cuda;

#define AT(function) offsetof(cuda, function)

static const struct {
    size_t offset;
    const char *name;
} symbols[] = {
    {AT(init), "cuInit"},
    {AT(error_text), "cuGetErrorString"},
    {AT(device_get), "cuDeviceGet"},
    {AT(attribute), "cuDeviceGetAttribute"},
    {AT(retain), "cuDevicePrimaryCtxRetain"},
    {AT(release), "cuDevicePrimaryCtxRelease"},
    {AT(push), "cuCtxPushCurrent_v2"},
    {AT(pop), "cuCtxPopCurrent_v2"},
    {AT(load_module), "cuModuleLoadData"},
    {AT(unload_module), "cuModuleUnload"},
    {AT(function), "cuModuleGetFunction"},
    {AT(allocate), "cuMemAlloc_v2"},
    {AT(free), "cuMemFree_v2"},
    {AT(launch), "cuLaunchKernel"},
    {AT(synchronize), "cuCtxSynchronize"},
};

static jk_status check(const cuda *gpu, int code, jk_status status, const char *doing,
                       jk_error **error)
{
    const char *text = NULL;
    if (code == 0)
        return JK_OK;
    gpu->error_text(code, &text);
    return jk_fail(error, status, "--device cpu runs the load on the CPU.",
                   "CUDA cannot %s: %s (code %d)", doing, text ? text : "error", code);
}

static jk_status run_kernel(cuda *gpu, uint64_t length_ns, jk_error **error)
{
    void *arguments[] = {&gpu->memory, &length_ns};
    JK_TRY(check(gpu,
                 gpu->launch(gpu->kernel, gpu->blocks, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL),
                 JK_ERROR_SYSTEM, "start the load", error));
    return check(gpu, gpu->synchronize(), JK_ERROR_SYSTEM, "finish the load", error);
}

static jk_status work(void *state, int64_t until_ns, jk_error **error)
{
    for (int64_t left_ns; (left_ns = until_ns - jk_now_ns()) > 0;)
        JK_TRY(run_kernel(
            state, (uint64_t)(left_ns < LONGEST_KERNEL_NS ? left_ns : LONGEST_KERNEL_NS), error));
    return JK_OK;
}

static void close_gpu(void *state)
{
    cuda *gpu = state;
    if (gpu->memory)
        gpu->free(gpu->memory);
    if (gpu->module)
        gpu->unload_module(gpu->module);
    if (gpu->pushed)
        gpu->pop(&(void *){NULL});
    if (gpu->context)
        gpu->release(gpu->device);
    free(gpu);
}

/* Fails with JK_ERROR_SENSOR where there is no GPU at all. */
static jk_status find_gpu(cuda *gpu, jk_error **error)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; i < JK_LENGTH(symbols); i++) {
        void *function = library ? dlsym(library, symbols[i].name) : NULL;
        if (!function)
            return jk_fail(error, JK_ERROR_SENSOR, NULL, "there is no CUDA driver (libcuda.so.1)");
        memcpy((char *)gpu + symbols[i].offset, &function, sizeof function);
    }
    JK_TRY(check(gpu, gpu->init(0), JK_ERROR_SENSOR, "start", error));
    return check(gpu, gpu->device_get(&gpu->device, 0), JK_ERROR_SENSOR, "find a GPU", error);
}

static jk_status prepare(cuda *gpu, jk_load load, jk_error **error)
{
    static const char *const modules[] = JK_CUDA_MODULES;
    int processors = 0;
    int threads = 0;
    JK_TRY(find_gpu(gpu, error));
    int code = gpu->retain(&gpu->context, gpu->device);
    gpu->pushed = code == 0 && (code = gpu->push(gpu->context)) == 0;
    code = code ? code : gpu->attribute(&processors, MULTIPROCESSORS, gpu->device);
    code = code ? code : gpu->attribute(&threads, THREADS_PER_MULTIPROCESSOR, gpu->device);
    JK_TRY(check(gpu, code, JK_ERROR_SYSTEM, "use the GPU", error));
    /* No more than run at once, or the rest would start their time when the first had finished. */
    gpu->blocks = (unsigned)(processors * (threads / BLOCK));
    code = gpu->load_module(&gpu->module, modules[load]);
    JK_TRY(check(gpu, code ? code : gpu->function(&gpu->kernel, gpu->module, "load"),
                 JK_ERROR_SYSTEM, "compile the load", error));
    JK_TRY(check(gpu, gpu->allocate(&gpu->memory, JK_CUDA_MEMORY_BYTES), JK_ERROR_SYSTEM,
                 "allocate memory", error));
    /* The first launch is slow, and must not fall into a region. */
    return run_kernel(gpu, 0, error);
}

jk_status jk_cuda_worker(jk_worker *worker, jk_load load, jk_error **error)
{
    cuda *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return jk_fail_memory(error);
    jk_status status = prepare(gpu, load, error);
    if (status == JK_OK)
        *worker = (jk_worker){gpu, work, close_gpu};
    else
        close_gpu(gpu);
    return status;
}
