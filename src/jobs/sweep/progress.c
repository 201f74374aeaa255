/* The progress file: one JSON object a line, each synced before the sweep goes on. The first says
 * which sweep it is. docs/sweep.md describes it. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "jobs/sweep/sweep.h"
#include "report/document.h"

enum {
    VERSION = 1,
    MOST_ATTEMPTS = 2
};

static const char format_name[] = "joulekit-sweep-progress";
static const size_t json_flags = JSON_COMPACT | JSON_REAL_PRECISION(JK_JSON_DIGITS);

static jk_status cannot(const jk_sweep *sweep, const char *verb, jk_error **error)
{
    return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot %s it: %s", sweep->progress.path, verb,
                   jk_cause_text(errno));
}

/* A key that only one side has is an option that only one side used. */
static const char *first_difference(json_t *ours, json_t *theirs)
{
    json_t *sides[] = {ours, theirs};
    const char *key = NULL;
    json_t *value = NULL;
    for (int side = 0; side < 2; side++)
        json_object_foreach(sides[side], key, value)
        {
            if (!json_equal(value, json_object_get(sides[!side], key)))
                return key;
        }
    return NULL;
}

static jk_status read_head(jk_sweep *sweep, json_t *head, json_t *identity, jk_error **error)
{
    const char *path = sweep->progress.path;
    const char *format = NULL;
    int version = 0;
    json_int_t seed = 0;
    json_t *stored = NULL;
    if (json_unpack(head, "{ss si}", "format", &format, "schema", &version) != 0 ||
        strcmp(format, format_name) != 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it is not a sweep's progress", path);
    if (version > VERSION)
        return jk_fail(error, JK_ERROR_INPUT, "Use a newer joulekit.",
                       "%s: it is of version %d, and this joulekit reads up to %d", path, version,
                       VERSION);
    if (json_unpack(head, "{sI so}", "seed", &seed, "sweep", &stored) != 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:1: the line is damaged", path);
    const char *differs = first_difference(identity, stored);
    if (differs)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Its first line describes that one. Give the same options, or another file.",
                       "%s: it belongs to a different sweep: '%s' is not the same", path, differs);
    sweep->seed = (uint64_t)seed;
    return JK_OK;
}

static bool read_event(jk_sweep *sweep, json_t *line)
{
    const char *event = NULL;
    json_int_t index = 0;
    if (json_unpack(line, "{ss sI}", "event", &event, "point", &index) != 0 || index < 0 ||
        (size_t)index >= sweep->point_count)
        return false;
    jk_point *point = &sweep->points[index];
    if (strcmp(event, "began") == 0) {
        point->attempts++;
        return jk_point_adopt(point, NULL);
    }
    point->attempts = 0;
    json_t *record = json_object_get(line, "result");
    return strcmp(event, "ended") != 0 || (record && jk_point_adopt(point, json_incref(record)));
}

/* A power cut can leave the last line short, or full of zeros. Any other damage is an error. */
static jk_status read_lines(jk_sweep *sweep, FILE *file, json_t *identity, jk_error **error)
{
    char *text = NULL;
    size_t room = 0;
    ssize_t length = 0;
    jk_status status = JK_OK;
    for (size_t number = 1; status == JK_OK && (length = getline(&text, &room, file)) > 0;
         number++) {
        json_t *line = text[length - 1] == '\n' ? json_loadb(text, (size_t)length, 0, NULL) : NULL;
        if (!line && number > 1 && ungetc(fgetc(file), file) == EOF)
            break;
        if (number == 1)
            status = read_head(sweep, line, identity, error);
        else if (!read_event(sweep, line))
            status = jk_fail(error, JK_ERROR_INPUT, "Remove it, and its point is measured again.",
                             "%s:%zu: the line is damaged", sweep->progress.path, number);
        json_decref(line);
        sweep->progress.whole += (size_t)length;
    }
    free(text);
    return status == JK_OK && ferror(file) ? cannot(sweep, "read", error) : status;
}

/* A point that takes the machine down would otherwise do so at each resuming. */
static bool settle_points(jk_sweep *sweep)
{
    bool allocated = true;
    for (jk_point *point = sweep->points; point < sweep->points + sweep->point_count; point++) {
        if (point->attempts >= MOST_ATTEMPTS)
            allocated &= jk_point_record(point, NULL, "the sweep died twice at this point");
        if (sweep->options.retry_failed && point->shown.status == JK_POINT_FAILED)
            jk_point_adopt(point, NULL);
    }
    return allocated;
}

/* Most likely an option was forgotten, and starting afresh would waste the hours again. */
static jk_status refuse_others(jk_error **error)
{
    glob_t others = {0};
    jk_status status = JK_OK;
    if (glob("joulekit-sweep-*.jsonl", 0, NULL, &others) == 0)
        status = jk_fail(
            error, JK_ERROR_INPUT,
            "Name that file with --progress-file to see what differs, or leave out --resume.",
            "this sweep has no progress here; %s belongs to a different sweep", *others.gl_pathv);
    globfree(&others);
    return status;
}

static jk_status resume(jk_sweep *sweep, json_t *identity, jk_error **error)
{
    int descriptor = jk_file_open_own(sweep->progress.path, O_RDONLY);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file && errno == ENOENT)
        return sweep->options.progress_file ? JK_OK : refuse_others(error);
    if (!file)
        return cannot(sweep, "read", error);
    jk_status status = read_lines(sweep, file, identity, error);
    fclose(file);
    return status == JK_OK && !settle_points(sweep) ? jk_fail_memory(error) : status;
}

jk_status jk_progress_read(jk_sweep *sweep, jk_error **error)
{
    /* Through text, so that its numbers are rounded as the stored ones are. */
    json_t *described = jk_sweep_describe(sweep);
    char *text = json_dumps(described, json_flags);
    json_t *identity = text ? json_loads(text, 0, NULL) : NULL;
    jk_status status = identity ? JK_OK : jk_fail_memory(error);
    sweep->progress.path = sweep->options.progress_file;
    if (status == JK_OK && !sweep->progress.path)
        sweep->progress.path = jk_sweep_text(sweep, "joulekit-sweep-%08lx.jsonl",
                                             crc32_z(0, (const Bytef *)text, strlen(text)));
    if (status == JK_OK && sweep->options.resume)
        status = resume(sweep, identity, error);
    json_decref(identity);
    json_decref(described);
    free(text);
    return status;
}

/* Takes the line over. False with errno set. */
static bool append(const jk_sweep *sweep, json_t *line)
{
    char *text = json_dumps(line, json_flags);
    bool written = text && dprintf(sweep->progress.descriptor, "%s\n", text) > 0 &&
                   fdatasync(sweep->progress.descriptor) == 0;
    json_decref(line);
    free(text);
    return written;
}

void jk_sync_folder(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

/* The lock is this process's alone, so nothing that it forks can outlive it with the file held. */
static jk_status open_locked(jk_sweep *sweep, struct stat *file, jk_error **error)
{
    jk_progress_file *progress = &sweep->progress;
    progress->descriptor = jk_file_create(progress->path, O_WRONLY | O_APPEND, false,
                                          jk_invoking_user(sweep->session.as_root));
    if (progress->descriptor < 0 && errno == EEXIST)
        progress->descriptor = jk_file_open_own(progress->path, O_WRONLY | O_APPEND);
    if (progress->descriptor < 0 || fstat(progress->descriptor, file) != 0)
        return cannot(sweep, "write", error);
    if (lockf(progress->descriptor, F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES))
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: another sweep is using it",
                       progress->path);
    return JK_OK;
}

static jk_status set_aside(jk_sweep *sweep, struct stat *file, jk_error **error)
{
    const char *path = sweep->progress.path;
    const char *aside = jk_sweep_text(sweep, "%s.old", path);
    if (rename(path, aside) != 0)
        return cannot(sweep, "rename", error);
    /* Those that were set aside before go with the file that has just been replaced. */
    if (sweep->folder && !sweep->options.recordings) {
        const char *folder = sweep->folder;
        sweep->folder = jk_sweep_text(sweep, "%s" JK_RECORDINGS_SUFFIX, aside);
        jk_recordings_remove(sweep);
        rename(folder, sweep->folder);
        sweep->folder = folder;
    }
    jk_sweep_tell(sweep, jk_sweep_text(sweep,
                                       "starting afresh; to go on with the unfinished sweep "
                                       "instead, add --resume --progress-file %s",
                                       aside));
    close(sweep->progress.descriptor);
    return open_locked(sweep, file, error);
}

static jk_status open_file(jk_sweep *sweep, jk_error **error)
{
    jk_progress_file *progress = &sweep->progress;
    struct stat file;
    JK_TRY(open_locked(sweep, &file, error));
    if (file.st_size > 0 && !sweep->options.resume && !sweep->session.overwrite) {
        if (sweep->options.progress_file)
            return jk_fail(error, JK_ERROR_SYSTEM,
                           "--resume goes on with it, and --force starts afresh.",
                           "%s: it exists already", progress->path);
        JK_TRY(set_aside(sweep, &file, error));
    }
    if (ftruncate(progress->descriptor, (off_t)progress->whole) != 0)
        return cannot(sweep, "write", error);
    if (progress->whole == 0 &&
        !append(sweep, json_pack("{ss si sI so}", "format", format_name, "schema", VERSION, "seed",
                                 (json_int_t)sweep->seed, "sweep", jk_sweep_describe(sweep))))
        return cannot(sweep, "write", error);
    char copy[PATH_MAX];
    jk_sync_folder(dirname(jk_format(copy, sizeof copy, "%s", progress->path)));
    return JK_OK;
}

static void go_on_without(jk_sweep *sweep, jk_error *cause)
{
    const char *warning =
        jk_sweep_text(sweep, "progress is not being kept: %s", jk_error_message(cause));
    jk_trace_warn(sweep->notes, "%s", warning);
    jk_sweep_tell(sweep, warning);
    jk_error_free(cause);
    if (sweep->progress.descriptor >= 0)
        close(sweep->progress.descriptor);
    sweep->progress.descriptor = -1;
}

jk_status jk_progress_open(jk_sweep *sweep, jk_error **error)
{
    if (sweep->options.progress_file || sweep->options.resume)
        return open_file(sweep, error);
    jk_error *cause = NULL;
    if (open_file(sweep, &cause) != JK_OK)
        go_on_without(sweep, cause);
    return JK_OK;
}

void jk_progress_add(jk_sweep *sweep, const char *event, size_t point)
{
    jk_error *cause = NULL;
    if (sweep->progress.descriptor < 0 ||
        append(sweep, json_pack("{ss sI sO*}", "event", event, "point", (json_int_t)point, "result",
                                sweep->points[point].record)))
        return;
    cannot(sweep, "write", &cause);
    go_on_without(sweep, cause);
}

void jk_sweep_forget(jk_sweep *sweep)
{
    if (!sweep || sweep->options.progress_file || sweep->progress.descriptor < 0)
        return;
    size_t pending = jk_sweep_count(sweep, JK_POINT_PENDING);
    if (pending != 0 && pending != sweep->point_count)
        return;
    jk_file_remove(sweep->progress.path);
    jk_recordings_remove(sweep);
}
