#include "devices/instruments/scpi.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "devices/instruments/transport.h"

enum {
    LONGEST_LINE = 4096,
    MOST_ERRORS = 64
};

struct jk_scpi {
    jk_link link;
    const char *name;
    jk_identity identity;
    bool opened_before;
    char failure[1024]; /* or "" */
    char command[256];  /* the latest, for messages */
    char line[LONGEST_LINE];
    char buffer[LONGEST_LINE]; /* what has been received of the reply in hand */
    size_t used;
    size_t filled;
    bool ended;
};

void jk_scpi_fail(jk_scpi *scpi, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*scpi->failure)
        jk_vformat(scpi->failure, sizeof scpi->failure, format, arguments);
    va_end(arguments);
}

bool jk_scpi_failed(const jk_scpi *scpi)
{
    return *scpi->failure;
}

jk_status jk_scpi_status(jk_scpi *scpi, jk_error **error)
{
    if (!*scpi->failure)
        return JK_OK;
    jk_error_set(error, JK_ERROR_SENSOR, NULL, "%s: %s", scpi->name, scpi->failure);
    *scpi->failure = '\0';
    return JK_ERROR_SENSOR;
}

bool jk_scpi_report(jk_scpi *scpi, const jk_sink *sink, const char *consequence)
{
    jk_error *error = NULL;
    bool failed = jk_scpi_status(scpi, &error) != JK_OK;
    jk_sink_failure(sink, error, consequence);
    return failed;
}

/* What is left of a reply that broke off would pass for the next one, so the link is given up. */
static void break_off(jk_scpi *scpi, const char *cause)
{
    jk_scpi_fail(scpi, "%s: %s", scpi->command, cause);
    jk_wire_close(&scpi->link.descriptor);
}

static const char *transmit(jk_scpi *scpi, const char *command)
{
    char message[sizeof scpi->command + 1];
    jk_link *link = &scpi->link;
    const char *cause =
        link->descriptor < 0 ? link->transport->open(link, scpi->opened_before) : NULL;
    if (cause) {
        jk_wire_close(&link->descriptor);
        jk_scpi_fail(scpi, "cannot connect: %s", cause);
        return cause;
    }
    scpi->opened_before = true;
    scpi->used = scpi->filled = 0;
    scpi->ended = false;
    jk_format(message, sizeof message, "%s\n", command);
    return link->transport->send(link, message, strlen(message));
}

__attribute__((format(printf, 2, 0))) static bool send_command(jk_scpi *scpi, const char *format,
                                                               va_list arguments)
{
    if (*scpi->failure)
        return false;
    const char *cause =
        transmit(scpi, jk_vformat(scpi->command, sizeof scpi->command, format, arguments));
    if (cause)
        break_off(scpi, cause);
    return !cause;
}

void jk_scpi_send(jk_scpi *scpi, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_command(scpi, format, arguments);
    va_end(arguments);
}

/* Up to `size` bytes of the reply; none only at its end. */
static const char *take(jk_scpi *scpi, char *bytes, size_t size, size_t *got)
{
    jk_link *link = &scpi->link;
    *got = 0;
    if (scpi->used == scpi->filled && !scpi->ended) {
        if (size >= sizeof scpi->buffer)
            return link->transport->receive(link, bytes, size, got, &scpi->ended);
        scpi->used = 0;
        const char *cause = link->transport->receive(link, scpi->buffer, sizeof scpi->buffer,
                                                     &scpi->filled, &scpi->ended);
        if (cause)
            return cause;
    }
    *got = scpi->filled - scpi->used < size ? scpi->filled - scpi->used : size;
    memcpy(bytes, scpi->buffer + scpi->used, *got);
    scpi->used += *got;
    return NULL;
}

/* Reads into `line` up to `last`, which is dropped, or to the reply's end. */
static const char *take_until(jk_scpi *scpi, char last)
{
    int64_t deadline_ns = jk_now_ns() + 2 * scpi->link.timeout_ns;
    for (size_t length = 0, got = 0; length < sizeof scpi->line; length++) {
        const char *cause = take(scpi, &scpi->line[length], 1, &got);
        if (cause || !got || scpi->line[length] == last) {
            scpi->line[length] = '\0';
            return cause;
        }
        if (scpi->used == scpi->filled && jk_now_ns() > deadline_ns)
            return jk_wire_timed_out;
    }
    return "its reply is too long, with 4096 bytes or more";
}

/* A query that it rejects gets no reply at all, and only the error queue says so. */
static void explain_silence(jk_scpi *scpi)
{
    int64_t usual_ns = scpi->link.timeout_ns;
    scpi->link.timeout_ns = usual_ns < JK_NS_PER_S ? usual_ns : JK_NS_PER_S;
    if (transmit(scpi, "SYST:ERR?") || take_until(scpi, '\n'))
        jk_wire_close(&scpi->link.descriptor);
    else if (strtol(scpi->line, NULL, 10) != 0)
        jk_text_append(scpi->failure, sizeof scpi->failure, "; it reports ", scpi->line);
    scpi->link.timeout_ns = usual_ns;
}

static void give_up(jk_scpi *scpi, const char *cause)
{
    break_off(scpi, cause);
    if (cause == jk_wire_timed_out)
        explain_silence(scpi);
}

__attribute__((format(printf, 2, 0))) static const char *ask(jk_scpi *scpi, const char *format,
                                                             va_list arguments)
{
    const char *cause = send_command(scpi, format, arguments) ? take_until(scpi, '\n') : NULL;
    if (cause)
        give_up(scpi, cause);
    return *scpi->failure ? "" : jk_text_trim(scpi->line);
}

const char *jk_scpi_ask(jk_scpi *scpi, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *reply = ask(scpi, format, arguments);
    va_end(arguments);
    return reply;
}

double jk_scpi_scan(const char **reply)
{
    char text[64];
    double value = NAN;
    size_t length = strcspn(*reply, ",");
    jk_format(text, sizeof text, "%.*s", (int)length, *reply);
    *reply += length + ((*reply)[length] == ',');
    /* 9.9E37 is SCPI's infinity, and 9.91E37 its "not a number". */
    return jk_number_parse(jk_text_trim(text), &value) && fabs(value) < 9e37 ? value : NAN;
}

double jk_scpi_number(jk_scpi *scpi, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *reply = ask(scpi, format, arguments);
    va_end(arguments);
    return jk_scpi_scan(&reply);
}

static const char *take_all(jk_scpi *scpi, char *bytes, size_t size, size_t *done)
{
    const char *cause = NULL;
    size_t got = 0;
    for (*done = 0; *done < size && !cause; *done += got)
        if (!(cause = take(scpi, bytes + *done, size - *done, &got)) && !got)
            return "its reply ended too soon";
    return cause;
}

/* "#", a digit, and that many digits; or R&S's "#(COUNT)". SIZE_MAX for "#0", which has no count.
 */
static const char *take_count(jk_scpi *scpi, size_t *count)
{
    static const char no_block[] = "its reply is not a binary block";
    char start[2] = "";
    size_t got = 0;
    const char *cause = take_all(scpi, start, sizeof start, &got);
    if (cause || start[0] != '#' || (start[1] != '(' && !jk_is_digit(start[1])))
        return cause ? cause : no_block;
    *count = SIZE_MAX;
    if (start[1] == '0')
        return NULL;
    if (start[1] == '(') {
        cause = take_until(scpi, ')');
    } else {
        cause = take_all(scpi, scpi->line, (size_t)(start[1] - '0'), &got);
        scpi->line[got] = '\0';
    }
    size_t digits = strspn(scpi->line, "0123456789");
    if (cause || digits == 0 || digits > 18 || scpi->line[digits])
        return cause ? cause : no_block;
    *count = strtoull(scpi->line, NULL, 10);
    return NULL;
}

static const char too_long[] = "its block is longer than it can be";

/* It runs to the end of the message, which raw TCP does not mark. */
static const char *take_open_block(jk_scpi *scpi, jk_scpi_block *block)
{
    char *bytes = block->bytes;
    const char *cause = NULL;
    size_t got = 0;
    do {
        cause = take(scpi, bytes + block->size, block->room - block->size, &got);
        block->size += got;
    } while (got && !cause && block->size < block->room);
    if (block->size == block->room) {
        block->size = 0;
        return too_long;
    }
    block->size -= !cause && block->size && bytes[block->size - 1] == '\n';
    return cause;
}

static const char *take_block(jk_scpi *scpi, size_t limit, jk_scpi_block *block)
{
    size_t count = 0;
    const char *cause = take_count(scpi, &count);
    if (cause || count == SIZE_MAX)
        return cause ? cause : take_open_block(scpi, block);
    if (count > limit)
        return too_long;
    if ((cause = take_all(scpi, block->bytes, count, &block->size)))
        return cause;
    cause = take_until(scpi, '\n');
    if (cause || !*jk_text_trim(scpi->line))
        return cause;
    block->size = 0;
    return "its block is longer than it says";
}

jk_scpi_block jk_scpi_download(jk_scpi *scpi, const char *query, size_t limit)
{
    /* Mapped, so that only what is used costs memory and all of it goes back to the system: malloc
     * would keep it, and add to the peak of the analysis that follows. */
    jk_scpi_block block = {.room = limit + 2};
    block.bytes = mmap(NULL, block.room, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block.bytes == MAP_FAILED) {
        jk_scpi_fail(scpi, "%s: out of memory", query);
        return (jk_scpi_block){0};
    }
    jk_scpi_send(scpi, "%s", query);
    const char *cause = *scpi->failure ? NULL : take_block(scpi, limit, &block);
    if (cause)
        give_up(scpi, cause);
    return block;
}

void jk_scpi_block_free(jk_scpi_block block)
{
    if (block.bytes)
        munmap(block.bytes, block.room);
}

void jk_scpi_confirm(jk_scpi *scpi)
{
    char errors[768] = "";
    jk_scpi_ask(scpi, "*OPC?");
    for (int i = 0; i < MOST_ERRORS; i++) {
        const char *entry = jk_scpi_ask(scpi, "SYST:ERR?");
        if (strtol(entry, NULL, 10) == 0)
            break;
        jk_text_append(errors, sizeof errors, "; ", entry);
    }
    if (*errors)
        jk_scpi_fail(scpi, "it reports %s", errors);
}

void jk_scpi_wake(jk_scpi *scpi)
{
    if (*scpi->failure || scpi->link.descriptor < 0)
        return;
    if (transmit(scpi, "*IDN?") || take_until(scpi, '\n'))
        jk_wire_close(&scpi->link.descriptor);
}

/* MAKER,MODEL,SERIAL,FIRMWARE. */
static void identify(jk_identity *identity, const char *reply)
{
    jk_text_printable(identity->whole, sizeof identity->whole, reply);
    char *fields[] = {identity->model, identity->serial};
    for (size_t i = 0; i < JK_LENGTH(fields) && (reply = strchr(reply, ',')); i++) {
        reply += 1 + strspn(reply + 1, " ");
        size_t length = strcspn(reply, ",");
        for (size_t at = 0; at < length && at + 1 < sizeof identity->model; at++)
            fields[i][at] =
                (char)(jk_is_letter(reply[at]) || jk_is_digit(reply[at]) ? reply[at] : '-');
    }
    identity->origin =
        jk_text_has(identity->whole, "simulat") ? JK_ORIGIN_SIMULATED : JK_ORIGIN_MEASURED;
}

static void close_scpi(void *state)
{
    jk_link *link = &((jk_scpi *)state)->link;
    if (link->descriptor >= 0 && link->transport->take_leave)
        link->transport->take_leave(link);
    jk_wire_close(&link->descriptor);
}

jk_status jk_scpi_open(jk_sensors *sensors, const char *name, const char *resource, jk_scpi **scpi,
                       jk_error **error)
{
    jk_scpi *made = *scpi = jk_sensors_allocate(sensors, sizeof *made, close_scpi);
    if (!made)
        return jk_fail_memory(error);
    made->link = (jk_link){.descriptor = -1, .timeout_ns = jk_sensors_timeout_ns(sensors, 10)};
    made->name = jk_sensors_text(sensors, "%s at %s", name, resource);
    JK_TRY(jk_link_parse(&made->link, resource, error));
    identify(&made->identity, jk_scpi_ask(made, "*IDN?"));
    return jk_scpi_status(made, error);
}

const jk_identity *jk_scpi_identity(const jk_scpi *scpi)
{
    return &scpi->identity;
}

bool jk_scpi_connected(const jk_scpi *scpi)
{
    return scpi->link.descriptor >= 0;
}

int64_t jk_scpi_timeout_ns(const jk_scpi *scpi)
{
    return scpi->link.timeout_ns;
}
