#include "devices/instruments/wire.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

const char jk_wire_timed_out[] = "it timed out";

const char *jk_address_scan_host(jk_address *address, const char *text, const char *ends)
{
    bool bracketed = *text == '[';
    const char *start = text + bracketed;
    size_t length = strcspn(start, bracketed ? "]" : ends);
    if (length == 0 || length >= sizeof address->host || (bracketed && !start[length]))
        return NULL;
    jk_format(address->host, sizeof address->host, "%.*s", (int)length, start);
    return start + length + bracketed;
}

const char *jk_address_scan_port(jk_address *address, const char *text)
{
    for (address->port = 0; jk_is_digit(*text) && address->port <= UINT16_MAX; text++)
        address->port = 10 * address->port + (unsigned)(*text - '0');
    return address->port > 0 && address->port <= UINT16_MAX ? text : NULL;
}

static const char *await(int descriptor, short events, int64_t deadline_ns)
{
    for (;;) {
        int64_t left_ns = deadline_ns - jk_now_ns();
        struct timespec left = jk_timespec(left_ns > 0 ? left_ns : 0);
        int ready = ppoll(&(struct pollfd){descriptor, events, 0}, 1, &left, NULL);
        if (ready >= 0)
            return ready ? NULL : jk_wire_timed_out;
        if (errno != EINTR)
            return jk_errno_text(errno);
    }
}

static const char *connect_to(const struct addrinfo *to, int64_t deadline_ns, int *descriptor)
{
    *descriptor = socket(to->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*descriptor < 0)
        return jk_errno_text(errno);
    /* A trigger or a sync point cannot wait for more bytes to join it. */
    setsockopt(*descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(*descriptor, to->ai_addr, to->ai_addrlen) != 0 && errno != EINPROGRESS)
        return jk_errno_text(errno);
    const char *cause = await(*descriptor, POLLOUT, deadline_ns);
    int failure = 0;
    getsockopt(*descriptor, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    return failure ? jk_errno_text(failure) : cause;
}

const char *jk_wire_connect(const jk_address *address, int64_t deadline_ns, int *descriptor)
{
    char port[16];
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    *descriptor = -1;
    jk_format(port, sizeof port, "%u", address->port);
    int failure = getaddrinfo(address->host, port, &wanted, &found);
    if (failure)
        return gai_strerror(failure);
    const char *cause = NULL;
    for (const struct addrinfo *to = found; to && *descriptor < 0; to = to->ai_next)
        if ((cause = connect_to(to, deadline_ns, descriptor)))
            jk_wire_close(descriptor);
    freeaddrinfo(found);
    return cause;
}

const char *jk_wire_send(int socket, const void *bytes, size_t size, int64_t deadline_ns)
{
    const char *cause = NULL;
    for (size_t done = 0; done < size && !cause;) {
        ssize_t sent = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else
            cause = errno == EAGAIN ? await(socket, POLLOUT, deadline_ns) : jk_errno_text(errno);
    }
    return cause;
}

const char *jk_wire_receive(int descriptor, void *bytes, size_t size, size_t *got,
                            int64_t deadline_ns)
{
    const char *cause = NULL;
    for (*got = 0; !*got && !(cause = await(descriptor, POLLIN, deadline_ns));) {
        ssize_t count = read(descriptor, bytes, size);
        if (count == 0)
            return "the other end closed the connection";
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            return jk_errno_text(errno);
        *got = count > 0 ? (size_t)count : 0;
    }
    return cause;
}

const char *jk_wire_receive_all(int descriptor, void *bytes, size_t size, int64_t deadline_ns)
{
    const char *cause = NULL;
    for (size_t done = 0, got = 0; done < size && !cause; done += got)
        cause = jk_wire_receive(descriptor, (char *)bytes + done, size - done, &got, deadline_ns);
    return cause;
}

void jk_wire_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}
