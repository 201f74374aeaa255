#include "base/location.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

enum {
    MOST_LINKS = 40 /* as in the kernel */
};

typedef struct walk {
    jk_location *at;
    char rest[2 * PATH_MAX]; /* what is left of the path */
    jk_user caller;
    bool through_callers_link;
    int links;
    mode_t mode; /* of the folders that are made; 0 makes none */
    jk_user owner;
} walk;

const char *jk_cause_text(int cause)
{
    if (cause == JK_CAUSE_STRANGER)
        return "it, or a link on the way to it, is another user's";
    if (cause == JK_CAUSE_BEYOND_CALLER)
        return "a link of yours leads to where you cannot write without sudo";
    return jk_errno_text(cause);
}

const char *jk_cause_remedy(int cause)
{
    return cause == JK_CAUSE_STRANGER || cause == JK_CAUSE_BEYOND_CALLER
               ? "Choose another name. If a link is meant, give the path that it leads to."
               : NULL;
}

static bool is_strangers(const walk *state, const struct stat *file)
{
    struct stat folder;
    if (file->st_uid == 0 || file->st_uid == geteuid())
        return false;
    if (state->caller.differs)
        return file->st_uid != state->caller.uid;
    return fstat(state->at->folder, &folder) != 0 ||
           ((folder.st_mode & S_IWOTH) && folder.st_uid != file->st_uid);
}

/* By the mode alone: other groups and access lists could only allow more. */
static bool can_write(jk_user user, const struct stat *file)
{
    return file->st_uid == user.uid ||
           (file->st_mode & (file->st_gid == user.gid ? S_IWGRP : S_IWOTH));
}

static bool is_within_reach(const walk *state)
{
    const jk_location *at = state->at;
    struct stat folder;
    if (!state->through_callers_link || (at->exists && can_write(state->caller, &at->file)))
        return true;
    if (fstat(at->folder, &folder) != 0 || !can_write(state->caller, &folder))
        return false;
    return !at->exists || (S_ISREG(at->file.st_mode) && !(folder.st_mode & S_ISVTX));
}

/* From here on, functions return a cause, or 0. */
static int move_to(jk_location *at, int folder)
{
    if (folder < 0)
        return errno;
    jk_location_close(at);
    at->folder = folder;
    return 0;
}

static int enter(jk_location *at, const char *name, int flags)
{
    return move_to(at, openat(at->folder, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags));
}

/* Other ranks of a job make the same folder at the same time. */
static int make_folder(walk *state)
{
    jk_location *at = state->at;
    if (!is_within_reach(state))
        return JK_CAUSE_BEYOND_CALLER;
    if (mkdirat(at->folder, at->name, state->mode) != 0)
        return errno == EEXIST ? enter(at, at->name, O_NOFOLLOW) : errno;
    int made = openat(at->folder, at->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (made < 0)
        return errno;
    jk_file_give(made, state->owner);
    /* Or a power cut could take it away, with all that is in it. */
    int parent = openat(at->folder, ".", O_RDONLY | O_CLOEXEC);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
    return move_to(at, made);
}

/* Puts what the link says before the rest of the path. */
static int expand(walk *state, int link)
{
    char target[PATH_MAX];
    ssize_t got = readlinkat(link, "", target, sizeof target);
    size_t rest_size = strlen(state->rest) + 1;
    if (got < 0)
        return errno;
    if (got == sizeof target || (size_t)got + rest_size > sizeof state->rest)
        return ENAMETOOLONG;
    memmove(state->rest + got, state->rest, rest_size);
    memcpy(state->rest, target, (size_t)got);
    return *target == '/' ? enter(state->at, "/", 0) : 0;
}

static int follow(walk *state, int link, bool *arrived)
{
    jk_location *at = state->at;
    bool last = !*state->rest;
    struct statfs system;
    if (++state->links > MOST_LINKS)
        return ELOOP;
    if (is_strangers(state, &at->file))
        return JK_CAUSE_STRANGER;
    state->through_callers_link |= state->caller.differs && at->file.st_uid == state->caller.uid;
    at->linked |= last;
    if (fstatfs(at->folder, &system) != 0 || system.f_type != PROC_SUPER_MAGIC)
        return expand(state, link);
    /* Only the kernel can follow these: what they say is no path. */
    if (!last)
        return enter(at, at->name, 0);
    *arrived = at->exists = at->held = true;
    return fstatat(at->folder, at->name, &at->file, 0) == 0 ? 0 : errno;
}

static int take_name(walk *state)
{
    const char *name = state->rest + strspn(state->rest, "/");
    size_t length = strcspn(name, "/");
    if (length > NAME_MAX)
        return ENAMETOOLONG;
    jk_format(state->at->name, NAME_MAX + 1, "%.*s", length ? (int)length : 1, length ? name : ".");
    memmove(state->rest, name + length, strlen(name + length) + 1);
    return 0;
}

static int step(walk *state, bool *arrived)
{
    jk_location *at = state->at;
    bool last = !*state->rest;
    /* Only asking for a folder has an automounter mount it. */
    int cause = last ? ENOTDIR : enter(at, at->name, O_NOFOLLOW);
    if (cause != ENOTDIR)
        return cause == ENOENT && state->mode ? make_folder(state) : cause;
    int entry = openat(at->folder, at->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (entry < 0) {
        *arrived = last && errno == ENOENT;
        return *arrived ? 0 : errno;
    }
    if (fstat(entry, &at->file) != 0) {
        cause = errno;
    } else if (S_ISLNK(at->file.st_mode)) {
        cause = follow(state, entry, arrived);
    } else if (last) {
        *arrived = at->exists = true;
        at->foreign = is_strangers(state, &at->file);
        cause = at->foreign && S_ISFIFO(at->file.st_mode) ? JK_CAUSE_STRANGER : 0;
    }
    close(entry);
    return cause;
}

int jk_locate_making_folders(const char *path, mode_t mode, jk_user owner, jk_location *location)
{
    *location = (jk_location){.folder = -1};
    if (!*path || strlen(path) >= PATH_MAX)
        return *path ? ENAMETOOLONG : ENOENT;
    walk state = {location, .caller = jk_invoking_user(false), .mode = mode, .owner = owner};
    jk_format(state.rest, sizeof state.rest, "%s", path);
    int cause = move_to(location, open(*path == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC));
    for (bool arrived = false; !cause && !arrived;) {
        cause = take_name(&state);
        cause = cause ? cause : step(&state, &arrived);
    }
    if (!cause && !is_within_reach(&state))
        cause = JK_CAUSE_BEYOND_CALLER;
    if (cause)
        jk_location_close(location);
    return cause;
}

int jk_locate(const char *path, jk_location *location)
{
    return jk_locate_making_folders(path, 0, (jk_user){0}, location);
}

int jk_location_open(const jk_location *location, int flags)
{
    struct stat file;
    int descriptor = openat(location->folder, location->name,
                            flags | O_NOCTTY | O_CLOEXEC | (location->held ? 0 : O_NOFOLLOW));
    if (descriptor < 0 ||
        (location->exists && fstat(descriptor, &file) == 0 &&
         file.st_dev == location->file.st_dev && file.st_ino == location->file.st_ino &&
         file.st_uid == location->file.st_uid))
        return descriptor;
    close(descriptor);
    errno = ESTALE;
    return -1;
}

void jk_location_close(jk_location *location)
{
    int saved = errno;
    if (location->folder >= 0)
        close(location->folder);
    location->folder = -1;
    errno = saved;
}
