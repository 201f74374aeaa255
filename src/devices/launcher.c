#include "devices/launcher.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

/* Those that may run inside a Slurm job, where SLURM_PROCID is then that of their own daemon. The
 * innermost comes first. */
static const struct {
    const char *sign; /* is set under this launcher */
    const char *rank;
    const char *ranks;
} launchers[] = {
    {"TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE"}, /* Hydra: MPICH and Intel MPI */
    {"FLUX_TASK_RANK", "FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
};

/* Those that srun may have set, or anyone else. */
static const char *const rank_variables[] = {"PMI_RANK", "PMIX_RANK", "PALS_RANKID",
                                             "SLURM_PROCID"};

/* The scheduler's first, since that is the number which people know their job by. */
static const char *const job_variables[] = {
    "SLURM_JOB_ID",       "PBS_JOBID",      "LSB_JOBID", "FLUX_JOB_ID",
    "PALS_APID",          "PMIX_NAMESPACE", "PMI_JOBID", "OMPI_MCA_ess_base_jobid",
    "TORCHELASTIC_RUN_ID"};

static const char *text_in(const char *variable)
{
    const char *value = variable ? secure_getenv(variable) : NULL;
    return value && *value ? value : NULL;
}

/* Nine digits at most, which also leaves out the ids of Slurm's batch and interactive steps. */
static const char *number_in(const char *variable)
{
    const char *value = text_in(variable);
    size_t digits = value ? strspn(value, "0123456789") : 0;
    return digits > 0 && digits <= 9 && !value[digits] ? value : NULL;
}

static jk_place place_among_ranks(void)
{
    for (size_t i = 0; i < JK_LENGTH(launchers); i++)
        if (text_in(launchers[i].sign) && number_in(launchers[i].rank))
            return (jk_place){number_in(launchers[i].rank), .ranks = number_in(launchers[i].ranks)};
    jk_place place = {.ranks = number_in("PMI_SIZE")};
    for (size_t i = 0; i < JK_LENGTH(rank_variables) && !place.rank; i++)
        place.rank = number_in(rank_variables[i]);
    if (!place.rank)
        return (jk_place){0};
    /* A batch script has a rank and a count too, but no step: the tasks that it starts are not
     * missing when it alone is recorded. */
    if (jk_text_equal(place.rank, number_in("SLURM_PROCID")))
        place.step = number_in("SLURM_STEP_ID");
    if (place.step && !place.ranks)
        place.ranks = number_in("SLURM_STEP_NUM_TASKS");
    if (place.step && !place.ranks)
        place.ranks = number_in("SLURM_NTASKS");
    return place;
}

jk_place jk_launcher_place(void)
{
    jk_place place = place_among_ranks();
    for (size_t i = 0; i < JK_LENGTH(job_variables) && !place.job; i++)
        place.job = text_in(job_variables[i]);
    return place;
}
