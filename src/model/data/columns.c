/* Which column has which use: the user's word first, then a model's, then the headings. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "model/data/samples.h"

typedef struct named_column {
    int use; /* -1 for a role that does not exist */
    char name[JK_HEADING_SIZE];
    const char *unit;
} named_column;

/* ROLE=NAME or ROLE=NAME:UNIT. */
static named_column parse_named(const char *text)
{
    named_column named = {0};
    const char *name = strchrnul(text, '=');
    named.use = jk_word_value(
        &jk_uses, jk_format(named.name, sizeof named.name, "%.*s", (int)(name - text), text));
    name += *name == '=';
    const char *colon = strrchr(name, ':');
    named.unit = colon && jk_unit_find(colon + 1) ? colon + 1 : NULL;
    jk_format(named.name, sizeof named.name, "%.*s",
              (int)(named.unit ? (size_t)(colon - name) : strlen(name)), name);
    return named;
}

static const char *const *overrides(const jk_samples_request *request)
{
    static const char *const none[] = {NULL};
    return request->read && request->read->columns ? request->read->columns : none;
}

unsigned jk_samples_recognise(const jk_heading *heading, const void *request)
{
    for (const char *const *text = overrides(request); *text; text++) {
        named_column named = parse_named(*text);
        if (named.use >= 0 && !jk_is_digit(*named.name) && jk_heading_is(heading, named.name))
            return 1U << named.use;
    }
    jk_use use = jk_heading_use(heading);
    return use < JK_USES ? 1U << use : 0;
}

size_t jk_samples_column(const jk_samples *samples, const char *name)
{
    for (size_t i = 0; i < samples->table.columns; i++)
        if (*name && strcmp(samples->about[i].name, name) == 0)
            return i;
    return jk_table_find(&samples->table, name);
}

jk_status jk_samples_lack(const jk_samples *samples, const char *name, jk_error **error)
{
    char known[2048];
    return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: there is no column '%s'; its columns are %s",
                   samples->table.name, name,
                   jk_table_list_columns(&samples->table, known, sizeof known));
}

jk_status jk_samples_need(const jk_samples *samples, jk_use use, jk_error **error)
{
    if (use == JK_USE_POWER ? jk_samples_have_power(samples) : jk_samples_have(samples, use))
        return JK_OK;
    char known[2048], remedy[64];
    const char *role = jk_word(&jk_uses, use);
    jk_format(remedy, sizeof remedy, "Name it with --column %s=NAME.", role);
    return jk_fail(error, JK_ERROR_INPUT, remedy, "%s: no column gives the %s; its columns are %s",
                   samples->table.name, role,
                   jk_table_list_columns(&samples->table, known, sizeof known));
}

static void take(jk_samples *samples, jk_use use, size_t column, const char *unit)
{
    samples->columns[use] = column;
    samples->about[column].use = use;
    samples->taken[use] =
        (jk_taken){samples->about[column].name, jk_names_keep(&samples->notes->names, unit)};
    jk_heading *heading = &samples->table.headings[column];
    if (unit || (heading->unit && heading->unit->quantity != jk_use_quantity(use)))
        heading->unit = unit ? jk_unit_find(unit) : NULL;
}

static bool is_taken(const jk_samples *samples, size_t column)
{
    jk_use use = samples->about[column].use;
    return use < JK_USES && samples->columns[use] == column;
}

static jk_status take_named(jk_samples *samples, const char *text, bool *settled, jk_error **error)
{
    named_column named = parse_named(text);
    if (named.use < 0 ||
        (named.unit && jk_unit_find(named.unit)->quantity != jk_use_quantity((jk_use)named.use)))
        return jk_fail(error, JK_ERROR_ARGUMENT,
                       "The roles are power, current, voltage, frequency, memory-frequency, "
                       "temperature, workload, duration and time.",
                       "'%s' is not ROLE=NAME, or ROLE=NAME:UNIT with a unit that suits it", text);
    size_t column = jk_samples_column(samples, named.name);
    if (settled[named.use] || (column != JK_NO_INDEX && is_taken(samples, column)))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "'%s' names a role or a column twice", text);
    settled[named.use] = true;
    if (column != JK_NO_INDEX)
        take(samples, (jk_use)named.use, column, named.unit);
    else if (!jk_text_is(named.name, "none"))
        return jk_samples_lack(samples, named.name, error);
    return JK_OK;
}

static void take_expected(jk_samples *samples, jk_use use, jk_taken expected)
{
    size_t column = expected.name ? jk_samples_column(samples, expected.name) : JK_NO_INDEX;
    if (column != JK_NO_INDEX && !is_taken(samples, column))
        take(samples, use, column, samples->table.headings[column].unit ? NULL : expected.unit);
}

/* Of several rails' columns, that of the power's own rail. */
static int merit(const jk_samples *samples, jk_use use, size_t column)
{
    const jk_heading *heading = &samples->table.headings[column];
    if (use == JK_USE_WORKLOAD)
        return jk_heading_names_workload(heading);
    if (use == JK_USE_POWER)
        return jk_heading_says_only(heading, "power total draw w watts");
    if (!jk_samples_have(samples, JK_USE_POWER))
        return 0;
    const jk_heading *power = &samples->table.headings[samples->columns[JK_USE_POWER]];
    size_t alike = 0;
    while (heading->name[alike] && (heading->name[alike] | 0x20) == (power->name[alike] | 0x20))
        alike++;
    return (int)alike + jk_heading_mentions(heading, power->words);
}

static jk_status take_likeliest(jk_samples *samples, jk_use use, bool any_power, jk_error **error)
{
    size_t best = JK_NO_INDEX, equals = 0;
    int most = -1;
    char all[1024] = "", remedy[64];
    for (size_t i = 0; i < samples->table.columns; i++) {
        if (samples->about[i].use != use)
            continue;
        jk_text_append(all, sizeof all, ", ", samples->about[i].name);
        int own = merit(samples, use, i);
        equals = own > most ? 1 : equals + (own == most);
        best = own > most ? i : best;
        most = own > most ? own : most;
    }
    jk_format(remedy, sizeof remedy, "Choose with --column %s=NAME.", jk_word(&jk_uses, use));
    if (equals > 1 && use == JK_USE_POWER)
        return any_power ? JK_OK
                         : jk_fail(error, JK_ERROR_INPUT, remedy,
                                   "%s: several columns give power: %s", samples->table.name, all);
    if (equals > 1 && use != JK_USE_TIME && use != JK_USE_CURRENT)
        jk_trace_warn(samples->notes, "%s: of %s, '%s' was taken as the %s. %s",
                      samples->table.name, all, samples->about[best].name, jk_word(&jk_uses, use),
                      remedy);
    if (equals > 0)
        take(samples, use, best, NULL);
    return JK_OK;
}

/* A model finds its counters by name, so the second "misses" becomes "misses #2". */
static const char *own_name(jk_samples *samples, size_t column)
{
    const jk_heading *headings = samples->table.headings;
    size_t count = 1;
    for (size_t i = 0; *headings[column].name && i < column; i++)
        count += strcmp(headings[i].name, headings[column].name) == 0;
    return count > 1
               ? jk_names_format(&samples->notes->names, "%s #%zu", headings[column].name, count)
               : jk_names_keep(&samples->notes->names, headings[column].name);
}

static void read_headings(jk_samples *samples, const jk_samples_request *request)
{
    const jk_table *table = &samples->table;
    const char *bare = "";
    for (size_t i = 0; request->bare && request->bare[i]; i++)
        bare = i + 1 == table->columns ? request->bare[i] : bare;
    for (size_t i = 0; i < table->columns; i++) {
        struct jk_samples_column *about = &samples->about[i];
        if (table->layout.has_header) {
            about->name = own_name(samples, i);
            about->use = jk_heading_use(&table->headings[i]);
        } else {
            char role[32];
            size_t length = strcspn(bare, " ");
            int use =
                jk_word_value(&jk_uses, jk_format(role, sizeof role, "%.*s", (int)length, bare));
            bare += length + (bare[length] == ' ');
            about->name = jk_names_format(&samples->notes->names, "%zu", i + 1);
            about->use = use < 0 ? JK_USE_COUNTER : (jk_use)use;
        }
        if (about->use == JK_USE_ORIGIN)
            samples->origin_column = i;
    }
}

jk_status jk_samples_find_columns(jk_samples *samples, const jk_samples_request *request,
                                  jk_error **error)
{
    samples->about = calloc(samples->table.columns + 1, sizeof *samples->about);
    if (!samples->about)
        return jk_fail_memory(error);
    read_headings(samples, request);
    bool settled[JK_USES] = {false};
    for (const char *const *text = overrides(request); *text; text++)
        JK_TRY(take_named(samples, *text, settled, error));
    for (jk_use use = 0; request->expected && use < JK_USES; use++)
        if (!settled[use])
            take_expected(samples, use, request->expected[use]);
    /* Whoever names a current means volts x amps, unless they name the power too. */
    settled[JK_USE_POWER] |= settled[JK_USE_CURRENT] && jk_samples_have(samples, JK_USE_CURRENT);
    for (jk_use use = 0; use < JK_USES; use++)
        if (!settled[use] && !jk_samples_have(samples, use))
            JK_TRY(take_likeliest(samples, use, request->any_power, error));
    return JK_OK;
}
