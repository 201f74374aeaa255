/* This process's place in a job, as Slurm or an MPI launcher put it into the environment. */
#pragma once

/* Each is NULL where it is not known. The numbers are digits alone. */
typedef struct jk_place {
    const char *rank;
    const char *ranks; /* how many the job has */
    const char *job;
    const char *step; /* of a Slurm job, each of whose steps has its own ranks */
} jk_place;

jk_place jk_launcher_place(void);
