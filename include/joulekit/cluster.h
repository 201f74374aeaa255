/* For jobs of many processes, each of which records into a file of its own. */
#ifndef JOULEKIT_CLUSTER_H
#define JOULEKIT_CLUSTER_H

#include <joulekit/error.h>
#include <stdbool.h>

/* This process's own file name. In `pattern`, %h is the host, %r the rank, %j the job and %s the
 * job's step, as Slurm or an MPI launcher gives them, or 0 where none does; %% is a percent sign.
 * If any of the four is there, missing folders are made, and under sudo they belong to the user who
 * called it unless `as_root`. The caller gives `path` to free(). */
JK_API JK_MUST_CHECK jk_status jk_rank_path(const char *pattern, bool as_root, char **path,
                                            jk_error **error);

#endif
