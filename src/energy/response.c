#include "energy/response.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

static const double longest_s = 3600;

/* Reads the time that follows `mark`, if that is what comes next. */
static bool take_time(const char **at, const char *marks, double *seconds)
{
    if (!**at || !strchr(marks, **at))
        return true;
    const char *start = *at + 1;
    size_t length = strcspn(start, "@+-");
    /* The sign of an exponent does not start the delay. */
    if (length && start[length - 1] == 'e' && start[length])
        length += 1 + strcspn(start + length + 1, "@+-");
    char text[64];
    jk_format(text, sizeof text, "%.*s", (int)length, start);
    if (jk_quantity_parse(text, JK_QUANTITY_TIME, seconds, NULL) != JK_OK || *seconds > longest_s)
        return false;
    *seconds = **at == '-' ? -*seconds : *seconds;
    *at = start + length;
    return true;
}

jk_status jk_response_parse(const char *spec, jk_response *response, jk_error **error)
{
    *response = (jk_response){0};
    if (jk_text_starts(spec, "lag:"))
        response->kind = JK_RESPONSE_LAG;
    else if (jk_text_starts(spec, "boxcar:"))
        response->kind = JK_RESPONSE_BOXCAR;
    const char *at = spec + strcspn(spec, ":@+-");
    bool valid = take_time(&at, ":", &response->constant_s) &&
                 take_time(&at, "@", &response->update_s) &&
                 take_time(&at, "+-", &response->delay_s) && !*at;
    if (response->kind == JK_RESPONSE_NONE)
        valid &= strcspn(spec, "@+-") == 4 && jk_text_starts(spec, "none");
    else
        valid &= response->constant_s >= 1e-6;
    if (!valid || (response->update_s != 0 && response->update_s < 1e-6))
        return jk_fail(error, JK_ERROR_ARGUMENT,
                       "Write none, lag:415ms, boxcar:1s@100ms or lag:13ms@101ms-3ms.",
                       "'%s' is not a sensor response", spec);
    return JK_OK;
}

static void add_time(jk_response_text *out, const char *mark, double seconds, int digits)
{
    char text[32];
    double size = fabs(seconds);
    bool in_ms = size < 1 - 0.5 * pow(10, -digits); /* once it is rounded */
    jk_format(text, sizeof text, "%s%.*g%s", mark, digits, in_ms ? 1000 * size : size,
              in_ms ? "ms" : "s");
    if (size > 0)
        jk_text_append(out->text, sizeof out->text, "", text);
}

static jk_response_text text_of(jk_response response, int digits)
{
    static const jk_response_text kinds[] = {{"none"}, {"lag"}, {"boxcar"}};
    jk_response_text out = kinds[response.kind];
    add_time(&out, ":", response.constant_s, digits);
    add_time(&out, "@", response.update_s, digits);
    add_time(&out, response.delay_s < 0 ? "-" : "+", response.delay_s, digits);
    return out;
}

jk_response_text jk_response_format(jk_response response)
{
    return text_of(response, 6);
}

jk_response_text jk_response_show(jk_response response)
{
    return text_of(response, 3);
}

/* Two updates, and no less than the smoothing of the derivative method reaches. */
static double margin_s(jk_response response)
{
    double smoothing_s = response.kind == JK_RESPONSE_NONE ? 0 : 0.1;
    return fmax(smoothing_s, 2 * response.update_s) + fabs(response.delay_s);
}

double jk_response_lead_in_s(jk_response response)
{
    return response.constant_s + margin_s(response);
}

double jk_response_tail_s(jk_response response)
{
    /* After three time constants a lag has shown 95% of a step. */
    return (response.kind == JK_RESPONSE_LAG ? 3 : 1) * response.constant_s + margin_s(response);
}

double jk_response_trailing_s(jk_response response)
{
    double filter_s = response.constant_s / (response.kind == JK_RESPONSE_BOXCAR ? 2 : 1);
    return filter_s + response.update_s / 2 + response.delay_s;
}
