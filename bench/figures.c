#include "figures.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static bool missed;

double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void require(jk_status status, jk_error *const *error)
{
    if (status == JK_OK)
        return;
    fprintf(stderr, "%s\n", jk_error_message(*error));
    exit(EXIT_FAILURE);
}

/* Three, or as many as keep an exponent away from a large number. */
static int digits(double value)
{
    return value >= 999 && value < 1e15 ? 1 + (int)log10(value + 0.5) : 3;
}

void show(figure one)
{
    double ratio = one.ours / one.floor;
    bool by_ratio = one.most_ratio > 0;
    char parts[64];
    snprintf(parts, sizeof parts, "%.*g / %.*g %s", digits(one.ours), one.ours, digits(one.floor),
             one.floor, one.unit);
    printf("%-52s %8.*g x  %-23s", one.what, digits(ratio), ratio, parts);
    if (by_ratio || one.most > 0) {
        bool met = by_ratio ? ratio <= one.most_ratio : one.ours <= one.most;
        missed |= !met;
        printf(" goal %.3g %s: %s", by_ratio ? one.most_ratio : one.most, by_ratio ? "x" : one.unit,
               met ? "met" : "MISSED");
    }
    printf(one.note ? " (%s)\n" : "\n", one.note);
    fflush(stdout);
}

bool all_met(void)
{
    return !missed;
}

usage run_quietly(const char *const *command)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    int status = 0;
    struct rusage used;
    double began_s = now_s();
    if (posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ) != 0 ||
        wait4(child, &status, 0, &used) != child || status != 0) {
        fprintf(stderr, "%s failed\n", command[0]);
        exit(EXIT_FAILURE);
    }
    posix_spawn_file_actions_destroy(&actions);
    return (usage){now_s() - began_s, (double)used.ru_maxrss / 1024};
}
