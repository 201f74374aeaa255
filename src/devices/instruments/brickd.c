#include "devices/instruments/brickd.h"

#include <string.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/plugin.h"
#include "devices/instruments/hmac.h"

enum {
    HEADER_SIZE = offsetof(jk_packet, payload),
    WANTS_REPLY = 8,
    BROADCAST_UID = 0,
    DAEMON_UID = 1,
    GET_NONCE = 1,
    AUTHENTICATE = 2,
    ENUMERATE = 254,
    NONCE_SIZE = 4
};

uint32_t jk_uid_parse(const char *text)
{
    static const char digits[] = "123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ";
    uint64_t uid = 0;
    for (; *text; text++) {
        const char *digit = strchr(digits, *text);
        if (!digit || (uid = 58 * uid + (uint64_t)(digit - digits)) > UINT32_MAX)
            return 0;
    }
    return (uint32_t)uid;
}

static jk_status drop(jk_brickd *brickd, const char *cause, jk_error **error)
{
    jk_wire_close(&brickd->socket);
    return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: %s", brickd->name, cause);
}

static jk_status send_request(jk_brickd *brickd, jk_request request, uint8_t flags,
                              jk_error **error)
{
    brickd->sequence = (uint8_t)(brickd->sequence % 15 + 1);
    jk_packet packet = {request.uid, (uint8_t)(HEADER_SIZE + request.size), request.function,
                        .sequence = (uint8_t)(brickd->sequence << 4 | flags)};
    if (request.size)
        memcpy(packet.payload, request.payload, request.size);
    const char *cause =
        jk_wire_send(brickd->socket, &packet, packet.length, jk_now_ns() + brickd->timeout_ns);
    return cause ? drop(brickd, cause, error) : JK_OK;
}

/* Leaves a length of 0 if none has come by then. */
static jk_status next_packet(jk_brickd *brickd, int64_t until_ns, jk_packet *packet,
                             jk_error **error)
{
    *packet = (jk_packet){0};
    for (;;) {
        const uint8_t *next = brickd->buffer + brickd->used;
        size_t waiting = brickd->filled - brickd->used;
        size_t length = waiting < HEADER_SIZE ? HEADER_SIZE : next[offsetof(jk_packet, length)];
        if (length < HEADER_SIZE || length > sizeof *packet)
            return drop(brickd, "it sent a packet of an impossible length", error);
        if (waiting >= length) {
            memcpy(packet, next, length);
            brickd->used += length;
            return JK_OK;
        }
        memmove(brickd->buffer, next, waiting);
        size_t got = 0;
        const char *cause = jk_wire_receive(brickd->socket, brickd->buffer + waiting,
                                            sizeof brickd->buffer - waiting, &got, until_ns);
        brickd->used = 0;
        brickd->filled = waiting + got;
        if (cause)
            return cause == jk_wire_timed_out ? JK_OK : drop(brickd, cause, error);
        brickd->heard_ns = jk_now_ns();
    }
}

static void pass_on(const jk_brickd *brickd, const jk_packet *packet)
{
    if (packet->length && packet->function && packet->sequence >> 4 == 0)
        brickd->on_callback(brickd->context, packet);
}

jk_status jk_brickd_listen(jk_brickd *brickd, int64_t until_ns, jk_error **error)
{
    jk_packet packet;
    do {
        JK_TRY(next_packet(brickd, until_ns, &packet, error));
        pass_on(brickd, &packet);
    } while (packet.length && brickd->used < brickd->filled && jk_now_ns() < until_ns);
    return JK_OK;
}

jk_status jk_brickd_call(jk_brickd *brickd, jk_request request, jk_packet *reply, jk_error **error)
{
    JK_TRY(send_request(brickd, request, WANTS_REPLY, error));
    int64_t deadline_ns = jk_now_ns() + brickd->timeout_ns;
    do {
        JK_TRY(next_packet(brickd, deadline_ns, reply, error));
        if (reply->length && reply->uid == request.uid && reply->function == request.function &&
            reply->sequence >> 4 == brickd->sequence)
            return JK_OK;
        pass_on(brickd, reply);
    } while (reply->length && (brickd->used < brickd->filled || jk_now_ns() < deadline_ns) &&
             brickd->heard_ns < deadline_ns + brickd->timeout_ns);
    return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: %s", request.name, jk_wire_timed_out);
}

jk_status jk_brickd_enumerate(jk_brickd *brickd, jk_error **error)
{
    return send_request(brickd, (jk_request){BROADCAST_UID, .function = ENUMERATE}, 0, error);
}

static bool shake_hands(jk_brickd *brickd, const jk_hmac_plugin *hmac)
{
    /* The server's nonce, ours, and the digest of the two. */
    uint8_t proof[2 * NONCE_SIZE + JK_SHA1_SIZE];
    jk_packet reply;
    jk_request request = {DAEMON_UID, brickd->name, .function = GET_NONCE};
    if (jk_brickd_call(brickd, request, &reply, NULL) != JK_OK ||
        jk_payload_size(&reply) != NONCE_SIZE ||
        getrandom(proof + NONCE_SIZE, NONCE_SIZE, 0) != NONCE_SIZE)
        return false;
    memcpy(proof, reply.payload, NONCE_SIZE);
    hmac->sha1(brickd->secret, proof, sizeof proof - JK_SHA1_SIZE,
               proof + sizeof proof - JK_SHA1_SIZE);
    request = (jk_request){DAEMON_UID, brickd->name, AUTHENTICATE, proof + NONCE_SIZE,
                           sizeof proof - NONCE_SIZE};
    return jk_brickd_call(brickd, request, &reply, NULL) == JK_OK && reply.error >> 6 == 0;
}

jk_status jk_brickd_connect(jk_brickd *brickd, jk_error **error)
{
    const void *hmac = NULL;
    if (*brickd->secret)
        JK_TRY(jk_plugin_load("nettle", "nettle-dev", &hmac, error));
    const char *cause =
        jk_wire_connect(&brickd->address, jk_now_ns() + brickd->timeout_ns, &brickd->socket);
    if (cause)
        return jk_fail(error, JK_ERROR_SENSOR, "Check that brickd runs at that address.",
                       "%s: cannot connect: %s", brickd->name, cause);
    brickd->used = brickd->filled = 0;
    brickd->heard_ns = jk_now_ns();
    if (!hmac || shake_hands(brickd, hmac))
        return JK_OK;
    jk_wire_close(&brickd->socket);
    return jk_fail(error, JK_ERROR_SENSOR,
                   "Set " JK_BRICKD_SECRET_VARIABLE " to brickd's secret, or unset it if brickd "
                   "has none.",
                   "%s: authentication failed", brickd->name);
}
