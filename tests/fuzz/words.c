/* Each line goes to every parser of a single cell or argument. None of them opens anything. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/spec.h"
#include "base/text.h"
#include "capture/work_rules.h"
#include "devices/instruments/brickd.h"
#include "devices/instruments/transport.h"
#include "energy/response.h"
#include "fuzz.h"
#include "table/cells.h"
#include "table/heading.h"
#include "table/minute.h"

/* Both of our readers must round as the C library does. */
static bool try_number(const char *text)
{
    double plain = 0;
    double general = 0;
    const char *end = jk_number_scan_plain(text, '.', &plain);
    if (end && !*end)
        FUZZ_REQUIRE(plain == strtod_l(text, NULL, jk_c_locale()));
    if (!jk_number_parse(text, &general))
        return false;
    if (!text[strspn(text, "0123456789.eE+-")])
        FUZZ_REQUIRE(general == strtod_l(text, NULL, jk_c_locale()));
    return true;
}

/* The short cut for a column of moments must give what the long way gives. */
static bool try_moment(const char *text, jk_minute *minute, jk_moment_column *column)
{
    jk_moment slow;
    jk_moment quick;
    int64_t time_ns = 0;
    bool is_moment = jk_moment_parse(text, &slow);
    FUZZ_REQUIRE(jk_minute_parse(minute, text, &quick) == is_moment);
    if (!is_moment)
        return false;
    FUZZ_REQUIRE(slow.time_ns == quick.time_ns && slow.day[0] == quick.day[0] &&
                 slow.day[1] == quick.day[1] && slow.cycle_ns == quick.cycle_ns &&
                 slow.has_zone == quick.has_zone);
    if (jk_moment_column_next(column, &slow, &time_ns))
        FUZZ_REQUIRE(llabs(time_ns) < JK_TIME_LIMIT_NS);
    return true;
}

static bool try_quantities(const char *text)
{
    bool taken = false;
    for (jk_quantity quantity = 0; quantity <= JK_QUANTITY_TIME; quantity++) {
        double value = 0;
        if (jk_quantity_parse(text, quantity, &value, NULL) != JK_OK)
            continue;
        FUZZ_REQUIRE(isfinite(value) && *jk_show(value, quantity).text);
        taken = true;
    }
    return taken;
}

/* What we write of a response, we must be able to read. */
static bool try_response(const char *text)
{
    jk_response response;
    if (!fuzz_ok(jk_response_parse(text, &response, &fuzz_error)))
        return false;
    jk_response_text written = jk_response_format(response);
    if (jk_response_parse(written.text, &response, NULL) != JK_OK)
        fuzz_finding("the response '%s' is written as '%s'", text, written.text);
    return true;
}

static bool try_specs(const char *text)
{
    jk_spec spec;
    jk_link link = {0};
    jk_work_rules rules = {0};
    jk_run_options run = {.work = (const char *[]){text, NULL}};
    bool taken = fuzz_ok(jk_spec_parse(&spec, text, "pin delay width", &fuzz_error)) && spec.count;
    taken |= fuzz_ok(jk_link_parse(&link, text, &fuzz_error));
    taken |= fuzz_ok(jk_work_rules_parse(&rules, &run, &fuzz_error));
    jk_work_rules_free(&rules);
    return taken || jk_uid_parse(text);
}

static bool try_choice(const char *text)
{
    jk_session_options simulated = {sizeof simulated, .sensors = (const char *[]){"sim:tx2", NULL}};
    jk_settings *settings = NULL;
    const jk_setting_choice *choice = NULL;
    FUZZ_REQUIRE(jk_settings_open(&simulated, &settings, NULL) == JK_OK);
    bool taken =
        fuzz_ok(jk_settings_resolve(settings, JK_SETTING_CLOCK, text, &choice, &fuzz_error));
    jk_settings_close(settings);
    return taken;
}

static void try_cells(const char *text)
{
    jk_heading heading;
    jk_heading_parse(&heading, text);
    for (const char *separator = ", "; *separator; separator++) {
        jk_cells cells = {0};
        char *copy = strdup(text);
        jk_cells_split(&cells, copy, *separator);
        for (size_t i = 0; i < cells.texts.count; i++)
            FUZZ_REQUIRE(strlen(jk_cell(&cells, i)) <= strlen(text));
        free(cells.texts.items);
        free(copy);
    }
}

bool fuzz_words(const fuzz_input *input)
{
    jk_minute minute = {0};
    jk_moment_column column = {0};
    bool all_taken = true;
    const char *end = input->pieces->bytes + input->pieces->size;
    for (const char *at = input->pieces->bytes; at < end;) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        size_t length = (size_t)((line_end ? line_end : end) - at);
        /* A copy of its own, so that a read past its end is seen. */
        char *text = strndup(at, length);
        int takers = try_number(text) + try_moment(text, &minute, &column) + try_quantities(text) +
                     try_response(text) + try_specs(text) + try_choice(text);
        all_taken &= takers > 0;
        try_cells(text);
        free(text);
        at += length + (line_end != NULL);
    }
    return all_taken;
}
