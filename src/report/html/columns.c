#include <math.h>

#include "base/text.h"
#include "report/html/sections.h"
#include "trace/words.h"

jk_phrase jk_say_named(const char *name, jk_origin origin)
{
    jk_phrase named;
    char cut[sizeof named.text - 32];
    jk_format(named.text, sizeof named.text, origin == JK_ORIGIN_MEASURED ? "%s" : "%s (%s)",
              jk_text_valid(cut, sizeof cut, name), jk_word(&jk_origins, origin));
    return named;
}

jk_phrase jk_say_channel(const jk_result *result, const jk_channel *channel)
{
    jk_phrase name = {""};
    if (result->nodes.count > 1 && channel->host)
        jk_text_append(name.text, sizeof name.text, "", channel->host);
    jk_text_append(name.text, sizeof name.text, ": ", jk_channel_name(result, channel));
    return jk_say_named(name.text, channel->origin);
}

jk_trail jk_trail_of(const jk_outline *outline, const char *name)
{
    return (jk_trail){JK_TRAIL_LINE, name, outline->time_s.count, outline->time_s.items,
                      .y = outline->power_w.items};
}

static double figure_of(const jk_energy *energy)
{
    return jk_is_resolved(energy) ? energy->energy_j : NAN;
}

void jk_listing_energy(jk_listing *listing, const jk_energy *energy, double most_j)
{
    double energy_j = figure_of(energy);
    jk_listing_bar(listing, energy_j, energy_j / most_j, jk_joules(energy_j).text);
    jk_listing_number(listing, energy->low_j, "%s", jk_say_range(energy).text);
}

void jk_listing_energy_range(jk_listing *listing, const jk_energy *energy, double most_j)
{
    double energy_j = figure_of(energy);
    jk_phrase text = jk_say_range(energy);
    if (jk_is_apart(energy))
        jk_format(text.text, sizeof text.text, "not used");
    else if (energy->status == JK_ENERGY_MISSING)
        jk_format(text.text, sizeof text.text, "no reading");
    else if (jk_is_resolved(energy))
        jk_format(text.text, sizeof text.text, "%s (%s%s)", jk_joules(energy_j).text,
                  energy->status == JK_ENERGY_PARTIAL ? "partial; " : "",
                  jk_say_range(energy).text);
    jk_listing_bar(listing, energy_j, energy_j / most_j, text.text);
}

void jk_listing_figure(jk_listing *listing, const jk_energy *energy, double value,
                       jk_quantity quantity)
{
    double shown = jk_is_resolved(energy) ? value : NAN;
    jk_shown text = quantity == JK_QUANTITY_LOAD ? jk_show_share(shown) : jk_show(shown, quantity);
    jk_listing_number(listing, shown, "%s", isnan(value) ? "" : text.text);
}

void jk_listing_duration(jk_listing *listing, double seconds)
{
    jk_listing_number(listing, seconds, "%s", jk_duration(seconds).text);
}
