/* A pool's worker outlives sessions, and may be older than they are, so its environment cannot name
 * them. It finds them among its parent's open files instead. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>

#include "marks/writer.h"

/* A file's time moves in steps of the kernel's tick, so a recent one may hide a later change. */
#define SETTLED_NS (50 * JK_NS_PER_MS)

/* A process id alone proves nothing: containers can share the folder. */
static bool is_held_by(pid_t process, const struct stat *ring)
{
    char pattern[32];
    glob_t files = {0};
    bool held = false;
    snprintf(pattern, sizeof pattern, "/proc/%d/fd/*", (int)process);
    glob(pattern, GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc && !held; i++) {
        struct stat file;
        held = stat(files.gl_pathv[i], &file) == 0 && file.st_ino == ring->st_ino &&
               file.st_dev == ring->st_dev;
    }
    globfree(&files);
    return held;
}

/* False if the parent is still making this ring. */
static bool join(const char *path, const struct stat *file, pid_t parent)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return true;
    jk_ring_identity identity;
    bool made = jk_ring_identify(descriptor, &identity);
    bool wanted = (!made || identity.recorder_pid == parent) && is_held_by(parent, file);
    if (made && wanted)
        jk_marks_attach(descriptor);
    close(descriptor);
    return made || !wanted;
}

/* False if it has to be done again. */
static bool look(pid_t parent)
{
    glob_t files = {0};
    bool complete = true;
    unsigned alive = 0;
    glob(JK_RING_FOLDER "/" JK_RING_NAME "??????", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct stat file;
        if (lstat(files.gl_pathv[i], &file) != 0)
            continue;
        if (!jk_marks_places_of(file.st_ino))
            complete &= join(files.gl_pathv[i], &file, parent);
        alive |= jk_marks_places_of(file.st_ino);
    }
    globfree(&files);
    return !jk_marks_detach_others(parent, alive) && complete;
}

void jk_marks_follow(int parent)
{
    static atomic_flag busy = ATOMIC_FLAG_INIT;
    static int64_t seen_ns;
    static pid_t seen_for;
    struct stat folder;
    if (stat(JK_RING_FOLDER, &folder) != 0 || atomic_flag_test_and_set(&busy))
        return;
    int64_t changed_ns = folder.st_mtim.tv_sec * JK_NS_PER_S + folder.st_mtim.tv_nsec;
    if (changed_ns != seen_ns || parent != seen_for) {
        bool settled = jk_clock_ns(CLOCK_REALTIME) - changed_ns > SETTLED_NS;
        seen_ns = look(parent) && settled ? changed_ns : 0;
        seen_for = parent;
    }
    atomic_flag_clear(&busy);
}
