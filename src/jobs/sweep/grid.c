/* From lists of values to points, and their order. */
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "jobs/sweep/sweep.h"

enum {
    MOST_POINTS = 100000,
    MOST_DIMENSIONS = 16
};

const jk_words jk_point_statuses = JK_WORDS("pending", "measured", "failed");

static bool split_values(const char *list, jk_texts *values)
{
    char *value = malloc(strlen(list) + 1);
    bool allocated = value != NULL;
    for (bool more = true; allocated && more; list += more) {
        size_t length = 0;
        for (; *list && *list != ','; list++) {
            list += list[0] == '\\' && (list[1] == ',' || list[1] == '\\');
            value[length++] = *list;
        }
        allocated = jk_texts_add(values, strndup(value, length));
        more = *list == ',';
    }
    free(value);
    return allocated;
}

static int by_alphabet(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static jk_status refuse_repeats(const jk_dimension *parameter, jk_error **error)
{
    char **sorted = malloc(parameter->count * sizeof *sorted);
    if (!sorted)
        return jk_fail_memory(error);
    memcpy(sorted, parameter->values.items, parameter->count * sizeof *sorted);
    jk_sort(sorted, parameter->count, sizeof *sorted, by_alphabet);
    const char *twice = NULL;
    for (size_t i = 1; !twice && i < parameter->count; i++)
        twice = strcmp(sorted[i - 1], sorted[i]) == 0 ? sorted[i] : NULL;
    free(sorted);
    return twice ? jk_fail(error, JK_ERROR_ARGUMENT, "-r repeats each point.",
                           "%s has the value '%s' twice", parameter->name, twice)
                 : JK_OK;
}

static jk_status add_parameter(jk_sweep *sweep, const char *text, jk_error **error)
{
    int length = 0;
    while (jk_is_letter(text[length]) || text[length] == '_' ||
           (length && (jk_is_digit(text[length]) || text[length] == '-')))
        length++;
    if (!length || length > 64 || text[length] != '=' || !text[length + 1])
        return jk_fail(error, JK_ERROR_ARGUMENT, "A name has letters, digits, _ and -.",
                       "'%s' is not a parameter's name and its values, as in -L n 1,2,4", text);
    const char *name = jk_sweep_text(sweep, "%.*s", length, text);
    for (size_t i = 0; i < sweep->dimensions.count; i++)
        if (sweep->dimensions.items[i].name == name)
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the parameter %s is given twice", name);
    if (!JK_PUSH(sweep->dimensions, (jk_dimension){.name = name}))
        return jk_fail_memory(error);
    jk_dimension *added = &sweep->dimensions.items[sweep->parameter_count++];
    if (!split_values(text + length + 1, &added->values))
        return jk_fail_memory(error);
    added->count = added->values.count;
    return refuse_repeats(added, error);
}

static const jk_setting *shared_setting(const jk_setting_choice *a, const jk_setting_choice *b)
{
    for (size_t i = 0; i < a->setting_count; i++)
        for (size_t k = 0; k < b->setting_count; k++)
            if (a->settings[i] == b->settings[k])
                return a->settings[i];
    return NULL;
}

static jk_status add_setting(jk_sweep *sweep, jk_setting_kind kind, const char *text,
                             jk_error **error)
{
    const jk_setting_choice *choice = NULL;
    if (!sweep->settings)
        JK_TRY(jk_settings_open(&sweep->session, &sweep->settings, error));
    JK_TRY(jk_settings_resolve(sweep->settings, kind, text, &choice, error));
    for (size_t i = sweep->parameter_count; i < sweep->dimensions.count; i++) {
        const jk_setting *twice = shared_setting(choice, sweep->dimensions.items[i].choice);
        if (twice)
            return jk_fail(error, JK_ERROR_ARGUMENT, "Give all its values in one list.",
                           "the %s of %s is given twice", twice->name, twice->device);
    }
    const char *name = jk_text_starts(choice->target, choice->name)
                           ? choice->target
                           : jk_sweep_text(sweep, "%s %s", choice->target, choice->name);
    jk_dimension added = {.name = name, .choice = choice, .count = choice->value_count};
    return JK_PUSH(sweep->dimensions, added) ? JK_OK : jk_fail_memory(error);
}

static jk_status add_dimensions(jk_sweep *sweep, jk_error **error)
{
    const jk_sweep_options *options = &sweep->options;
    const char *const *settings[] = {[JK_SETTING_CLOCK] = options->clocks,
                                     [JK_SETTING_CAP] = options->caps,
                                     [JK_SETTING_FAN] = options->fans};
    for (const char *const *text = options->parameters; text && *text; text++)
        JK_TRY(add_parameter(sweep, *text, error));
    for (size_t kind = 0; kind < JK_LENGTH(settings); kind++)
        for (const char *const *text = settings[kind]; text && *text; text++)
            JK_TRY(add_setting(sweep, (jk_setting_kind)kind, *text, error));
    if (sweep->dimensions.count > MOST_DIMENSIONS)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a sweep varies %d things at most",
                       MOST_DIMENSIONS);
    return JK_OK;
}

jk_phrase jk_say_value(const jk_sweep *sweep, const jk_dimension *dimension, size_t point)
{
    static const struct {
        double scale;
        const char *unit;
    } units[] = {{1e-6, " MHz"}, {1, " W"}, {100, "%"}};
    jk_phrase said;
    size_t index = jk_value_index(dimension, point);
    const jk_setting_choice *choice = dimension->choice;
    if (choice)
        jk_format(said.text, sizeof said.text, "%.7g%s",
                  choice->values[index] * units[choice->kind].scale, units[choice->kind].unit);
    else
        jk_text_printable(said.text, sizeof said.text,
                          sweep->points[point].shown.idle ? "idle"
                                                          : dimension->values.items[index]);
    return said;
}

static const char *label_of(jk_sweep *sweep, size_t point)
{
    bool idle = sweep->points[point].shown.idle;
    char label[1024];
    char part[640];
    jk_format(label, sizeof label, "%s", idle ? "idle" : "");
    for (size_t i = idle ? sweep->parameter_count : 0; i < sweep->dimensions.count; i++) {
        const jk_dimension *dimension = &sweep->dimensions.items[i];
        jk_text_append(label, sizeof label, ", ",
                       jk_format(part, sizeof part, "%s=%s", dimension->name,
                                 jk_say_value(sweep, dimension, point).text));
    }
    return jk_names_keep(&sweep->notes->names, *label ? label : "the command");
}

jk_status jk_sweep_lay_out(jk_sweep *sweep, jk_error **error)
{
    JK_TRY(add_dimensions(sweep, error));
    /* Settings vary fastest, so the idle points after the grid go through them once more. */
    size_t count = 1;
    size_t setting_count = 1;
    for (size_t i = sweep->dimensions.count; i-- > 0;) {
        sweep->dimensions.items[i].stride = count;
        count *= sweep->dimensions.items[i].count;
        setting_count = i >= sweep->parameter_count ? count : setting_count;
        if (count > MOST_POINTS)
            return jk_fail(error, JK_ERROR_ARGUMENT, "Give fewer values.",
                           "that makes more than %d points", MOST_POINTS);
    }
    size_t all = count + (sweep->options.idle_s > 0 ? setting_count : 0);
    sweep->points = calloc(all, sizeof *sweep->points);
    sweep->order = calloc(all, sizeof *sweep->order);
    if (!sweep->points || !sweep->order)
        return jk_fail_memory(error);
    sweep->point_count = all;
    for (size_t i = 0; i < all; i++) {
        sweep->points[i].shown = (jk_sweep_point){sizeof(jk_sweep_point), .idle = i >= count};
        sweep->points[i].shown.label = label_of(sweep, i);
    }
    return JK_OK;
}

void jk_sweep_shuffle(jk_sweep *sweep)
{
    uint64_t seed = sweep->seed;
    for (size_t i = 0; i < sweep->point_count; i++) {
        size_t place = sweep->options.in_order ? i : (size_t)(jk_random(&seed) * (double)(i + 1));
        sweep->order[i] = sweep->order[place];
        sweep->order[place] = i;
    }
    for (size_t i = 0; i < sweep->point_count; i++)
        sweep->points[sweep->order[i]].turn = i;
}

size_t jk_sweep_count(const jk_sweep *sweep, jk_point_status status)
{
    size_t count = 0;
    for (size_t i = 0; i < sweep->point_count; i++)
        count += sweep->points[i].shown.status == status;
    return count;
}
