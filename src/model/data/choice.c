/* The columns and rows that the user's lists pick. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "model/data/groups.h"

typedef size_t name_finder(const jk_samples *samples, const char *name);

/* JK_NO_INDEX if it is not there. */
static size_t indexes_find(const jk_indexes *indexes, size_t wanted)
{
    for (size_t i = 0; i < indexes->count; i++)
        if (indexes->items[i] == wanted)
            return i;
    return JK_NO_INDEX;
}

/* Moves past one name of a list, and gives it trimmed. NULL at the end. */
static const char *next_name(const char **list, char name[static JK_HEADING_SIZE])
{
    *list += strspn(*list, ", ");
    size_t length = strcspn(*list, ",");
    jk_format(name, JK_HEADING_SIZE, "%.*s", (int)length, *list);
    *list += length;
    return length ? jk_text_trim(name) : NULL;
}

static bool add_once(jk_indexes *found, size_t index)
{
    return indexes_find(found, index) != JK_NO_INDEX || JK_PUSH(*found, index);
}

static jk_status lack_workload(const jk_samples *samples, const char *name, jk_error **error)
{
    JK_TRY(jk_samples_need(samples, JK_USE_WORKLOAD, error));
    char known[2048] = "";
    for (size_t i = 0; i < samples->workloads.count; i++)
        jk_text_append(known, sizeof known, ", ", samples->workloads.items[i]);
    return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: there is no workload '%s'; it has %s",
                   samples->table.name, name, known);
}

/* An item is one name if it can be, since names have commas too. */
static jk_status find_all(const jk_samples *samples, const char *const *items, name_finder *find,
                          jk_indexes *found, jk_error **error)
{
    for (; items && *items; items++) {
        char room[JK_HEADING_SIZE];
        const char *rest = *items;
        bool whole = find(samples, rest) != JK_NO_INDEX;
        const char *name = whole ? rest : next_name(&rest, room);
        for (name = name ? name : *items; name; name = whole ? NULL : next_name(&rest, room)) {
            size_t index = find(samples, name);
            if (index == JK_NO_INDEX)
                return find == jk_samples_column ? jk_samples_lack(samples, name, error)
                                                 : lack_workload(samples, name, error);
            if (!add_once(found, index))
                return jk_fail_memory(error);
        }
    }
    return JK_OK;
}

jk_status jk_samples_columns(const jk_samples *samples, const char *const *names, jk_indexes *found,
                             jk_error **error)
{
    return find_all(samples, names, jk_samples_column, found, error);
}

jk_status jk_samples_counters(const jk_samples *samples, const char *const *names,
                              jk_indexes *found, jk_error **error)
{
    JK_TRY(jk_samples_columns(samples, names, found, error));
    for (size_t i = 0; i < found->count; i++) {
        const struct jk_samples_column *about = &samples->about[found->items[i]];
        /* Another part's clock, voltage or temperature may tell of its activity. */
        bool spare = about->use > JK_USE_POWER && about->use < JK_USE_DURATION &&
                     samples->columns[about->use] != found->items[i];
        if (about->use != JK_USE_COUNTER && !spare)
            return jk_fail(error, JK_ERROR_INPUT,
                           about->use == JK_USE_TEMPERATURE ? "--temperature adds its term." : NULL,
                           "%s: '%s' cannot be a counter: it gives %s%s", samples->table.name,
                           about->name, about->use < JK_USES ? "the " : "",
                           about->use < JK_USES ? jk_word(&jk_uses, about->use)
                                                : "a run's number, an energy or a limit");
    }
    return JK_OK;
}

jk_status jk_samples_all_counters(const jk_samples *samples, const jk_model_table_options *options,
                                  jk_indexes *found, jk_error **error)
{
    jk_indexes excluded = {0};
    jk_status status = jk_samples_columns(samples, options->exclude, &excluded, error);
    for (size_t i = 0; status == JK_OK && i < samples->table.columns; i++) {
        const struct jk_samples_column *about = &samples->about[i];
        if (about->use == JK_USE_COUNTER && about->numbers >= about->words &&
            indexes_find(&excluded, i) == JK_NO_INDEX && !add_once(found, i))
            status = jk_fail_memory(error);
    }
    free(excluded.items);
    return status;
}

size_t jk_samples_workload(const jk_samples *samples, const char *name)
{
    size_t alike = JK_NO_INDEX, count = 0;
    for (size_t i = 0; *name && i < samples->workloads.count; i++) {
        if (strcmp(samples->workloads.items[i], name) == 0)
            return i;
        if (jk_text_is(samples->workloads.items[i], name)) {
            alike = i;
            count++;
        }
    }
    return count == 1 ? alike : JK_NO_INDEX;
}

jk_status jk_samples_frequency(const jk_samples *samples, const jk_indexes *rows, double *mhz,
                               jk_error **error)
{
    JK_TRY(jk_samples_need(samples, JK_USE_FREQUENCY, error));
    jk_pool pool = {0};
    jk_groups clocks;
    char known[1024] = "", text[32];
    double nearest = INFINITY;
    bool grouped = jk_group_rows(&clocks, samples, rows, JK_BY_FREQUENCY, &pool);
    for (size_t i = 0; grouped && i < clocks.count; i++) {
        double own = jk_group_row(&clocks, samples, i)->state.mhz;
        nearest = fabs(own - *mhz) < fabs(nearest - *mhz) ? own : nearest;
        jk_text_append(known, sizeof known, ", ", jk_format(text, sizeof text, "%g", own));
    }
    jk_pool_free(&pool);
    if (!grouped)
        return jk_fail_memory(error);
    if (fabs(nearest - *mhz) > 0.02 * *mhz)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: no row to use is at %g MHz; there are %s",
                       samples->table.name, *mhz, known);
    *mhz = nearest;
    return JK_OK;
}

static jk_status keep_frequencies(const jk_samples *samples, const char *const *items,
                                  jk_indexes *rows, jk_error **error)
{
    bool *kept = calloc(rows->count + 1, sizeof *kept);
    jk_status status = kept ? JK_OK : jk_fail_memory(error);
    for (; status == JK_OK && *items; items++) {
        char room[JK_HEADING_SIZE];
        const char *rest = *items, *name = NULL;
        while (status == JK_OK && (name = next_name(&rest, room))) {
            double mhz = 0;
            status = jk_quantity_parse(name, JK_QUANTITY_FREQUENCY, &mhz, error);
            mhz /= 1e6;
            if (status == JK_OK)
                status = jk_samples_frequency(samples, rows, &mhz, error);
            for (size_t i = 0; i < rows->count; i++)
                kept[i] |= samples->rows.items[rows->items[i]].state.mhz == mhz;
        }
    }
    size_t count = 0;
    for (size_t i = 0; kept && i < rows->count; i++)
        if (kept[i])
            rows->items[count++] = rows->items[i];
    rows->count = count;
    free(kept);
    return status;
}

jk_status jk_samples_rows(const jk_samples *samples, const jk_model_table_options *options,
                          jk_indexes *found, jk_error **error)
{
    jk_indexes workloads = {0};
    jk_status status =
        find_all(samples, options->workloads, jk_samples_workload, &workloads, error);
    for (size_t i = 0; status == JK_OK && i < samples->rows.count; i++) {
        bool wanted = !workloads.count ||
                      indexes_find(&workloads, samples->rows.items[i].workload) != JK_NO_INDEX;
        if (wanted && !JK_PUSH(*found, i))
            status = jk_fail_memory(error);
    }
    free(workloads.items);
    if (status == JK_OK && options->frequencies && *options->frequencies)
        status = keep_frequencies(samples, options->frequencies, found, error);
    return status;
}

jk_status jk_table_options_copy(jk_model_table_options *ours, jk_read_options *read,
                                const jk_model_table_options *given, jk_error **error)
{
    JK_TRY(jk_sized_copy(ours, sizeof *ours, given, error));
    JK_TRY(jk_sized_copy(read, sizeof *read, ours->read, error));
    ours->read = read;
    if ((unsigned)ours->counts > JK_COUNTS_PER_ROW)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "counts are per second, cycle or row");
    return JK_OK;
}
