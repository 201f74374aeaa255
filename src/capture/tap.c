#include "capture/tap.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/thread.h"

enum {
    STREAMS = 2,
    READ = 0,
    WRITE = 1,
    LONGEST_LINE = 1 << 16
};

typedef struct stream {
    int pipe[2];
    size_t length;
    char line[LONGEST_LINE];
} stream;

struct jk_tap {
    jk_work_rules *rules;
    stream streams[STREAMS];
    int stop[2]; /* closed to say that the command has ended */
    jk_thread thread;
};

static void close_end(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static bool write_all(int descriptor, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno != EAGAIN)
            return false;
        if (written < 0)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        bytes += written > 0 ? written : 0;
        size -= written > 0 ? (size_t)written : 0;
    }
    return true;
}

static void end_line(jk_tap *tap, stream *from)
{
    jk_work_rules_scan(tap->rules, from->line, from->length);
    from->length = 0;
}

/* Returns how much it passed on. */
static size_t pass_on(jk_tap *tap, int which)
{
    stream *from = &tap->streams[which];
    char bytes[16384];
    ssize_t got = read(from->pipe[READ], bytes, sizeof bytes);
    for (ssize_t i = 0; i < got; i++) {
        bool line_break = bytes[i] == '\n' || bytes[i] == '\r';
        if (!line_break)
            from->line[from->length++] = bytes[i];
        if (line_break || from->length == LONGEST_LINE)
            end_line(tap, from);
    }
    if (got > 0 && write_all(STDOUT_FILENO + which, bytes, (size_t)got))
        return (size_t)got;
    /* If our own output is closed, the command learns of it as it would have without us. */
    close_end(&from->pipe[READ]);
    return 0;
}

static void *run(void *context)
{
    jk_tap *tap = context;
    for (bool ended = false; !ended;) {
        struct pollfd waiting[] = {{tap->streams[0].pipe[READ], POLLIN, 0},
                                   {tap->streams[1].pipe[READ], POLLIN, 0},
                                   {tap->stop[READ], POLLIN, 0}};
        poll(waiting, JK_LENGTH(waiting), -1);
        for (int i = 0; i < STREAMS; i++)
            if (waiting[i].revents)
                pass_on(tap, i);
        ended = waiting[STREAMS].revents != 0;
    }
    /* Only what is there by now: a process left in the background may never stop writing. */
    for (int i = 0; i < STREAMS; i++) {
        int left = 0;
        if (tap->streams[i].pipe[READ] >= 0)
            ioctl(tap->streams[i].pipe[READ], FIONREAD, &left);
        while (left > 0 && tap->streams[i].pipe[READ] >= 0)
            left -= (int)pass_on(tap, i);
        end_line(tap, &tap->streams[i]);
    }
    return NULL;
}

static jk_status start(jk_tap *tap, jk_error **error)
{
    int *pipes[] = {tap->streams[0].pipe, tap->streams[1].pipe, tap->stop};
    for (size_t i = 0; i < JK_LENGTH(pipes); i++)
        pipes[i][READ] = pipes[i][WRITE] = -1;
    for (size_t i = 0; i < JK_LENGTH(pipes); i++)
        if (pipe2(pipes[i], O_CLOEXEC) != 0)
            return jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot make a pipe: %s",
                           jk_errno_text(errno));
    return jk_thread_start(&tap->thread, "jk-tap", run, tap, error);
}

jk_status jk_tap_open(jk_work_rules *rules, int outputs[2], jk_tap **tap, jk_error **error)
{
    jk_tap *made = calloc(1, sizeof *made);
    if (!made)
        return jk_fail_memory(error);
    made->rules = rules;
    jk_status status = start(made, error);
    for (int i = 0; i < STREAMS; i++)
        outputs[i] = made->streams[i].pipe[WRITE];
    *tap = status == JK_OK ? made : NULL;
    if (status != JK_OK)
        jk_tap_close(made);
    return status;
}

void jk_tap_close(jk_tap *tap)
{
    if (!tap)
        return;
    close_end(&tap->stop[WRITE]);
    jk_thread_join(&tap->thread);
    close_end(&tap->stop[READ]);
    for (int i = 0; i < STREAMS; i++) {
        close_end(&tap->streams[i].pipe[READ]);
        close_end(&tap->streams[i].pipe[WRITE]);
    }
    free(tap);
}
