#include "model/data/roles.h"

#include <string.h>

#include "base/text.h"

#define MEMORY_WORDS "mem memory emc dram ddr vram mclk"
#define CLOCK_WORDS "f clock clocks clk sclk mclk"
#define STAMP_WORDS "time times t ts stamp date datetime elapsed start end begin unix utc wall"
#define LENGTH_WORDS "interval dt delta period runtime exec execution window length latency"
#define NUMBER_WORDS                                                                            \
    "run runs index idx id row sample iteration iter repeat rep trial pass pid rank no nr num " \
    "number seq step epoch unnamed"
#define WORKLOAD_WORDS "workload benchmark bench app application program kernel test case job name"

const jk_words jk_uses = JK_WORDS("power", "frequency", "memory-frequency", "voltage",
                                  "temperature", "duration", "current", "time", "workload");

jk_quantity jk_use_quantity(jk_use use)
{
    static const jk_quantity quantities[] = {
        JK_QUANTITY_POWER,       JK_QUANTITY_FREQUENCY, JK_QUANTITY_FREQUENCY, JK_QUANTITY_VOLTAGE,
        JK_QUANTITY_TEMPERATURE, JK_QUANTITY_TIME,      JK_QUANTITY_CURRENT,   JK_QUANTITY_TIME};
    return use < JK_USE_WORKLOAD ? quantities[use] : JK_QUANTITY_COUNT;
}

bool jk_heading_says_only(const jk_heading *heading, const char *words)
{
    char word[JK_HEADING_SIZE];
    for (const char *at = heading->words; *at; at += *at == ' ') {
        size_t length = strcspn(at, " ");
        if (!jk_text_is_one_of(jk_format(word, sizeof word, "%.*s", (int)length, at), words))
            return false;
        at += length;
    }
    return *heading->words != '\0';
}

int jk_heading_names_workload(const jk_heading *heading)
{
    if (heading->unit || !jk_heading_says_only(heading, WORKLOAD_WORDS " id label"))
        return 0;
    if (jk_heading_mentions(heading, "workload benchmark bench"))
        return 3;
    if (jk_heading_mentions(heading, "app application program"))
        return 2;
    return jk_heading_mentions(heading, WORKLOAD_WORDS);
}

/* Times other than these, such as perf's task-clock, are counters. */
static jk_use use_as_time(const jk_heading *heading)
{
    if (jk_heading_mentions(heading, "timestamp") || jk_heading_says_only(heading, STAMP_WORDS))
        return JK_USE_TIME;
    bool about_length = jk_heading_mentions(heading, LENGTH_WORDS " time t");
    if (jk_heading_mentions(heading, "duration") ||
        (about_length && jk_heading_says_only(heading, LENGTH_WORDS " time t kernel run sample")))
        return JK_USE_DURATION;
    return JK_USE_COUNTER;
}

static bool names_clock(const jk_heading *heading)
{
    /* perf's cpu-clock is time on the CPU. */
    return jk_heading_mentions(heading, "freq frequency cpufreq") ||
           (jk_heading_mentions(heading, CLOCK_WORDS) && !jk_text_is(heading->label, "cpu-clock") &&
            jk_heading_says_only(heading,
                                 CLOCK_WORDS " core gpu cpu sm graphics current " MEMORY_WORDS));
}

/* What a heading without a unit speaks of. */
static jk_quantity quantity_named(const jk_heading *heading)
{
    static const struct {
        const char *words;
        jk_quantity quantity;
    } named[] = {{"energy joules", JK_QUANTITY_ENERGY},
                 {"power pwr watt watts wattage", JK_QUANTITY_POWER},
                 {"voltage volt volts vcore", JK_QUANTITY_VOLTAGE},
                 {"temp temperature", JK_QUANTITY_TEMPERATURE},
                 {"current amps", JK_QUANTITY_CURRENT}};
    if (names_clock(heading))
        return JK_QUANTITY_FREQUENCY;
    for (size_t i = 0; i < sizeof named / sizeof *named; i++)
        if (jk_heading_mentions(heading, named[i].words))
            return named[i].quantity;
    return JK_QUANTITY_TIME;
}

jk_use jk_heading_use(const jk_heading *heading)
{
    if (jk_text_starts(heading->name, "counter/"))
        return JK_USE_COUNTER;
    if (!*heading->name || jk_heading_says_only(heading, NUMBER_WORDS))
        return JK_USE_NEVER;
    if (jk_heading_says_only(heading, "origin"))
        return JK_USE_ORIGIN;
    if (jk_heading_names_workload(heading))
        return JK_USE_WORKLOAD;
    jk_quantity quantity = heading->unit ? heading->unit->quantity : quantity_named(heading);
    if (quantity == JK_QUANTITY_TIME)
        return use_as_time(heading);
    if (quantity == JK_QUANTITY_LOAD)
        return jk_heading_mentions(heading, "power tdp") ? JK_USE_NEVER : JK_USE_COUNTER;
    if (jk_heading_mentions(heading, "limit cap tdp budget max min target state std stdev"))
        return JK_USE_NEVER;
    if (quantity == JK_QUANTITY_FREQUENCY && jk_heading_mentions(heading, MEMORY_WORDS))
        return JK_USE_MEMORY_FREQUENCY;
    for (jk_use use = JK_USE_POWER; use < JK_USE_TIME; use++)
        if (jk_use_quantity(use) == quantity)
            return use;
    return JK_USE_NEVER;
}

jk_counts jk_heading_counts(const jk_heading *heading, jk_counts counts)
{
    if (heading->unit && heading->unit->quantity == JK_QUANTITY_LOAD)
        return JK_COUNTS_PER_CYCLE;
    if (counts != JK_COUNTS_PER_ROW)
        return counts;
    if (jk_heading_mentions(heading, "throughput bandwidth") ||
        strstr(heading->words, "per second"))
        return JK_COUNTS_PER_SECOND;
    bool ratio = jk_heading_mentions(
        heading, "per pct rate ratio ipc occupancy efficiency activity utilization utilisation");
    return ratio ? JK_COUNTS_PER_CYCLE : counts;
}

const char *jk_use_usual_unit(jk_use use, double largest)
{
    switch (use) {
    case JK_USE_POWER:
        return "W";
    case JK_USE_FREQUENCY:
    case JK_USE_MEMORY_FREQUENCY:
        return largest < 10 ? "GHz" : largest < 3e4 ? "MHz" : largest < 3e7 ? "kHz" : "Hz";
    case JK_USE_VOLTAGE:
        return largest < 100 ? "V" : largest < 1e5 ? "mV" : "uV";
    case JK_USE_TEMPERATURE:
        return "C";
    case JK_USE_DURATION:
        return "s";
    case JK_USE_CURRENT:
        return "A";
    default:
        return NULL;
    }
}
