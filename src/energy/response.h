/* How a sensor's reading follows the true power. */
#pragma once

#include <joulekit/error.h>
#include <stdbool.h>

typedef enum jk_response_kind {
    JK_RESPONSE_NONE,
    JK_RESPONSE_LAG,   /* a first-order low-pass filter */
    JK_RESPONSE_BOXCAR /* the mean over a window that ends now */
} jk_response_kind;

typedef struct jk_response {
    jk_response_kind kind;
    double constant_s; /* the lag's tau, or the boxcar's window */
    double update_s;   /* how often the reading changes; 0 if all the time */
    double delay_s;    /* a reading shows the filter as it was this long before */
} jk_response;

typedef struct jk_response_text {
    char text[96];
} jk_response_text;

/* "none[@UPDATE]" or "KIND:CONSTANT[@UPDATE][+DELAY]". */
JK_MUST_CHECK jk_status jk_response_parse(const char *spec, jk_response *response,
                                          jk_error **error);
jk_response_text jk_response_format(jk_response response);

/* The same with three digits, for people. */
jk_response_text jk_response_show(jk_response response);

/* How long the sensor must be read before a load begins, and after it ends, to see all of it. */
double jk_response_lead_in_s(jk_response response);
double jk_response_tail_s(jk_response response);

/* How far the reading trails the power, on average: the C of the derivative method. */
double jk_response_trailing_s(jk_response response);
