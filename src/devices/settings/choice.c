#include "devices/settings/choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

typedef struct draft {
    jk_setting_choice choice;
    JK_ARRAY(const jk_setting *) settings;
    jk_values values;
} draft;

static void free_draft(void *state)
{
    free(((draft *)state)->settings.items);
    free(((draft *)state)->values.items);
}

double jk_setting_match(const jk_setting *setting, double wanted)
{
    /* People write 76MHz or 77MHz for 76.8 MHz. */
    double slack = setting->kind == JK_SETTING_CLOCK ? 0.999e6 : 1e-9;
    double nearest = setting->values[0];
    if (setting->continuous && wanted >= nearest &&
        wanted <= setting->values[setting->value_count - 1])
        return wanted;
    for (size_t i = 1; i < setting->value_count; i++)
        if (fabs(setting->values[i] - wanted) < fabs(nearest - wanted))
            nearest = setting->values[i];
    return fabs(nearest - wanted) <= slack ? nearest : NAN;
}

static jk_status not_offered(const jk_setting *setting, double wanted, jk_error **error)
{
    char offered[1900] = "";
    if (setting->continuous)
        jk_format(offered, sizeof offered, "anything from %s to %s",
                  jk_setting_show(setting->kind, setting->values[0]).text,
                  jk_setting_show(setting->kind, setting->values[setting->value_count - 1]).text);
    for (size_t i = 0; !setting->continuous && i < setting->value_count; i++)
        jk_text_append(offered, sizeof offered, ", ",
                       jk_setting_show(setting->kind, setting->values[i]).text);
    return jk_fail(error, JK_ERROR_INPUT, NULL, "%s (%s) has no %s of %s; it offers %s",
                   setting->device, setting->alias, setting->name,
                   jk_setting_show(setting->kind, wanted).text, offered);
}

static jk_status no_such_target(const jk_knobs *knobs, jk_setting_kind kind, const char *target,
                                jk_error **error)
{
    static const char *const names[] = {"clock", "cap", "fan"};
    char known[1536] = "";
    char one[256];
    for (const jk_knob *knob = knobs->all.items; knob && knob < knobs->all.items + knobs->all.count;
         knob++)
        if (knob->setting.kind == kind)
            jk_text_append(
                known, sizeof known, ", ",
                jk_format(one, sizeof one, "%s (%s)", knob->setting.alias, knob->setting.device));
    if (!*known)
        return jk_fail(error, JK_ERROR_INPUT, "--sensor sim:tx2 gives a simulated board to try.",
                       "%s: no %s can be set on this machine", target, names[kind]);
    return jk_fail(error, JK_ERROR_INPUT, NULL, "'%s' names no %s that can be set; there are %s",
                   target, names[kind], known);
}

static jk_status find_settings(const jk_knobs *knobs, draft *made, jk_error **error)
{
    const char *target = made->choice.target;
    for (size_t i = 0; *target && i < knobs->all.count; i++) {
        const jk_setting *setting = &knobs->all.items[i].setting;
        bool named = jk_text_is(target, setting->group) || jk_text_is(target, setting->alias) ||
                     jk_text_is(target, setting->device);
        if (setting->kind == made->choice.kind && named && !JK_PUSH(made->settings, setting))
            return jk_fail_memory(error);
    }
    return made->settings.count ? JK_OK : no_such_target(knobs, made->choice.kind, target, error);
}

/* The first of the settings that lacks the value, or NULL. */
static const jk_setting *lacking(const draft *made, double value)
{
    for (size_t i = 0; i < made->settings.count; i++)
        if (isnan(jk_setting_match(made->settings.items[i], value)))
            return made->settings.items[i];
    return NULL;
}

static jk_status add_value(draft *made, double wanted, jk_error **error)
{
    const jk_setting *without = lacking(made, wanted);
    if (without)
        return not_offered(without, wanted, error);
    double value = jk_setting_match(made->settings.items[0], wanted);
    for (size_t i = 0; i < made->values.count; i++)
        if (made->values.items[i] == value)
            return JK_OK;
    return JK_PUSH(made->values, value) ? JK_OK : jk_fail_memory(error);
}

/* "all", "min" and "max" go by what every one of the settings offers. */
static jk_status add_word(draft *made, const char *word, jk_error **error)
{
    const jk_setting *first = made->settings.items[0];
    bool any = false;
    for (size_t i = 0; i < first->value_count; i++) {
        double value = first->values[jk_text_is(word, "max") ? first->value_count - 1 - i : i];
        if (lacking(made, value) || (any && !jk_text_is(word, "all")))
            continue;
        any = true;
        JK_TRY(add_value(made, value, error));
    }
    if (any)
        return JK_OK;
    char remedy[256];
    jk_format(remedy, sizeof remedy, "Name them one by one, as in %s=%s.", first->alias, word);
    return jk_fail(error, JK_ERROR_INPUT, remedy, "the devices of '%s' have no %s in common",
                   made->choice.target, first->name);
}

static jk_status add_values(draft *made, const char *list, jk_error **error)
{
    for (bool more = true; more;) {
        char entry[128];
        int length = (int)strcspn(list, ",");
        const char *text = jk_text_trim(jk_format(entry, sizeof entry, "%.*s", length, list));
        double value = 0;
        if (jk_text_is_one_of(text, "all min max")) {
            JK_TRY(add_word(made, text, error));
        } else {
            JK_TRY(jk_quantity_parse(text, made->choice.quantity, &value, error));
            JK_TRY(add_value(made, value, error));
        }
        more = list[length] == ',';
        list += length + more;
    }
    return JK_OK;
}

jk_status jk_choose(jk_knobs *knobs, jk_setting_kind kind, const char *text,
                    const jk_setting_choice **choice, jk_error **error)
{
    const char *equals = strchr(text, '=');
    char target[256] = "fan";
    if ((unsigned)kind > JK_SETTING_FAN)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "there is no such kind of setting");
    if (!equals && kind != JK_SETTING_FAN)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "'%s' names no device, as gpu=%s does", text,
                       kind == JK_SETTING_CAP ? "200W" : "612MHz");
    if (equals)
        jk_format(target, sizeof target, "%.*s", (int)(equals - text), text);
    draft *made = jk_sensors_allocate(&knobs->owner, sizeof *made, free_draft);
    if (!made)
        return jk_fail_memory(error);
    made->choice = (jk_setting_choice){.size = sizeof made->choice,
                                       .target = jk_knobs_text(knobs, "%s", jk_text_trim(target)),
                                       .kind = kind};
    JK_TRY(find_settings(knobs, made, error));
    made->choice.name = made->settings.items[0]->name;
    made->choice.quantity = made->settings.items[0]->quantity;
    JK_TRY(add_values(made, equals ? equals + 1 : text, error));
    made->choice.values = made->values.items;
    made->choice.value_count = made->values.count;
    made->choice.settings = made->settings.items;
    made->choice.setting_count = made->settings.count;
    *choice = &made->choice;
    return JK_OK;
}
