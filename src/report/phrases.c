#include "report/phrases.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "trace/words.h"

void jk_add_note(jk_phrase *notes, const char *note)
{
    jk_text_append(notes->text, sizeof notes->text, "; ", note);
}

jk_phrase jk_say_cost(double cost, const char *currency)
{
    jk_phrase said;
    jk_format(said.text, sizeof said.text, "%s%s%s", jk_show(cost, JK_QUANTITY_COUNT).text,
              currency ? " " : "", currency ? currency : "");
    return said;
}

jk_phrase jk_say_grams(double grams)
{
    return jk_say_cost(grams >= 1000 ? grams / 1000 : grams, grams >= 1000 ? "kg" : "g");
}

jk_phrase jk_say_range(const jk_energy *energy)
{
    jk_phrase out = {""};
    jk_shown low = jk_joules(energy->low_j);
    jk_shown high = jk_joules(energy->high_j);
    if (isinf(energy->high_j))
        jk_format(out.text, sizeof out.text, "%s or more", low.text);
    else if (!isnan(energy->low_j) && strcmp(low.text, high.text) == 0)
        jk_format(out.text, sizeof out.text, "± %s", /* narrower than the digits shown */
                  jk_joules((energy->high_j - energy->low_j) / 2).text);
    else if (!isnan(energy->low_j))
        jk_format(out.text, sizeof out.text, "%s to %s", low.text, high.text);
    return out;
}

jk_phrase jk_say_caveats(const jk_energy *energy)
{
    static const char *const statuses[] = {"", "partial: some is missing", "unresolved",
                                           "no reading"};
    jk_phrase notes = {""};
    if (energy->origin != JK_ORIGIN_MEASURED)
        jk_add_note(&notes, jk_word(&jk_origins, energy->origin));
    if (energy->status != JK_ENERGY_OK)
        jk_add_note(&notes, statuses[energy->status]);
    return notes;
}

static jk_phrase list_roles(unsigned roles)
{
    static const char *const names[] = {
        "other", "CPU", "GPU", "DRAM", "SoC", "the module", "the whole system"};
    jk_phrase out = {""};
    for (unsigned role = 1; role < JK_LENGTH(names); role++)
        if (roles & JK_ROLE_BIT(role))
            jk_text_append(out.text, sizeof out.text, " + ", names[role]);
    if (*out.text && roles & JK_ROLE_BIT(JK_ROLE_OTHER))
        jk_text_append(out.text, sizeof out.text, " + ", "other rails");
    return out;
}

jk_phrase jk_say_total(const jk_energy *total)
{
    jk_phrase notes = jk_say_caveats(total);
    jk_phrase covers = list_roles(total->covers);
    if (total->origin == JK_ORIGIN_MEASURED && !*notes.text)
        jk_add_note(&notes, "measured");
    if (total->lacks)
        jk_text_append(covers.text, sizeof covers.text, " ", "only");
    if (total->covers & ~JK_ROLE_BIT(JK_ROLE_OTHER))
        jk_add_note(&notes, covers.text);
    if (total->shared)
        jk_add_note(&notes, "shared with other tenants");
    return notes;
}

jk_phrase jk_say_member(const jk_job_member *member)
{
    const jk_figures *run = jk_figures_of(member->summary);
    jk_phrase notes = run->has_total ? jk_say_caveats(&run->total) : (jk_phrase){"no total"};
    char status[32];
    if (member->cut_off)
        jk_add_note(&notes, "cut off");
    if (run->summary.exit_status > 0)
        jk_add_note(&notes,
                    jk_format(status, sizeof status, "exit status %d", run->summary.exit_status));
    return notes;
}

jk_phrase jk_say_imbalance(jk_imbalance imbalance)
{
    jk_phrase said;
    jk_format(said.text, sizeof said.text,
              "%.200s drew the most, %.1f%% above the mean, and %.200s the least. The longest ran "
              "%.1f%% above the mean.",
              imbalance.most->host, imbalance.energy_pct, imbalance.least->host,
              imbalance.duration_pct);
    return said;
}

const char *jk_channel_name(const jk_result *result, const jk_channel *channel)
{
    for (size_t i = 0; i < result->about->tracks.count; i++) {
        const jk_channel *other = &result->about->tracks.items[i].channel;
        if (other != channel && jk_text_equal(other->label, channel->label))
            return channel->id;
    }
    return channel->label;
}

jk_phrase jk_say_sensor(const jk_result *result, const jk_energy *energy)
{
    const jk_track *parent = jk_trace_find(result->about, energy->channel->parent);
    jk_phrase notes = jk_say_caveats(energy);
    jk_phrase note;
    if (energy->in_total)
        jk_add_note(&notes, "in the total");
    else if (parent)
        jk_add_note(&notes, jk_format(note.text, sizeof note.text, "part of %s",
                                      jk_channel_name(result, &parent->channel)));
    jk_format(note.text, sizeof note.text, "profile/%s", energy->channel->id);
    const char *saved = jk_trace_metadata(result->about, note.text);
    if (saved && jk_text_equal(saved, energy->channel->response))
        jk_add_note(&notes, "by its saved profile");
    if (energy->method != JK_METHOD_RAW && energy->status != JK_ENERGY_MISSING)
        jk_add_note(&notes, jk_format(note.text, sizeof note.text, "corrected for lag (raw %s)",
                                      jk_joules(energy->raw_energy_j).text));
    return notes;
}
