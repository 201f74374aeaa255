/* A measured program that marks in whichever way its argument names. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "marks/ring.h"

enum {
    THREADS = 64
};

static long repeats;
static pthread_barrier_t together;

static void nap(const char *name)
{
    jk_region region = jk_begin(name);
    usleep(20000);
    jk_end(region);
}

static void *step(void *unused)
{
    pthread_barrier_wait(&together);
    for (long i = 0; i < repeats; i++) {
        jk_region region = jk_begin("a step with a name that is too long for one slot of the ring");
        jk_work(region, "item", 2);
        usleep(100);
        jk_end(region);
    }
    return unused;
}

static void in_threads(void *(*body)(void *))
{
    pthread_t all[THREADS];
    pthread_barrier_init(&together, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, body, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void threads(void)
{
    in_threads(step);
}

/* With no pause, and under a name of its own, whose length decides how many slots it takes. */
static void *hurry(void *unused)
{
    static atomic_int count;
    char name[JK_NAME_MAX + 1];
    int number = count++;
    snprintf(name, sizeof name, "%0*d", 2 + 4 * number, number);
    pthread_barrier_wait(&together);
    for (long i = 0; i < repeats; i++)
        jk_end(jk_begin(name));
    return unused;
}

static void crowd(void)
{
    in_threads(hurry);
}

static void *end_it(void *region)
{
    jk_end(*(jk_region *)region);
    return NULL;
}

static void handover(void)
{
    pthread_t other;
    jk_region region = jk_begin("handed over");
    pthread_create(&other, NULL, end_it, &region);
    pthread_join(other, NULL);
}

static void forked(void)
{
    jk_region region = jk_begin("parent");
    pid_t child = fork();
    nap("both");
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    jk_end(region);
}

static void nested(void)
{
    jk_region outer = jk_begin("outer");
    jk_work(outer, "token", 30);
    for (int i = 0; i < 3; i++) {
        jk_region inner = jk_begin("inner");
        jk_work(inner, "token", 10);
        jk_work(inner, "layer", 4);
        usleep(20000);
        jk_end(inner);
        usleep(10000);
    }
    jk_end(outer);
}

static void frames(void)
{
    for (long i = 0; i < repeats; i++, usleep(5000))
        jk_frame("swap");
}

static void names(void)
{
    char name[401] = "";
    for (size_t i = 0; i < 400; i += 2)
        memcpy(name + i, "é", 3);
    jk_region region = jk_begin(name);
    memset(name, 'x', 400); /* it was copied at the call */
    jk_end(region);
    nap("Latin-1 \xe9");
    nap("\033[31m\"red\"\n");
    nap(NULL);
}

/* The recorder is stopped meanwhile, so the ring has to overflow. */
static void flood(void)
{
    kill(getppid(), SIGSTOP);
    usleep(200000);
    for (long i = 0; i < repeats; i++)
        jk_end(jk_begin("flood"));
    kill(getppid(), SIGCONT);
}

static jk_ring *open_ring(void)
{
    const char *variable = getenv(JK_RING_VARIABLE);
    void *ring = variable ? mmap(NULL, sizeof(jk_ring), PROT_READ | PROT_WRITE, MAP_SHARED,
                                 (int)strtol(variable, NULL, 10), 0)
                          : MAP_FAILED;
    if (ring == MAP_FAILED)
        exit(EXIT_FAILURE);
    return ring;
}

/* Claims a slot and never fills it, as a writer does that is killed just then. */
static void abandon(void)
{
    open_ring()->head++;
    nap("after");
}

static void scribble(void)
{
    jk_ring *ring = open_ring();
    uint64_t noise = 1;
    for (size_t i = 0; i < JK_RING_WORDS; i++)
        ring->words[i] = noise = noise * 6364136223846793005U + 1442695040888963407U;
    ring->head += 5000;
    usleep(400000);
    ring->head = noise >> 8;
    jk_bell_ring(&ring->bell);
    while (ring->tail != ring->head)
        usleep(1000);
    nap("after");
}

static void killed(void)
{
    jk_begin("doomed");
    usleep(50000);
    raise(SIGTERM);
}

static void burn(void)
{
    jk_region region = jk_begin("burn");
    while (jk_clock_ns(CLOCK_PROCESS_CPUTIME_ID) < repeats * JK_NS_PER_MS)
        continue;
    jk_end(region);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"threads", threads}, {"handover", handover}, {"forked", forked},
                {"nested", nested},   {"frames", frames},     {"names", names},
                {"flood", flood},     {"abandon", abandon},   {"scribble", scribble},
                {"killed", killed},   {"burn", burn},         {"crowd", crowd}};
    repeats = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0) {
            ways[i].run();
            return EXIT_SUCCESS;
        }
    return EXIT_FAILURE;
}
