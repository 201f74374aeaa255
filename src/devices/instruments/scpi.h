/* A conversation with an instrument in SCPI. After a failure the calls below do nothing, until
 * jk_scpi_status has handed it over; the next then connects afresh if it has to. */
#pragma once

#include "devices/device.h"

typedef struct jk_scpi jk_scpi;

/* Connects and asks what it is. It lives as long as the sensors. `name` begins its messages. */
JK_MUST_CHECK jk_status jk_scpi_open(jk_sensors *sensors, const char *name, const char *resource,
                                     jk_scpi **scpi, jk_error **error);

typedef struct jk_identity {
    char whole[256];
    char model[64];
    char serial[64]; /* letters, digits and hyphens alone */
    jk_origin origin;
} jk_identity;

const jk_identity *jk_scpi_identity(const jk_scpi *scpi);

__attribute__((format(printf, 2, 3))) void jk_scpi_send(jk_scpi *scpi, const char *format, ...);

/* A line, which lasts until the next call; "" after a failure. */
__attribute__((format(printf, 2, 3))) const char *jk_scpi_ask(jk_scpi *scpi, const char *format,
                                                              ...);

/* NaN after a failure, and for SCPI's own "not a number". */
__attribute__((format(printf, 2, 3))) double jk_scpi_number(jk_scpi *scpi, const char *format, ...);

/* Reads one of a reply's comma-separated numbers, and moves past it. NaN if there is none. */
double jk_scpi_scan(const char **reply);

typedef struct jk_scpi_block {
    void *bytes; /* NULL without memory */
    size_t size; /* after a failure, what had come by then */
    size_t room;
} jk_scpi_block;

/* A binary block of up to `limit` bytes, with room for that many. The caller frees it. */
jk_scpi_block jk_scpi_download(jk_scpi *scpi, const char *query, size_t limit);
void jk_scpi_block_free(jk_scpi_block block);

/* Waits until all that was sent is done, and fails if the error queue holds anything. */
void jk_scpi_confirm(jk_scpi *scpi);

/* Makes sure of a connection that has lain idle, and may have been cut meanwhile. */
void jk_scpi_wake(jk_scpi *scpi);

/* Records a failure of the caller's own, unless there is one already. */
__attribute__((format(printf, 2, 3))) void jk_scpi_fail(jk_scpi *scpi, const char *format, ...);
bool jk_scpi_failed(const jk_scpi *scpi);
JK_MUST_CHECK jk_status jk_scpi_status(jk_scpi *scpi, jk_error **error);

/* Hands a failure to the sink as a warning. False if there was none. */
bool jk_scpi_report(jk_scpi *scpi, const jk_sink *sink, const char *consequence);

/* Whether the last exchange left the connection standing. */
bool jk_scpi_connected(const jk_scpi *scpi);
int64_t jk_scpi_timeout_ns(const jk_scpi *scpi);
