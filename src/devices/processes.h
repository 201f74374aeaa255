/* Who is measured, and the CPU time that they and the whole machine use. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

/* A process and all its descendants. */
typedef struct jk_subject {
    pid_t root;       /* 0 for the whole machine */
    bool counts_root; /* false where the root is the recorder, and the command its child */
    bool watched;     /* live, so readings are wanted soon after they are taken */
} jk_subject;

bool jk_subject_includes(jk_subject subject, pid_t pid);

/* When a process started, in ticks since boot; -1 if it has ended. With the id, that identifies it.
 */
int64_t jk_process_start(pid_t pid);

bool jk_process_is_stopped(pid_t pid);

typedef struct jk_known_process {
    pid_t pid;
    bool included;
} jk_known_process;

typedef JK_ARRAY(jk_known_process) jk_known_processes;

/* Follows a subject's CPU time. Set `subject` in a zeroed one. For one thread only. */
typedef struct jk_cpu_watch {
    jk_subject subject;
    double seconds;
    double cut_off_s; /* what the system's own sums lack */
    size_t included;  /* processes, at the last reading */
    bool one_ended;
    jk_known_processes known; /* at the last reading */
    jk_known_processes spare;
} jk_cpu_watch;

/* All that it has used so far. It never falls. */
double jk_cpu_watch_read(jk_cpu_watch *watch);
void jk_cpu_watch_free(jk_cpu_watch *watch);

/* The busy time of all CPUs together, from an open /proc/stat or, given -1, from a fresh one. NaN
 * if it cannot be read. */
double jk_machine_cpu_s(int proc_stat);
