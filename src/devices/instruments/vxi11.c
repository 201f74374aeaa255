/* SCPI over VXI-11: five procedures of ONC RPC on TCP. It is not left to liblxi, which prints its
 * time-outs to the program's standard error. */
#include <arpa/inet.h>
#include <string.h>

#include "base/clock.h"
#include "devices/instruments/transport.h"

enum {
    MAPPER_PORT = 111,
    MAPPER_PROGRAM = 100000,
    MAPPER_VERSION = 2,
    GET_PORT = 3,
    CORE_PROGRAM = 0x0607af,
    CORE_VERSION = 1,
    CREATE_LINK = 10,
    WRITE = 11,
    READ = 12,
    CLEAR = 15,
    DESTROY_LINK = 23,
    FLAG_END = 8,
    REASON_END = 4,
    LONGEST_ARGUMENT = 1024,
    LONGEST_READ = 1 << 20
};

#define LAST_FRAGMENT UINT32_C(0x80000000)

/* One call and its reply. After the first failure nothing more is done, and words read as 0. */
typedef struct exchange {
    int socket;
    int64_t deadline_ns;
    const char *cause;
    uint32_t fragment; /* the bytes that are left of it, and LAST_FRAGMENT */
} exchange;

static void take_bytes(exchange *reply, void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !reply->cause;) {
        size_t count = reply->fragment & ~LAST_FRAGMENT;
        if (reply->fragment == LAST_FRAGMENT) {
            reply->cause = "its reply is too short";
        } else if (count == 0) {
            reply->cause = jk_wire_receive_all(reply->socket, &reply->fragment,
                                               sizeof reply->fragment, reply->deadline_ns);
            reply->fragment = ntohl(reply->fragment);
            if (jk_now_ns() > reply->deadline_ns && !reply->fragment)
                reply->cause = jk_wire_timed_out;
        } else {
            count = count < size - done ? count : size - done;
            reply->cause =
                jk_wire_receive_all(reply->socket, (char *)bytes + done, count, reply->deadline_ns);
            reply->fragment -= (uint32_t)count;
            done += count;
        }
    }
}

static uint32_t take_word(exchange *reply)
{
    uint32_t word = 0;
    take_bytes(reply, &word, sizeof word);
    return reply->cause ? 0 : ntohl(word);
}

/* A length, the bytes, and padding to a whole word. Returns the length. */
static size_t take_opaque(exchange *reply, void *bytes, size_t room)
{
    char padding[3];
    size_t size = take_word(reply);
    if (size > room)
        reply->cause = "its reply is longer than was asked for";
    take_bytes(reply, bytes, size);
    take_bytes(reply, padding, -size % 4);
    return reply->cause ? 0 : size;
}

typedef struct arguments {
    uint32_t words[6];
    size_t count;
    const char *bytes; /* that follow them, or NULL */
    size_t size;
} arguments;

/* Leaves the reply at its results. */
static exchange call(jk_link *link, uint32_t program, uint32_t procedure, arguments given)
{
    uint32_t version = program == CORE_PROGRAM ? CORE_VERSION : MAPPER_VERSION;
    /* The fragment's length; the call; RPC 2; what is called; empty credentials and verifier. */
    uint32_t words[18 + LONGEST_ARGUMENT / 4] = {0,       ++link->call, 0,        2,
                                                 program, version,      procedure};
    size_t count = 11;
    for (size_t i = 0; i < given.count; i++)
        words[count++] = given.words[i];
    if (given.bytes)
        words[count++] = (uint32_t)given.size;
    size_t size = 4 * count + (given.size + 3) / 4 * 4;
    words[0] = LAST_FRAGMENT | (uint32_t)(size - 4);
    for (size_t i = 0; i < count; i++)
        words[i] = htonl(words[i]);
    if (given.bytes)
        memcpy(&words[count], given.bytes, given.size);
    /* The instrument's own time-out comes first, and tells more. */
    exchange reply = {link->descriptor, .deadline_ns = jk_now_ns() + link->timeout_ns * 5 / 4};
    reply.cause = jk_wire_send(reply.socket, words, size, reply.deadline_ns);
    char verifier[400];
    bool accepted = take_word(&reply) == link->call;
    accepted &= take_word(&reply) == 1;
    accepted &= take_word(&reply) == 0;
    if (accepted) {
        take_word(&reply);
        take_opaque(&reply, verifier, sizeof verifier);
        accepted = take_word(&reply) == 0;
    }
    if (!accepted && !reply.cause)
        reply.cause = "it does not answer as a VXI-11 instrument does";
    return reply;
}

static const char *meaning(uint32_t error)
{
    switch (error) {
    case 0:
        return NULL;
    case 3:
        return "it has no device of that name";
    case 9:
        return "it has no room for another link";
    case 11:
        return "another program has locked it";
    case 15:
        return jk_wire_timed_out;
    default:
        return "it reports a VXI-11 error";
    }
}

static const char *finish(exchange *reply, uint32_t error)
{
    /* A record may close with a fragment that is empty. */
    if (!reply->cause && reply->fragment == 0) {
        reply->cause = jk_wire_receive_all(reply->socket, &reply->fragment, sizeof reply->fragment,
                                           reply->deadline_ns);
        reply->fragment = ntohl(reply->fragment);
    }
    if (error || reply->cause)
        return error ? meaning(error) : reply->cause;
    return reply->fragment == LAST_FRAGMENT ? NULL : "its reply is longer than was asked for";
}

static uint32_t timeout_ms(const jk_link *link)
{
    return (uint32_t)(link->timeout_ns / JK_NS_PER_MS);
}

static const char *ask_for_port(jk_link *link, jk_address *core)
{
    core->port = MAPPER_PORT;
    const char *cause = jk_wire_connect(core, jk_now_ns() + link->timeout_ns, &link->descriptor);
    if (cause)
        return cause;
    exchange reply = call(link, MAPPER_PROGRAM, GET_PORT,
                          (arguments){{CORE_PROGRAM, CORE_VERSION, IPPROTO_TCP, 0}, .count = 4});
    core->port = take_word(&reply);
    cause = finish(&reply, 0);
    jk_wire_close(&link->descriptor);
    return cause || (core->port && core->port <= UINT16_MAX) ? cause : "it does not offer VXI-11";
}

static const char *open_link(jk_link *link, bool again)
{
    jk_address core = link->address;
    const char *cause = core.port ? NULL : ask_for_port(link, &core);
    if (cause ||
        (cause = jk_wire_connect(&core, jk_now_ns() + link->timeout_ns, &link->descriptor)))
        return cause;
    exchange reply = call(link, CORE_PROGRAM, CREATE_LINK,
                          (arguments){{0, 0, 0}, 3, link->device, strlen(link->device)});
    uint32_t error = take_word(&reply);
    link->id = take_word(&reply);
    take_word(&reply); /* the port for aborting */
    link->largest_write = take_word(&reply);
    if (link->largest_write == 0 || link->largest_write > LONGEST_ARGUMENT)
        link->largest_write = LONGEST_ARGUMENT;
    if ((cause = finish(&reply, error)) || !again)
        return cause;
    reply = call(link, CORE_PROGRAM, CLEAR,
                 (arguments){{link->id, 0, 0, timeout_ms(link)}, .count = 4});
    take_word(&reply); /* it need not support that */
    return finish(&reply, 0);
}

static const char *send_message(jk_link *link, const char *message, size_t size)
{
    const char *cause = NULL;
    for (size_t done = 0; done < size && !cause;) {
        size_t count = size - done < link->largest_write ? size - done : link->largest_write;
        uint32_t flags = done + count == size ? FLAG_END : 0;
        exchange reply =
            call(link, CORE_PROGRAM, WRITE,
                 (arguments){{link->id, timeout_ms(link), 0, flags}, 4, message + done, count});
        uint32_t error = take_word(&reply);
        uint32_t taken = take_word(&reply);
        if (!(cause = finish(&reply, error)) && (taken == 0 || taken > count))
            cause = "it did not take the message";
        done += taken;
    }
    return cause;
}

static const char *receive(jk_link *link, char *bytes, size_t size, size_t *got, bool *ended)
{
    uint32_t wanted = size < LONGEST_READ ? (uint32_t)size : LONGEST_READ;
    exchange reply = call(link, CORE_PROGRAM, READ,
                          (arguments){{link->id, wanted, timeout_ms(link), 0, 0, 0}, .count = 6});
    uint32_t error = take_word(&reply);
    *ended = take_word(&reply) & REASON_END;
    *got = take_opaque(&reply, bytes, wanted);
    const char *cause = finish(&reply, error);
    return cause || *got || *ended ? cause : "it sent nothing";
}

static void take_leave(jk_link *link)
{
    exchange reply = call(link, CORE_PROGRAM, DESTROY_LINK, (arguments){{link->id}, .count = 1});
    finish(&reply, take_word(&reply));
}

const jk_transport jk_transport_vxi11 = {open_link, send_message, receive, take_leave};
