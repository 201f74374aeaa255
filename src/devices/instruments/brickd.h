/* A connection to Tinkerforge's Brick Daemon, or to a stack's network extension. */
#pragma once

#include <joulekit/error.h>

#include "devices/instruments/wire.h"

#define JK_BRICKD_SECRET_VARIABLE "JOULEKIT_TINKERFORGE_SECRET"

/* As it is sent. */
typedef struct jk_packet {
    uint32_t uid;
    uint8_t length; /* with these 8 bytes */
    uint8_t function;
    uint8_t sequence; /* in the upper four bits; 0 in a callback */
    uint8_t error;    /* in the upper two bits */
    uint8_t payload[72];
} jk_packet;

static inline size_t jk_payload_size(const jk_packet *packet)
{
    return packet->length - offsetof(jk_packet, payload);
}

typedef struct jk_brickd {
    const char *name; /* for messages */
    jk_address address;
    char secret[65]; /* or "" */
    int64_t timeout_ns;
    void (*on_callback)(void *context, const jk_packet *packet);
    void *context;
    int socket;       /* -1 once the connection is lost */
    int64_t heard_ns; /* when the latest bytes arrived */
    uint8_t sequence;
    uint8_t buffer[4096];
    size_t used;
    size_t filled;
} jk_brickd;

/* Authenticates too, if there is a secret. */
JK_MUST_CHECK jk_status jk_brickd_connect(jk_brickd *brickd, jk_error **error);

/* Has every device announce itself, by a callback. */
JK_MUST_CHECK jk_status jk_brickd_enumerate(jk_brickd *brickd, jk_error **error);

/* Waits for the next callbacks, and passes them on. */
JK_MUST_CHECK jk_status jk_brickd_listen(jk_brickd *brickd, int64_t until_ns, jk_error **error);

typedef struct jk_request {
    uint32_t uid;
    const char *name; /* of the device, for messages */
    uint8_t function;
    const void *payload;
    size_t size;
} jk_request;

/* Passes on the callbacks that come meanwhile. A reply that holds an error code is no failure. */
JK_MUST_CHECK jk_status jk_brickd_call(jk_brickd *brickd, jk_request request, jk_packet *reply,
                                       jk_error **error);

/* 0 if the text is no UID of 32 bits. */
uint32_t jk_uid_parse(const char *text);
