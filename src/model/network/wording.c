#include <math.h>

#include "base/text.h"
#include "model/network/columns.h"
#include "model/network/prediction.h"

__attribute__((format(printf, 1, 2))) static jk_phrase say(const char *format, ...)
{
    jk_phrase out;
    va_list arguments;
    va_start(arguments, format);
    jk_vformat(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

jk_phrase jk_nn_say_sample(const jk_nn_sample *sample)
{
    return say("%.300s: %s%s%s", sample->network, sample->training ? "training step" : "inference",
               sample->batch > 0 ? say(", batch %.15g", sample->batch).text : "",
               sample->sequence > 0 ? say(", sequence %.15g", sample->sequence).text : "");
}

jk_shown jk_nn_say_amount(double amount, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E", "Z", "Y"};
    size_t prefix = 0;
    if (!isfinite(amount))
        return (jk_shown){"-"};
    for (; amount >= 999.5 && prefix + 1 < JK_LENGTH(prefixes); prefix++)
        amount /= 1000;
    jk_shown shown = jk_show(amount, JK_QUANTITY_COUNT);
    jk_text_append(shown.text, sizeof shown.text, " ", say("%s%s", prefixes[prefix], unit).text);
    return shown;
}

jk_shown jk_nn_say_share(double share)
{
    jk_shown shown = {"-"};
    if (isfinite(share))
        jk_format(shown.text, sizeof shown.text, "%.1f%%", 100 * share);
    return shown;
}

jk_phrase jk_nn_say_interval(const jk_nn_estimate *estimate, double times)
{
    return jk_say_range(
        &(jk_energy){.low_j = times * estimate->low_j, .high_j = times * estimate->high_j});
}

const char *jk_nn_outside_key(unsigned bit)
{
    return JK_NN_BIT(bit) == JK_NN_UNSEEN ? "type" : jk_nn_columns[bit].key;
}

jk_phrase jk_nn_say_outside(unsigned outside)
{
    jk_phrase out = {""};
    for (; outside; outside &= outside - 1)
        jk_text_append(out.text, sizeof out.text, ", ",
                       jk_nn_outside_key((unsigned)__builtin_ctz(outside)));
    return out;
}

const char *jk_nn_say_type(const jk_nn_total *total)
{
    return total->between ? "between layers" : total->type;
}

static jk_phrase say_run(const jk_nn_estimate *root, double steps, double latency_s)
{
    jk_phrase interval = jk_nn_say_interval(root, steps);
    return say("%s, or %s kWh%s, in %.15g steps and %s", jk_joules(steps * root->energy_j).text,
               jk_show(steps * root->energy_j / 3.6e6, JK_QUANTITY_COUNT).text,
               *interval.text ? say(" (%s)", interval.text).text : "", steps,
               jk_duration(steps * latency_s).text);
}

size_t jk_nn_say_facts(const jk_nn_prediction *prediction, size_t tree, jk_nn_fact *facts)
{
    const jk_nn_sample *sample = &prediction->table->trees.items[tree].sample;
    size_t row = prediction->table->trees.items[tree].first;
    const double *values = prediction->table->rows.items[row].values;
    const jk_nn_estimate *root = jk_nn_root(prediction, tree);
    double steps = prediction->outcomes[tree].steps;
    jk_nn_fact *next = facts;
    *next++ = (jk_nn_fact){"Energy", say("%s  (predicted by %s; its table: %s)",
                                         jk_joules(root->energy_j).text, prediction->method,
                                         jk_nn_truth_phrase(prediction->truth).text)};
    if (!isnan(root->low_j))
        *next++ = (jk_nn_fact){"95% interval", jk_nn_say_interval(root, 1)};
    if (root->extrapolates)
        *next++ = (jk_nn_fact){"Extrapolates in", jk_nn_say_outside(prediction->outside[row])};
    if (sample->tokens > 0)
        *next++ =
            (jk_nn_fact){"Per token", say("%s", jk_joules(root->energy_j / sample->tokens).text)};
    if (sample->batch > 0)
        *next++ =
            (jk_nn_fact){"Per example", say("%s", jk_joules(root->energy_j / sample->batch).text)};
    if (steps > 0)
        *next++ = (jk_nn_fact){"Whole run", say_run(root, steps, values[JK_NN_LATENCY])};
    if (!isnan(values[JK_NN_ENERGY]))
        *next++ = (jk_nn_fact){"In the table", say("%s", jk_joules(values[JK_NN_ENERGY]).text)};
    *next++ = (jk_nn_fact){"Work", say("%s and %s in %s",
                                       jk_nn_say_amount(values[JK_NN_FLOPS], "FLOP").text,
                                       jk_nn_say_amount(values[JK_NN_BYTES], "B").text,
                                       jk_duration(values[JK_NN_LATENCY]).text)};
    if (sample->device)
        *next++ = (jk_nn_fact){"Device", say("%s", sample->device)};
    return (size_t)(next - facts);
}
