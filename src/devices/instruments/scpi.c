#include "devices/instruments/scpi.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "devices/instruments/scpi_reply.h"

enum {
    MOST_ERRORS = 64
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

const char *jk_scpi_take(jk_scpi *scpi, char *bytes, size_t size, size_t *got)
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

const char *jk_scpi_take_until(jk_scpi *scpi, char last)
{
    int64_t deadline_ns = jk_now_ns() + 2 * scpi->link.timeout_ns;
    for (size_t length = 0, got = 0; length < sizeof scpi->line; length++) {
        const char *cause = jk_scpi_take(scpi, &scpi->line[length], 1, &got);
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
    if (transmit(scpi, "SYST:ERR?") || jk_scpi_take_until(scpi, '\n'))
        jk_wire_close(&scpi->link.descriptor);
    else if (strtol(scpi->line, NULL, 10) != 0)
        jk_text_append(scpi->failure, sizeof scpi->failure, "; it reports ", scpi->line);
    scpi->link.timeout_ns = usual_ns;
}

void jk_scpi_give_up(jk_scpi *scpi, const char *cause)
{
    break_off(scpi, cause);
    if (cause == jk_wire_timed_out)
        explain_silence(scpi);
}

__attribute__((format(printf, 2, 0))) static const char *ask(jk_scpi *scpi, const char *format,
                                                             va_list arguments)
{
    const char *cause =
        send_command(scpi, format, arguments) ? jk_scpi_take_until(scpi, '\n') : NULL;
    if (cause)
        jk_scpi_give_up(scpi, cause);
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
    if (transmit(scpi, "*IDN?") || jk_scpi_take_until(scpi, '\n'))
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
