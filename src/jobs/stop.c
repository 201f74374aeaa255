#include "jobs/stop.h"

#include <signal.h>
#include <stdlib.h>

#include "capture/child.h"
#include "capture/session.h"

jk_stop *jk_stop_new(void)
{
    return calloc(1, sizeof(jk_stop));
}

void jk_stop_request(jk_stop *stop, int signal_number, bool forward)
{
    if (!stop)
        return;
    int saved = errno;
    stop->signal_number = signal_number;
    jk_bell_ring(&stop->requests);
    pid_t command = stop->command;
    if (forward && command > 0)
        kill(command, signal_number);
    errno = saved;
}

void jk_stop_free(jk_stop *stop)
{
    free(stop);
}

void jk_stop_pause(jk_stop *stop, double seconds)
{
    jk_pause(seconds, &stop->requests, stop->requests);
}

void jk_stop_await(jk_stop *stop, pid_t child, bool reap_others)
{
    stop->command = child;
    /* A request that came just before could not reach it. */
    if (stop->requests && stop->signal_number)
        kill(child, stop->signal_number);
    jk_child_await(child, reap_others);
    stop->command = 0;
}
