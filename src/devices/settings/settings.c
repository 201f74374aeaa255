/* An experiment's settings: holding devices, changing them and putting them back. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "devices/settings/choice.h"
#include "devices/settings/mend.h"
#include "devices/settings/watcher.h"

struct jk_settings {
    jk_knobs knobs; /* whose trace has the warnings */
    jk_journal journal;
    JK_ARRAY(jk_knob *) changed; /* in the order in which they were */
    pid_t owner;                 /* a forked child must not end the parent's experiment */
};

static const char held_remedy[] = "Wait for it to end: two experiments would spoil each other.";

jk_status jk_settings_open(const jk_session_options *session, jk_settings **settings,
                           jk_error **error)
{
    jk_session_options options;
    if (!settings)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_settings_open was given NULL");
    *settings = NULL;
    JK_TRY(jk_sized_copy(&options, sizeof options, session, error));
    jk_settings *made = calloc(1, sizeof *made);
    if (!made)
        return jk_fail_memory(error);
    made->journal.descriptor = -1;
    made->owner = getpid();
    jk_status status = jk_knobs_find(&made->knobs, options.sensors, error);
    if (status == JK_OK)
        *settings = made;
    else
        jk_settings_close(made);
    return status;
}

const jk_setting *jk_settings_get(const jk_settings *settings, size_t index)
{
    return settings && index < settings->knobs.all.count ? &settings->knobs.all.items[index].setting
                                                         : NULL;
}

/* NULL if the setting is not one of these. */
static jk_knob *knob_of(const jk_settings *settings, const jk_setting *setting)
{
    for (size_t i = 0; settings && i < settings->knobs.all.count; i++)
        if (&settings->knobs.all.items[i].setting == setting)
            return &settings->knobs.all.items[i];
    return NULL;
}

jk_status jk_settings_resolve(jk_settings *settings, jk_setting_kind kind, const char *text,
                              const jk_setting_choice **choice, jk_error **error)
{
    if (!settings || !text || !choice)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_settings_resolve was given NULL");
    *choice = NULL;
    return jk_choose(&settings->knobs, kind, text, choice, error);
}

static bool has_claimed(const jk_settings *settings, const char *hardware)
{
    for (size_t i = 0; i < settings->knobs.all.count; i++)
        if (settings->knobs.all.items[i].claimed &&
            strcmp(settings->knobs.all.items[i].hardware, hardware) == 0)
            return true;
    return false;
}

static void warn_of_leftover(const char *device, const char *name, const char *outcome, void *trace)
{
    if (strcmp(outcome, "restored") == 0)
        jk_trace_warn(trace, "an earlier experiment left the %s of %s changed; it was put back",
                      name, device);
}

static jk_status check_claims(const jk_mending *mending, const jk_error *trouble,
                              const char *hardware, jk_error **error)
{
    for (size_t i = 0; i < mending->claims.count; i++) {
        const jk_claim *claim = &mending->claims.items[i];
        if (claim->hardware && strcmp(claim->hardware, hardware) != 0)
            continue;
        if (claim->running)
            return jk_fail(error, JK_ERROR_SYSTEM, held_remedy,
                           "%s is held by another experiment, process %ld", hardware, claim->pid);
        return jk_fail(error, JK_ERROR_SYSTEM, "See `joulekit restore`.",
                       "what an earlier experiment changed must be put back first: %s",
                       jk_error_message(trouble));
    }
    return JK_OK;
}

/* Journals keep out one's own experiments. A lock on the device keeps out other users' too. */
static jk_status lock_hardware(jk_knob *knob, jk_error **error)
{
    knob->lock = knob->lock_path ? open(knob->lock_path, O_RDONLY | O_CLOEXEC) : -1;
    if (knob->lock < 0 || flock(knob->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return JK_OK;
    close(knob->lock);
    knob->lock = -1;
    return jk_fail(error, JK_ERROR_SYSTEM, held_remedy, "%s is held by another user's experiment",
                   knob->hardware);
}

static jk_status begin_journal(jk_journal *journal, const jk_journals *journals, jk_error **error)
{
    jk_status status = jk_journal_create(journal, journals, error);
    if (status == JK_OK)
        status = jk_journal_begin(journal, error);
    if (status == JK_OK)
        status = jk_watcher_start(journal, error);
    if (status != JK_OK)
        jk_journal_close(journal, true);
    return status;
}

static jk_status claim_hardware(jk_settings *settings, jk_knob *knob, jk_error **error)
{
    jk_journals journals;
    jk_error *trouble = NULL;
    jk_trace *warnings = settings->knobs.owner.trace;
    jk_mending mending = {.options = {.on_setting = warn_of_leftover, .context = warnings}};
    jk_status status = jk_journals_open(&journals, true, error);
    if (status == JK_OK && jk_mend(&mending, &journals, &trouble) != JK_OK)
        jk_trace_warn(warnings, "%s", jk_error_message(trouble));
    if (status == JK_OK)
        status = check_claims(&mending, trouble, knob->hardware, error);
    if (status == JK_OK && settings->journal.descriptor < 0)
        status = begin_journal(&settings->journal, &journals, error);
    if (status == JK_OK && knob->lock < 0)
        status = lock_hardware(knob, error);
    if (status == JK_OK)
        status = jk_journal_hold(&settings->journal, knob->hardware, error);
    knob->claimed = status == JK_OK;
    jk_error_free(trouble);
    jk_mending_free(&mending);
    jk_journals_close(&journals);
    return status;
}

jk_status jk_settings_hold(jk_settings *settings, const jk_setting_choice *choice, jk_error **error)
{
    if (!settings || !choice)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the settings or the choice are NULL");
    for (size_t i = 0; i < choice->setting_count; i++) {
        jk_knob *knob = knob_of(settings, choice->settings[i]);
        if (!knob)
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the choice is another jk_settings'");
        if (knob->held)
            continue;
        if (knob->ops->check)
            JK_TRY(knob->ops->check(knob, error));
        /* A simulated board ends with the process, and is nobody else's. */
        if (!knob->setting.simulated && !has_claimed(settings, knob->hardware))
            JK_TRY(claim_hardware(settings, knob, error));
        if (knob->ops->hold)
            JK_TRY(knob->ops->hold(knob, error));
        knob->held = true;
    }
    return JK_OK;
}

static bool is_changed(const jk_settings *settings, const jk_knob *knob)
{
    for (size_t i = 0; i < settings->changed.count; i++)
        if (settings->changed.items[i] == knob)
            return true;
    return false;
}

/* Only a first change is noted: later ones do not alter what must be put back. */
static jk_status note_changes(jk_settings *settings, const jk_setting_choice *choice,
                              jk_error **error)
{
    bool noted = false;
    for (size_t i = 0; i < choice->setting_count; i++) {
        jk_knob *knob = knob_of(settings, choice->settings[i]);
        if (is_changed(settings, knob))
            continue;
        knob->found = (jk_knob_state){0};
        JK_TRY(knob->ops->save(knob, &knob->found, error));
        if (!knob->setting.simulated)
            JK_TRY(jk_journal_change(&settings->journal, knob, error));
        noted |= !knob->setting.simulated;
    }
    if (!JK_RESERVE(settings->changed, settings->changed.count + choice->setting_count))
        return jk_fail_memory(error);
    return noted ? jk_journal_sync(&settings->journal, error) : JK_OK;
}

static jk_status settle(const jk_settings *settings, const jk_knob *knob, jk_error **error)
{
    return knob->setting.simulated ? JK_OK
                                   : jk_journal_settle(&settings->journal, knob->setting.device,
                                                       knob->setting.name, error);
}

/* A clock may be lower for good reasons: the device idles, or is too hot. */
static void compare_clock(jk_settings *settings, jk_knob *knob, double value)
{
    double actual = knob->ops->read(knob);
    if (knob->setting.kind != JK_SETTING_CLOCK || knob->setting.simulated || knob->warned ||
        !(fabs(actual - value) > 0.02 * value))
        return;
    knob->warned = true;
    jk_trace_warn(settings->knobs.owner.trace, "%s was set to %s, but said that it ran at %s",
                  knob->setting.device, jk_setting_show(JK_SETTING_CLOCK, value).text,
                  jk_setting_show(JK_SETTING_CLOCK, actual).text);
}

static jk_status turn(jk_settings *settings, jk_knob *knob, double wanted, jk_error **error)
{
    double value = jk_setting_match(&knob->setting, wanted);
    jk_status status = knob->ops->set(knob, value, error);
    if (!is_changed(settings, knob) && (status == JK_OK || !knob->ops->all_or_nothing))
        settings->changed.items[settings->changed.count++] = knob;
    if (status == JK_OK)
        compare_clock(settings, knob, value);
    return status;
}

jk_status jk_settings_apply(jk_settings *settings, const jk_setting_choice *choice, size_t index,
                            jk_error **error)
{
    JK_TRY(jk_settings_hold(settings, choice, error));
    if (index >= choice->value_count)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the choice has no value number %zu", index);
    jk_status status = note_changes(settings, choice, error);
    for (size_t i = 0; i < choice->setting_count; i++) {
        jk_knob *knob = knob_of(settings, choice->settings[i]);
        if (status == JK_OK)
            status = turn(settings, knob, choice->values[index], error);
        if (!is_changed(settings, knob) && settle(settings, knob, error) != JK_OK)
            break;
    }
    return status;
}

jk_status jk_settings_set(jk_settings *settings, jk_setting_kind kind, const char *text,
                          jk_error **error)
{
    const jk_setting_choice *choice = NULL;
    JK_TRY(jk_settings_resolve(settings, kind, text, &choice, error));
    if (choice->value_count != 1)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "'%s' is more than one value", text);
    return jk_settings_apply(settings, choice, 0, error);
}

double jk_settings_read(const jk_settings *settings, const jk_setting *setting)
{
    const jk_knob *knob = knob_of(settings, setting);
    return knob ? knob->ops->read(knob) : NAN;
}

const char *jk_settings_warning(const jk_settings *settings, size_t index)
{
    return settings ? jk_trace_warning(settings->knobs.owner.trace, index) : NULL;
}

/* Newest first, since two settings may share a file. */
jk_status jk_settings_restore(jk_settings *settings, jk_error **error)
{
    jk_status status = JK_OK;
    for (size_t i = settings ? settings->changed.count : 0; i-- > 0;) {
        jk_knob **entry = &settings->changed.items[i];
        jk_status one = (*entry)->ops->put_back(*entry, &(*entry)->found, error);
        if (one == JK_OK) {
            one = settle(settings, *entry, error);
            memmove((void *)entry, (void *)(entry + 1),
                    (--settings->changed.count - i) * sizeof(jk_knob *));
        }
        status = status == JK_OK ? one : status;
    }
    return status;
}

void jk_settings_close(jk_settings *settings)
{
    if (!settings || settings->owner != getpid())
        return;
    bool restored = jk_settings_restore(settings, NULL) == JK_OK || settings->changed.count == 0;
    for (size_t i = 0; i < settings->knobs.all.count; i++) {
        const jk_knob *knob = &settings->knobs.all.items[i];
        if (knob->lock >= 0 && flock(knob->lock, LOCK_UN) == 0)
            close(knob->lock);
    }
    jk_journal_close(&settings->journal, restored);
    jk_knobs_close(&settings->knobs);
    free((void *)settings->changed.items);
    free(settings);
}
