#include "capture/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

/* More could take the memory from the measured command. */
#define MOST_IN_MEMORY ((off_t)1 << 30)

bool jk_copy_range(int to, int from, off_t start, off_t end)
{
    while (start < end)
        if (sendfile(to, from, &start, (size_t)(end - start)) <= 0)
            return false;
    return true;
}

static bool move_into_memory(jk_recording *recording, int cause)
{
    jk_recording_file *file = (jk_recording_file *)recording;
    off_t size = lseek(recording->descriptor, 0, SEEK_CUR);
    bool possible = !file->disk_failure && size >= 0 && size < MOST_IN_MEMORY;
    int memory = possible ? memfd_create("jk-recording", MFD_CLOEXEC) : -1;
    if (memory < 0)
        return false;
    bool moved = jk_copy_range(memory, recording->descriptor, 0, size) &&
                 dup3(memory, recording->descriptor, O_CLOEXEC) >= 0;
    close(memory);
    file->disk_failure = moved ? cause : 0;
    return moved;
}

static int create_nameless(char *name, size_t size)
{
    const char *folder = secure_getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    jk_location at;
    int cause = jk_locate(
        jk_format(name, size, "%s/joulekit-%d-%lld", folder, getpid(), (long long)jk_now_ns()),
        &at);
    int descriptor = cause ? -1 : jk_file_create_nameless(at.folder, at.name);
    cause = cause ? cause : errno;
    jk_location_close(&at);
    jk_format(name, size, "a temporary recording in %s", folder);
    errno = cause;
    return descriptor;
}

static jk_status cannot_create(const char *name, bool named, jk_error **error)
{
    if (errno == EEXIST)
        return jk_fail(error, JK_ERROR_SYSTEM,
                       "Choose another name, or give --force to overwrite it.",
                       "%s: it exists already", name);
    return jk_fail(error, JK_ERROR_SYSTEM,
                   named ? jk_cause_remedy(errno) : "Set TMPDIR to a folder that can be written.",
                   "%s: cannot create it: %s", name, jk_cause_text(errno));
}

jk_status jk_recording_file_open(jk_recording_file *file, const jk_session_options *options,
                                 bool read_back, jk_error **error)
{
    char temporary[PATH_MAX + 64];
    bool named = options->output != NULL;
    const char *name = named ? options->output : temporary;
    int descriptor =
        named ? jk_file_create(name, O_RDWR, options->overwrite, jk_invoking_user(options->as_root))
              : create_nameless(temporary, sizeof temporary);
    if (descriptor < 0)
        return cannot_create(name, named, error);
    struct stat made;
    bool regular = fstat(descriptor, &made) == 0 && S_ISREG(made.st_mode);
    *file = (jk_recording_file){
        .recording.descriptor = descriptor, .name = strdup(name), .named = named};
    file->recording.divert = read_back && regular ? move_into_memory : NULL;
    if (file->name)
        return JK_OK;
    close(descriptor);
    return jk_fail_memory(error);
}

void jk_recording_file_close(jk_recording_file *file)
{
    if (file->name)
        close(file->recording.descriptor);
    free(file->recording.pending.items);
    free(file->name);
    *file = (jk_recording_file){0};
}

void jk_recording_file_flush(jk_recording_file *file, bool last)
{
    jk_recording *recording = &file->recording;
    jk_recording_flush(recording);
    if (recording->failure)
        return;
    if (file->disk_failure && !last && lseek(recording->descriptor, 0, SEEK_CUR) > MOST_IN_MEMORY)
        recording->failure = file->disk_failure;
    /* Not earlier, since that would disturb the measurement. NFS may report a full disk only now.
     */
    int cause = last && file->named && fsync(recording->descriptor) != 0 ? errno : 0;
    if (cause && cause != EINVAL && !(recording->divert && recording->divert(recording, cause)))
        recording->failure = cause;
}

static jk_status ended_early(const jk_recording_file *file, jk_error **error)
{
    return jk_fail(
        error, JK_ERROR_SYSTEM, NULL,
        "%s: the recording ended early, with what was written until then: %s", file->name,
        jk_errno_text(file->disk_failure ? file->disk_failure : file->recording.failure));
}

jk_status jk_recording_file_check_whole(const jk_recording_file *file, jk_error **error)
{
    return file->recording.failure ? ended_early(file, error) : JK_OK;
}

jk_status jk_recording_file_check_stored(const jk_recording_file *file, jk_error **error)
{
    return file->named && file->disk_failure ? ended_early(file, error)
                                             : jk_recording_file_check_whole(file, error);
}

jk_status jk_read_back(int descriptor, const char *name, jk_trace **trace, jk_error **error)
{
    struct stat file;
    *trace = NULL;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode) ||
        lseek(descriptor, 0, SEEK_SET) != 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL,
                       "%s: it is no regular file, so it cannot be read back for the result", name);
    jk_input *input = NULL;
    JK_TRY(jk_input_from(descriptor, name, &input, error));
    *trace = jk_trace_new();
    jk_status status = *trace ? jk_recording_read(input, *trace, error) : jk_fail_memory(error);
    jk_input_close(input);
    if (status != JK_OK) {
        jk_trace_free(*trace);
        *trace = NULL;
    }
    return status;
}
