#include "peer.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "devices/instruments/wire.h"

#define SILENCE_NS (500 * JK_NS_PER_MS)

/* Declares the linker's two names for a function. */
#define WRAP(name)                                         \
    __typeof__(name) real_##name __asm__("__real_" #name); \
    __typeof__(name) fake_##name __asm__("__wrap_" #name)

WRAP(clock_gettime);
WRAP(clock_nanosleep);
WRAP(ppoll);
WRAP(jk_wire_connect);
WRAP(jk_thread_start);
WRAP(jk_thread_join);

static struct conversation {
    const fuzz_input *input; /* NULL while there is none */
    const fuzz_peer *peer;
    size_t next;
    int descriptor;
    int64_t now_ns;
    int64_t silent_until_ns;
    char request[4096]; /* the latest */
    size_t request_size;
    void *(*put_off)(void *);
    void *argument;
} talk;

void fuzz_peer_begin(const fuzz_input *input, const fuzz_peer *peer)
{
    talk = (struct conversation){input, peer, .descriptor = -1, .now_ns = 100 * JK_NS_PER_S};
}

void fuzz_peer_end(void)
{
    jk_wire_close(&talk.descriptor);
    talk.input = NULL;
}

fuzz_path fuzz_peer_terminal(void)
{
    fuzz_path path;
    talk.descriptor = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    FUZZ_REQUIRE(unlockpt(talk.descriptor) == 0 &&
                 ptsname_r(talk.descriptor, path.text, sizeof path.text) == 0);
    return path;
}

int fake_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!talk.input || clock != CLOCK_BOOTTIME)
        return real_clock_gettime(clock, now);
    *now = jk_timespec(talk.now_ns += 1000);
    return 0;
}

int fake_clock_nanosleep(clockid_t clock, int flags, const struct timespec *until,
                         struct timespec *left)
{
    if (!talk.input)
        return real_clock_nanosleep(clock, flags, until, left);
    int64_t until_ns = until->tv_sec * JK_NS_PER_S + until->tv_nsec;
    talk.now_ns = until_ns > talk.now_ns ? until_ns : talk.now_ns;
    return 0;
}

static bool is_over(void)
{
    bool over = talk.next == talk.input->count;
    if (over && talk.peer->stop)
        talk.peer->stop(talk.peer->state);
    return over;
}

const char *fake_jk_wire_connect(const jk_address *address, int64_t deadline_ns, int *descriptor)
{
    (void)address, (void)deadline_ns;
    int ends[2];
    *descriptor = -1;
    jk_wire_close(&talk.descriptor);
    if (!talk.input || is_over())
        return "nobody is there";
    FUZZ_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    *descriptor = ends[0];
    talk.descriptor = ends[1];
    return NULL;
}

static bool says(fuzz_piece piece, const char *word)
{
    return piece.size == strlen(word) && memcmp(piece.bytes, word, piece.size) == 0;
}

/* True if there is then something to read. */
static bool speak(void)
{
    static char reply[1 << 16];
    while (talk.now_ns >= talk.silent_until_ns && !is_over()) {
        fuzz_piece piece = talk.input->pieces[talk.next++];
        size_t size = piece.size < sizeof reply ? piece.size : sizeof reply;
        talk.now_ns += JK_NS_PER_MS;
        if (size == 0) {
            talk.silent_until_ns = talk.now_ns + SILENCE_NS;
        } else if (says(piece, "stop") && talk.peer->stop) {
            talk.peer->stop(talk.peer->state);
        } else if (says(piece, "close") && shutdown(talk.descriptor, SHUT_WR) == 0) {
            return true;
        } else {
            memcpy(reply, piece.bytes, size);
            if (talk.peer->match)
                talk.peer->match(reply, size, talk.request, talk.request_size);
            return write(talk.descriptor, reply, size) > 0;
        }
    }
    return false;
}

int fake_ppoll(struct pollfd *wanted, nfds_t count, const struct timespec *limit,
               const sigset_t *mask)
{
    if (!talk.input)
        return real_ppoll(wanted, count, limit, mask);
    for (ssize_t got; (got = read(talk.descriptor, talk.request, sizeof talk.request)) > 0;) {
        talk.request_size = (size_t)got;
        talk.silent_until_ns = 0;
    }
    int ready = real_ppoll(wanted, count, &(struct timespec){0}, mask);
    /* A pseudo-terminal takes a moment to pass bytes on. */
    if (ready == 0 && speak())
        ready = real_ppoll(wanted, count, &(struct timespec){.tv_sec = 5}, mask);
    if (ready == 0)
        talk.now_ns += limit->tv_sec * JK_NS_PER_S + limit->tv_nsec;
    return ready;
}

jk_status fake_jk_thread_start(jk_thread *thread, const char *name, void *(*body)(void *),
                               void *argument, jk_error **error)
{
    if (!talk.input)
        return real_jk_thread_start(thread, name, body, argument, error);
    talk.put_off = talk.peer->stop ? NULL : body;
    talk.argument = argument;
    if (talk.peer->stop)
        body(argument);
    return JK_OK;
}

void fake_jk_thread_join(jk_thread *thread)
{
    void *(*body)(void *) = talk.put_off;
    talk.put_off = NULL;
    if (body)
        body(talk.argument);
    real_jk_thread_join(thread);
}
