/* What plugins/http/ gives: a server of one page that can only be read, by libmicrohttpd. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct jk_http_site {
    const char *path;
    const char *content_type;
    /* The page, which the server gives to free(); or NULL on failure. */
    char *(*make_page)(void *context, size_t *size);
    /* Asked several times a second. */
    bool (*goes_on)(void *context);
    void *context;
} jk_http_site;

typedef struct jk_http_ops {
    /* Serves on the calling thread, and closes the listening socket. False if it cannot start. */
    bool (*serve)(int listener, const jk_http_site *site);
} jk_http_ops;
