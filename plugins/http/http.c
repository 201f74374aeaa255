#include "jobs/http.h"

#include <joulekit/api.h>
#include <microhttpd.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"

#if MHD_VERSION >= 0x00097002
typedef enum MHD_Result outcome;
#else
typedef int outcome;
#endif

enum {
    MOST_CONNECTIONS = 64,
    LARGEST_REQUEST = 16 << 10,
    LONGEST_CONNECTION_S = 10,
    GLANCE_MS = 200
};

typedef struct client {
    int socket;
    int64_t since_ns; /* 0 if the place is free */
} client;

typedef struct server {
    const jk_http_site *site;
    client clients[MOST_CONNECTIONS];
    bool place_freed; /* the library then has to run again, to listen again */
} server;

/* Takes the page over. One request to a connection lets each have a deadline. */
static outcome reply(struct MHD_Connection *connection, unsigned status, const char *type,
                     char *page, size_t size)
{
    struct MHD_Response *response =
        page ? MHD_create_response_from_buffer(size, page, MHD_RESPMEM_MUST_FREE) : NULL;
    if (!response) {
        free(page);
        return MHD_NO;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    outcome queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

static outcome say(struct MHD_Connection *connection, unsigned status, const char *text)
{
    return reply(connection, status, "text/plain", strdup(text), strlen(text));
}

/* It answers as soon as the headers are in, so that no body is ever read. */
static outcome
answer(void *context, struct MHD_Connection *connection, const char *path, const char *method,
       const char *version, const char *body,
       size_t *body_size, // NOLINT(readability-non-const-parameter): the library's type
       void **request)
{
    const jk_http_site *site = ((const server *)context)->site;
    (void)version, (void)body, (void)body_size, (void)request;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return say(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "This server can only be read.\n");
    if (strcmp(path, site->path) != 0)
        return say(connection, strcmp(path, "/") == 0 ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
                   "joulekit's metrics are at /metrics.\n");
    size_t size = 0;
    char *page = site->make_page(site->context, &size);
    return page ? reply(connection, MHD_HTTP_OK, site->content_type, page, size)
                : say(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, "Measuring has failed.\n");
}

static void note_connection(void *context, struct MHD_Connection *connection, void **own,
                            enum MHD_ConnectionNotificationCode event)
{
    server *self = context;
    client *clients = self->clients;
    self->place_freed |= event == MHD_CONNECTION_NOTIFY_CLOSED;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED && *own)
        ((client *)*own)->since_ns = 0;
    for (size_t i = 0; event == MHD_CONNECTION_NOTIFY_STARTED && i < MOST_CONNECTIONS; i++)
        if (!clients[i].since_ns) {
            clients[i] = (client){
                MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                jk_clock_ns(CLOCK_MONOTONIC)};
            *own = &clients[i];
            return;
        }
}

/* The library's own timeout is for silence, which a client that sends a byte now and then avoids.
 * When every place is taken the oldest goes too, so that slow clients cannot keep a scrape out. */
static void drop_slow_clients(const server *self)
{
    int64_t limit_ns = jk_clock_ns(CLOCK_MONOTONIC) - LONGEST_CONNECTION_S * JK_NS_PER_S;
    const client *oldest = self->clients;
    for (const client *one = self->clients; one < self->clients + MOST_CONNECTIONS; one++) {
        oldest = one->since_ns < oldest->since_ns ? one : oldest;
        if (one->since_ns && one->since_ns < limit_ns)
            shutdown(one->socket, SHUT_RDWR);
    }
    if (oldest->since_ns)
        shutdown(oldest->socket, SHUT_RDWR);
}

static bool serve(int listener, const jk_http_site *site)
{
    server self = {.site = site};
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, answer, &self, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)LARGEST_REQUEST, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)LONGEST_CONNECTION_S,
        MHD_OPTION_NOTIFY_CONNECTION, note_connection, &self, MHD_OPTION_END);
    if (!daemon)
        return false;
    struct pollfd events = {MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN,
                            0};
    while (site->goes_on(site->context)) {
        MHD_UNSIGNED_LONG_LONG due_ms = GLANCE_MS;
        bool due = MHD_get_timeout(daemon, &due_ms) == MHD_YES && due_ms < GLANCE_MS;
        if (!self.place_freed)
            poll(&events, 1, due ? (int)due_ms : GLANCE_MS);
        self.place_freed = false;
        MHD_run(daemon);
        drop_slow_clients(&self);
    }
    MHD_stop_daemon(daemon);
    return true;
}

JK_API const jk_http_ops jk_plugin_http = {serve};
