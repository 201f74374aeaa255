/* VISA resource strings, and the simplest of their transports: raw TCP. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "devices/instruments/transport.h"

static const char *open_socket(jk_link *link, bool again)
{
    (void)again;
    return jk_wire_connect(&link->address, jk_now_ns() + link->timeout_ns, &link->descriptor);
}

static const char *send_raw(jk_link *link, const char *message, size_t size)
{
    return jk_wire_send(link->descriptor, message, size, jk_now_ns() + link->timeout_ns);
}

static const char *receive_raw(jk_link *link, char *bytes, size_t size, size_t *got, bool *ended)
{
    *ended = false;
    return jk_wire_receive(link->descriptor, bytes, size, got, jk_now_ns() + link->timeout_ns);
}

static const jk_transport raw = {open_socket, send_raw, receive_raw, NULL};

typedef struct field {
    char text[128];
} field;

/* Moves past "::" and what follows it. Gives "" at the end, or at anything else. */
static field next_field(const char **at)
{
    field found = {""};
    if (!jk_text_starts(*at, "::"))
        return found;
    size_t length = strcspn(*at + 2, ":");
    jk_format(found.text, sizeof found.text, "%.*s", (int)length, *at + 2);
    *at += 2 + length;
    return found;
}

/* HOST::PORT::SOCKET, or HOST[,PORT][::DEVICE][::INSTR]. */
static bool parse_tcpip(jk_link *link, const char *text)
{
    const char *at = jk_address_scan_host(&link->address, text, ":,");
    if (at && *at == ',')
        at = jk_address_scan_port(&link->address, at + 1);
    if (!at)
        return false;
    field first = next_field(&at);
    field second = next_field(&at);
    if (jk_text_is(second.text, "SOCKET")) {
        const char *rest = jk_address_scan_port(&link->address, first.text);
        link->transport = &raw;
        return rest && !*rest && !*at;
    }
    bool unnamed = !*second.text && (!*first.text || jk_text_is(first.text, "INSTR"));
    jk_format(link->device, sizeof link->device, "%s", unnamed ? "inst0" : first.text);
    link->transport = &jk_transport_vxi11;
    return !*at && jk_is_letter(*link->device) && !jk_text_is(link->device, "SOCKET") &&
           (!*second.text || jk_text_is(second.text, "INSTR"));
}

/* ::VENDOR::PRODUCT::SERIAL[::INTERFACE][::INSTR]. */
static bool parse_usb(jk_link *link, const char *at)
{
    for (size_t i = 0; i < 2; i++) {
        field id = next_field(&at);
        char *end = NULL;
        link->usb_ids[i] = strtoul(id.text, &end, jk_text_has(id.text, "0x") ? 16 : 10);
        if (*end || end == id.text)
            return false;
    }
    jk_format(link->device, sizeof link->device, "%s", next_field(&at).text);
    field last = next_field(&at);
    if (jk_is_digit(*last.text))
        last = next_field(&at);
    link->transport = &jk_transport_usbtmc;
    return *link->device && !*at && (!*last.text || jk_text_is(last.text, "INSTR"));
}

jk_status jk_link_parse(jk_link *link, const char *resource, jk_error **error)
{
    static const char remedy[] = "Write TCPIP0::HOST::5025::SOCKET, TCPIP0::HOST::inst0::INSTR or "
                                 "USB0::VENDOR::PRODUCT::SERIAL::INSTR.";
    char kind[8];
    size_t length = strcspn(resource, "0123456789:");
    const char *rest = resource + length + strspn(resource + length, "0123456789");
    jk_format(kind, sizeof kind, "%.*s", (int)length, resource);
    bool valid = jk_text_is(kind, "USB")
                     ? parse_usb(link, rest)
                     : jk_text_is(kind, "TCPIP") && jk_text_starts(rest, "::") &&
                           parse_tcpip(link, rest + 2);
    if (!valid)
        return jk_fail(error, JK_ERROR_ARGUMENT, remedy, "'%s' is not a VISA resource string",
                       resource);
    if (link->transport == &jk_transport_vxi11 && jk_text_has(link->device, "hislip"))
        return jk_fail(error, JK_ERROR_ARGUMENT, remedy, "%s: joulekit does not speak HiSLIP",
                       resource);
    return JK_OK;
}
