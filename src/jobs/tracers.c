#include "jobs/tracers.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/plugin.h"
#include "marks/tracing.h"

static void note(jk_session *session, enum jk_tracing_mark type, uint64_t word, const char *text)
{
    uint64_t record[JK_RECORD_WORDS];
    jk_record_fill(record, (jk_mark_type)type, 0, word, text, 0);
    jk_ring_write(session->ring_file.ring, record);
}

/* With `before`, as the end of a list. */
static bool set_path(jk_command *command, const char *name, const char *before, const char *path)
{
    char *variable = NULL;
    bool listed = before && *before;
    if (asprintf(&variable, "%s=%s%s%s", name, listed ? before : "", listed ? ":" : "", path) < 0)
        return false;
    bool allocated = jk_command_set(command, variable);
    free(variable);
    return allocated;
}

static bool attach_kernels(jk_command *command, jk_session *session)
{
    char path[PATH_MAX];
    const char *other = getenv("CUDA_INJECTION64_PATH");
    const char *obstacle = NULL;
    if (!jk_plugin_path("kernels", path))
        obstacle = "no kernels were traced, because this joulekit lacks its CUDA tracer; use a "
                   "build that is not static";
    else if (other && *other && strcmp(other, path) != 0)
        obstacle = "no CUDA kernels were traced, because another profiler has set "
                   "CUDA_INJECTION64_PATH; run without it";
    note(session, obstacle ? JK_MARK_WARNING : JK_MARK_TRACER, JK_KERNELS_ASKED, obstacle);
    return obstacle || (set_path(command, "CUDA_INJECTION64_PATH", NULL, path) &&
                        set_path(command, "NVTX_INJECTION64_PATH", NULL, path));
}

static bool attach_frames(jk_command *command, bool fence, jk_session *session)
{
    char path[PATH_MAX];
    const char *obstacle = NULL;
    if (!jk_plugin_path("frames", path))
        obstacle = "there are no frames, because this joulekit lacks its frame hook; use a build "
                   "that is not static";
    else if (strpbrk(path, " :"))
        obstacle = "there are no frames, because LD_PRELOAD cannot name a folder with a space or a "
                   "colon; install joulekit elsewhere";
    note(session, obstacle ? JK_MARK_WARNING : JK_MARK_TRACER, JK_FRAMES_ASKED, obstacle);
    return obstacle ||
           (set_path(command, "LD_PRELOAD", getenv("LD_PRELOAD"), path) &&
            jk_command_set(command, fence ? JK_FENCE_VARIABLE "=1" : JK_FENCE_VARIABLE "=0"));
}

bool jk_attach_tracers(jk_command *command, const jk_run_options *options, jk_session *session)
{
    return (!options->kernels || attach_kernels(command, session)) &&
           (!(options->frames || options->fence) ||
            attach_frames(command, options->fence, session));
}
