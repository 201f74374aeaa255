/* Acts as a CUDA program and its driver would, towards the tracer and the stub CUPTI. Times are in
 * microseconds since it began. Its arguments are steps:
 *   gpu ID 32-HEX-DIGITS | work NAME GPU STREAM START LENGTH COUNT PERIOD | range NAME START END
 *   unfinished | drop N | wait UNTIL | flushed | fork | _exit */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    int (*now)(uint64_t *);
    void (*device)(uint32_t, const char *);
    void (*work)(const char *, uint32_t, uint32_t, uint64_t, uint64_t);
    void (*range)(const char *, uint32_t, uint32_t, uint64_t);
    void (*drop)(size_t);
    size_t (*held)(void);
} stub;

static uint64_t began;

static void inject(const char *variable, const char *function)
{
    const char *path = getenv(variable);
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void *) = NULL;
    *(void **)&initialize = library ? dlsym(library, function) : NULL;
    if (initialize)
        initialize(NULL);
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

static uint64_t at(const char *text)
{
    return began + 1000 * (uint64_t)number(text);
}

/* Returns how many arguments the step has. */
static int take_step(char **step)
{
    static uint32_t ranges;
    if (strcmp(*step, "gpu") == 0)
        return stub.device(number(step[1]), step[2]), 2;
    if (strcmp(*step, "drop") == 0)
        return stub.drop(number(step[1])), 1;
    if (strcmp(*step, "work") == 0) {
        for (uint64_t i = 0; i < number(step[6]); i++) {
            uint64_t start = at(step[4]) + i * 1000 * number(step[7]);
            stub.work(step[1], number(step[2]), number(step[3]), start,
                      start + 1000 * (uint64_t)number(step[5]));
        }
        return 7;
    }
    if (strcmp(*step, "range") == 0) {
        stub.range(NULL, ++ranges, 8, at(step[3])); /* from another thread's buffer, and first */
        return stub.range(step[1], ranges, 7, at(step[2])), 3;
    }
    if (strcmp(*step, "wait") == 0) {
        for (uint64_t now = 0; stub.now(&now) == 0 && now < at(step[1]);)
            usleep(1000);
        return 1;
    }
    if (strcmp(*step, "unfinished") == 0)
        stub.work("late", 0, 7, 0, 0);
    while (strcmp(*step, "flushed") == 0 && stub.held())
        usleep(1000);
    if (strcmp(*step, "fork") == 0 && fork() == 0)
        exit(0);
    if (strcmp(*step, "_exit") == 0)
        _exit(0);
    wait(NULL);
    return 0;
}

int main(int argc, char **argv)
{
    inject("NVTX_INJECTION64_PATH", "InitializeInjectionNvtx2");
    inject("CUDA_INJECTION64_PATH", "InitializeInjection");
    if (argc == 1)
        return 0;
    void *library = dlopen(getenv("JOULEKIT_CUPTI"), RTLD_NOW);
    if (!library)
        return 1;
    *(void **)&stub.now = dlsym(library, "cuptiGetTimestamp");
    *(void **)&stub.device = dlsym(library, "stub_device");
    *(void **)&stub.work = dlsym(library, "stub_work");
    *(void **)&stub.range = dlsym(library, "stub_range");
    *(void **)&stub.drop = dlsym(library, "stub_drop");
    *(void **)&stub.held = dlsym(library, "stub_held");
    stub.now(&began);
    for (int i = 1; i < argc; i++)
        i += take_step(argv + i);
    return 0;
}
