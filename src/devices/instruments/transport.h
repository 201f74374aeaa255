/* The three ways in which SCPI travels. Each function returns NULL, or why it failed. */
#pragma once

#include <joulekit/error.h>

#include "devices/instruments/wire.h"

typedef struct jk_link {
    const struct jk_transport *transport;
    int descriptor; /* -1 while it is closed */
    int64_t timeout_ns;
    jk_address address; /* for VXI-11, a port of 0 has the port mapper asked */
    char device[128];   /* VXI-11's, such as "inst0"; or the serial number on USB */
    unsigned long usb_ids[2];
    uint32_t id; /* these three are VXI-11's */
    uint32_t call;
    uint32_t largest_write;
} jk_link;

typedef struct jk_transport {
    /* `again`: the last exchange broke off, so the instrument may still hold a reply. */
    const char *(*open)(jk_link *link, bool again);
    const char *(*send)(jk_link *link, const char *message, size_t size);
    /* `*ended` is set at the end of a message, where the transport has such a thing. */
    const char *(*receive)(jk_link *link, char *bytes, size_t size, size_t *got, bool *ended);
    void (*take_leave)(jk_link *link); /* before an orderly close; may be NULL */
} jk_transport;

extern const jk_transport jk_transport_vxi11;
extern const jk_transport jk_transport_usbtmc;

/* Fills in the transport and the address from a VISA resource string. */
JK_MUST_CHECK jk_status jk_link_parse(jk_link *link, const char *resource, jk_error **error);
