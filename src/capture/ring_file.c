#include "capture/ring_file.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "base/user.h"

#define FILE_PREFIX JK_RING_FOLDER "/" JK_RING_NAME

typedef struct found_ring {
    const char *path;
    int descriptor;
    jk_ring_identity identity;
    bool alive;
} found_ring;

/* Visits the rings that we may open. One has its identity only once its recorder holds the lock. */
static size_t visit_rings(bool (*visit)(const found_ring *, const void *), const void *context)
{
    glob_t files = {0};
    size_t count = 0;
    glob(FILE_PREFIX "??????", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        found_ring found = {
            files.gl_pathv[i],
            .descriptor = open(files.gl_pathv[i], O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)};
        if (found.descriptor < 0)
            continue;
        if (jk_ring_identify(found.descriptor, &found.identity)) {
            found.alive = flock(found.descriptor, LOCK_SH | LOCK_NB) != 0;
            count += visit(&found, context);
        }
        close(found.descriptor);
    }
    globfree(&files);
    return count;
}

static bool remove_if_dead(const found_ring *found, const void *context)
{
    (void)context;
    return !found->alive && unlink(found->path) == 0;
}

static jk_ring *map_ring(int descriptor)
{
    void *ring = mmap(NULL, sizeof(jk_ring), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return ring == MAP_FAILED ? NULL : ring;
}

/* Returns an errno, or 0. */
static int make_file(jk_ring_file *file)
{
    /* High up, where a shell script's own redirections do not reach. */
    enum {
        FIRST_DESCRIPTOR = 100
    };
    char path[] = FILE_PREFIX "XXXXXX";
    file->lock = mkostemp(path, O_CLOEXEC);
    if (file->lock < 0)
        return errno;
    jk_format(file->path, sizeof file->path, "%s", path);
    /* A second opening, since a lock is shared with whoever inherits the first. */
    int shared = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    file->descriptor = shared < 0 ? -1 : fcntl(shared, F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR);
    if (file->descriptor < 0)
        file->descriptor = shared;
    else
        close(shared);
    if (file->descriptor < 0 || flock(file->lock, LOCK_EX) != 0)
        return errno;
    /* Space is taken now, or a full /dev/shm would kill the program at some later mark. */
    int failure = posix_fallocate(file->descriptor, 0, sizeof(jk_ring));
    if (!failure && !(file->ring = map_ring(file->descriptor)))
        failure = errno;
    return failure;
}

static jk_status make_variable(jk_ring_file *file, jk_error **error)
{
    const char *outer = secure_getenv(JK_RING_VARIABLE);
    size_t depth = outer && *outer;
    for (const char *at = outer; at && (at = strchr(at, ';')); at++)
        depth++;
    if (depth >= JK_MOST_RINGS)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "measurements nest more than %d deep",
                       JK_MOST_RINGS);
    struct stat status = {0};
    fstat(file->descriptor, &status);
    if (asprintf(&file->variable, JK_RING_VARIABLE "=%s%s%d:%llu:%s", depth ? outer : "",
                 depth ? ";" : "", file->descriptor, (unsigned long long)status.st_ino,
                 file->path) >= 0)
        return JK_OK;
    file->variable = NULL;
    return jk_fail_memory(error);
}

jk_status jk_ring_file_create(jk_ring_file *file, jk_error **error)
{
    visit_rings(remove_if_dead, NULL);
    int failure = make_file(file);
    if (failure)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot make the marker ring in /dev/shm: %s",
                       jk_errno_text(failure));
    file->ring->identity =
        (jk_ring_identity){JK_RING_MAGIC, JK_RING_VERSION, .recorder_pid = getpid()};
    return make_variable(file, error);
}

void jk_ring_file_give(const jk_ring_file *file, bool as_root)
{
    jk_file_give(file->lock, jk_invoking_user(as_root));
}

void jk_ring_file_announce(jk_ring_file *file, pid_t measured, int recording)
{
    struct stat status = {0};
    fstat(recording, &status);
    file->ring->identity.measured_pid = measured;
    file->ring->identity.recording_device = status.st_dev;
    file->ring->identity.recording_inode = status.st_ino;
}

void jk_ring_file_close(jk_ring_file *file)
{
    if (file->ring)
        munmap(file->ring, sizeof(jk_ring));
    if (*file->path) {
        unlink(file->path);
        close(file->lock);
        if (file->descriptor >= 0)
            close(file->descriptor);
    }
    free(file->variable);
    *file = (jk_ring_file){0};
}

typedef struct delivery {
    jk_ring_identity wanted;
    uid_t owner; /* of the file or the process that was named */
    const uint64_t *record;
} delivery;

/* Anybody can make a ring that claims to be the wanted one. */
static bool is_credible(const found_ring *found, const delivery *parcel)
{
    struct stat file;
    jk_user caller = jk_invoking_user(false);
    return fstat(found->descriptor, &file) == 0 &&
           (file.st_uid == geteuid() || file.st_uid == parcel->owner ||
            (caller.differs && file.st_uid == caller.uid));
}

static bool deliver(const found_ring *found, const void *context)
{
    const delivery *parcel = context;
    const jk_ring_identity *wanted = &parcel->wanted;
    const jk_ring_identity *own = &found->identity;
    bool by_process = wanted->recorder_pid && (own->recorder_pid == wanted->recorder_pid ||
                                               own->measured_pid == wanted->recorder_pid);
    bool by_file = wanted->recording_inode && own->recording_inode == wanted->recording_inode &&
                   own->recording_device == wanted->recording_device;
    bool meant = found->alive && (by_process || by_file) && is_credible(found, parcel);
    jk_ring *ring = meant ? map_ring(found->descriptor) : NULL;
    if (!ring)
        return false;
    jk_ring_write(ring, parcel->record);
    munmap(ring, sizeof *ring);
    return true;
}

size_t jk_ring_file_send(const char *to, const uint64_t *record)
{
    delivery parcel = {.record = record};
    struct stat file;
    double pid = 0;
    char process[32];
    if (jk_number_parse(to, &pid) && pid > 0 && pid < INT32_MAX) {
        parcel.wanted.recorder_pid = (int32_t)pid;
        if (stat(jk_format(process, sizeof process, "/proc/%d", (int)pid), &file) == 0)
            parcel.owner = file.st_uid;
    }
    if (stat(to, &file) == 0) {
        parcel.wanted.recording_device = file.st_dev;
        parcel.wanted.recording_inode = file.st_ino;
        parcel.owner = file.st_uid;
    }
    return visit_rings(deliver, &parcel);
}
