/* Bytes to and from a socket or a serial port, with deadlines on the samples' clock. Each function
 * returns NULL, or why it failed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The cause of a deadline that has passed. Compare it by address. */
extern const char jk_wire_timed_out[];

typedef struct jk_address {
    char host[256];
    unsigned port;
} jk_address;

/* Reads a name, an IPv4 address or [an IPv6 one], up to any of `ends`. Returns what follows, or
 * NULL if there is no host. */
const char *jk_address_scan_host(jk_address *address, const char *text, const char *ends);
const char *jk_address_scan_port(jk_address *address, const char *text);

/* Gives a socket that does not block, or -1. */
const char *jk_wire_connect(const jk_address *address, int64_t deadline_ns, int *descriptor);
const char *jk_wire_send(int socket, const void *bytes, size_t size, int64_t deadline_ns);

/* At least one byte. What has arrived already is given even after the deadline. */
const char *jk_wire_receive(int descriptor, void *bytes, size_t size, size_t *got,
                            int64_t deadline_ns);
const char *jk_wire_receive_all(int descriptor, void *bytes, size_t size, int64_t deadline_ns);

/* Leaves -1, which is fine to close again. */
void jk_wire_close(int *descriptor);
