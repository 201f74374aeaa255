/* Gives a live view to Prometheus. */
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/plugin.h"
#include "base/sized.h"
#include "base/text.h"
#include "jobs/http.h"
#include "jobs/live.h"
#include "jobs/stop.h"

#define LOOPBACK "127.0.0.1"

typedef struct job {
    jk_live *live;
    jk_serve_options options;
    jk_status status;
    jk_error **error;
} job;

/* "HOST:PORT", "[IPV6]:PORT", ":PORT" or "PORT". No host means loopback, never every interface. */
static jk_status find_address(const char *given, struct addrinfo **found, jk_error **error)
{
    const char *colon = strrchr(given, ':');
    const char *port = colon ? colon + 1 : given;
    int length = colon ? (int)(colon - given) : 0;
    bool bracketed = length > 2 && *given == '[' && colon[-1] == ']';
    char host[NI_MAXHOST] = LOOPBACK;
    if (length)
        jk_format(host, sizeof host, "%.*s", length - 2 * bracketed, given + bracketed);
    size_t digits = strspn(port, "0123456789");
    if (digits == 0 || digits > 5 || port[digits] || strtol(port, NULL, 10) > UINT16_MAX ||
        (!bracketed && strchr(host, ':')))
        return jk_fail(error, JK_ERROR_ARGUMENT,
                       "Write 127.0.0.1:9779, [::1]:9779 or 0.0.0.0:9779.",
                       "'%s' is not an address to listen on", given);
    const struct addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(host, port, &wanted, found);
    return failure ? jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot listen on %s: %s", given,
                             gai_strerror(failure))
                   : JK_OK;
}

/* -1, with errno set, on failure. */
static int listen_at(const struct addrinfo *address)
{
    const int yes = 1;
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

static jk_status open_listener(const char *given, int *listener, jk_error **error)
{
    struct addrinfo *found = NULL;
    JK_TRY(find_address(given, &found, error));
    int cause = 0;
    *listener = -1;
    /* A name may have an address that this machine lacks, as localhost has where IPv6 is off. */
    for (const struct addrinfo *one = found; one && *listener < 0 && cause != EADDRINUSE;
         one = one->ai_next) {
        *listener = listen_at(one);
        cause = errno;
    }
    freeaddrinfo(found);
    if (*listener >= 0)
        return JK_OK;
    return jk_fail(error, JK_ERROR_SYSTEM, "Give another address or port with --listen.",
                   "cannot listen on %s: %s", given, jk_errno_text(cause));
}

static void announce(const job *server, int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    char url[sizeof host + sizeof port + 32];
    if (!server->options.on_ready ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0 ||
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return;
    bool bracketed = address.ss_family == AF_INET6;
    jk_format(url, sizeof url, "http://%s%s%s:%s/metrics", bracketed ? "[" : "", host,
              bracketed ? "]" : "", port);
    server->options.on_ready(url, server->options.context);
}

static char *make_page(void *context, size_t *size)
{
    job *server = context;
    jk_live_view *view = NULL;
    char *page = NULL;
    FILE *stream =
        jk_live_read(server->live, &view, NULL) == JK_OK ? open_memstream(&page, size) : NULL;
    bool written = stream && jk_live_view_write_metrics(view, stream, NULL) == JK_OK;
    if (stream && (fclose(stream) != 0 || !written)) {
        free(page);
        page = NULL;
    }
    jk_live_view_free(view);
    return page;
}

/* A server that can no longer measure ends, so that whoever started it can start it again. */
static bool goes_on(void *context)
{
    job *server = context;
    server->status = jk_live_check(server->live, server->error);
    return server->status == JK_OK && !(server->options.stop && server->options.stop->requests);
}

jk_status jk_serve(jk_live *live, const jk_serve_options *options, jk_error **error)
{
    if (!live)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_serve was given NULL");
    job server = {.live = live, .error = error};
    const void *table = NULL;
    int listener = -1;
    JK_TRY(jk_sized_copy(&server.options, sizeof server.options, options, error));
    JK_TRY(jk_plugin_load("http", "libmicrohttpd-dev", &table, error));
    JK_TRY(open_listener(server.options.listen ? server.options.listen : LOOPBACK ":9779",
                         &listener, error));
    /* Early clients wait in the socket's queue, and never see a page without the counters. */
    while (goes_on(&server) && jk_live_wait(live, 0, 0.1) == 0)
        continue;
    if (!goes_on(&server)) {
        close(listener);
        return server.status;
    }
    announce(&server, listener);
    const jk_http_site site = {"/metrics", "text/plain; version=0.0.4; charset=utf-8", make_page,
                               goes_on, &server};
    if (!((const jk_http_ops *)table)->serve(listener, &site))
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "libmicrohttpd cannot start a server");
    return server.status;
}
