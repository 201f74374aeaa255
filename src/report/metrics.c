/* A live view as Prometheus metrics. The total and the channels have different names, since
 * channels contain one another and their sum means nothing. */
#include <joulekit/version.h>
#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "energy/ledger.h"
#include "report/document.h"
#include "trace/words.h"

typedef struct metric {
    const char *name;
    const char *type;
    const char *help;
} metric;

/* Each figure, for the total and for a channel. */
static const struct {
    size_t offset;
    metric of_total;
    metric of_channel;
} figures[] = {
    {offsetof(jk_live_reading, energy_j),
     {"energy_joules_total", "counter", "Energy of the machine, with each watt counted once."},
     {"channel_energy_joules_total", "counter", "Energy of one channel. Channels may overlap."}},
    {offsetof(jk_live_reading, value),
     {"power_watts", "gauge", "Mean power of the machine over the latest interval."},
     {"channel_power_watts", "gauge", "Mean power of one channel over the latest interval."}},
    {offsetof(jk_live_reading, unmeasured_s),
     {"unmeasured_seconds_total", "counter", "Time for which some part's energy is missing."},
     {"channel_unmeasured_seconds_total", "counter", "Time for which its energy is missing."}},
};

static const struct {
    jk_quantity quantity;
    metric metric;
} conditions[] = {
    {JK_QUANTITY_TEMPERATURE, {"temperature_celsius", "gauge", "Temperature."}},
    {JK_QUANTITY_FREQUENCY, {"frequency_hertz", "gauge", "Clock frequency."}},
    {JK_QUANTITY_LOAD, {"load_ratio", "gauge", "Share of the latest interval spent busy."}},
    {JK_QUANTITY_THROTTLE, {"throttled_ratio", "gauge", "Share of the latest interval throttled."}},
    {JK_QUANTITY_VOLTAGE, {"voltage_volts", "gauge", "Voltage."}},
    {JK_QUANTITY_CURRENT, {"current_amperes", "gauge", "Current."}},
};

typedef struct page {
    FILE *stream;
    const char *latest; /* the metric of the line before */
} page;

static void write_label(FILE *stream, jk_fact label)
{
    char value[1024];
    fprintf(stream, "%s=\"", label.key);
    for (const char *at = jk_text_printable(value, sizeof value, label.value); *at; at++)
        fprintf(stream, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    fputc('"', stream);
}

/* `labels` end with a zeroed one. What is not known has no line, so that it is never taken as 0. */
static void write_sample(page *out, const metric *kind, const jk_fact *labels, double value)
{
    char number[32];
    if (!isfinite(value))
        return;
    if (!jk_text_equal(out->latest, kind->name))
        fprintf(out->stream, "# HELP joulekit_%s %s\n# TYPE joulekit_%s %s\n", kind->name,
                kind->help, kind->name, kind->type);
    out->latest = kind->name;
    fprintf(out->stream, "joulekit_%s", kind->name);
    for (const jk_fact *label = labels; label->key; label++) {
        fputc(label == labels ? '{' : ',', out->stream);
        write_label(out->stream, *label);
    }
    fprintf(out->stream, "} %s\n", jk_format(number, sizeof number, "%.15g", value));
}

/* These labels never change while it runs, for a change would start a new series. */
static void write_reading(page *out, const metric *kind, const jk_live_reading *reading,
                          double value)
{
    const jk_channel *channel = reading->channel;
    jk_fact origin = {"origin", jk_word(&jk_origins, reading->origin)};
    if (!channel) {
        write_sample(out, kind, (jk_fact[]){origin, {0}}, value);
        return;
    }
    const jk_fact labels[] = {{"channel", channel->id},
                              {"label", channel->label},
                              {"device", channel->device},
                              {"role", jk_word(&jk_roles, channel->role)},
                              origin,
                              {0}};
    write_sample(out, kind, labels, value);
}

static double figure_of(const jk_live_reading *reading, size_t figure)
{
    return *(const double *)(const void *)((const char *)reading + figures[figure].offset);
}

static const char *list_roles(unsigned roles, char *out, size_t size)
{
    *out = '\0';
    for (unsigned role = 0; role < jk_roles.count; role++)
        if (roles & JK_ROLE_BIT(role))
            jk_text_append(out, size, ",", jk_word(&jk_roles, role));
    return out;
}

static void write_total(page *out, const jk_live_reading *total)
{
    static const metric info = {"total_info", "gauge",
                                "What the machine's energy covers and lacks."};
    char covers[128];
    char lacks[128];
    for (size_t i = 0; i < JK_LENGTH(figures); i++)
        write_reading(out, &figures[i].of_total, total, figure_of(total, i));
    write_sample(out, &info,
                 (jk_fact[]){{"covers", list_roles(total->covers, covers, sizeof covers)},
                             {"lacks", list_roles(total->lacks, lacks, sizeof lacks)},
                             {0}},
                 1);
}

static void write_channels(page *out, const jk_live_view *view)
{
    static const metric counted = {"channel_counted", "gauge",
                                   "1 if the channel counts in the machine's energy."};
    const jk_live_reading *one = NULL;
    for (size_t figure = 0; figure < JK_LENGTH(figures); figure++)
        for (size_t i = 0; (one = jk_live_view_channel(view, i)); i++)
            write_reading(out, &figures[figure].of_channel, one, figure_of(one, figure));
    for (size_t i = 0; (one = jk_live_view_channel(view, i)); i++)
        write_reading(out, &counted, one, one->in_total);
    for (size_t kind = 0; kind < JK_LENGTH(conditions); kind++)
        for (size_t i = 0; (one = jk_live_view_condition(view, i)); i++)
            if (one->channel->quantity == conditions[kind].quantity)
                write_reading(out, &conditions[kind].metric, one, one->value);
}

static void write_unreadable(page *out, const jk_trace *sensors)
{
    static const metric unreadable = {"sensor_unreadable", "gauge",
                                      "1 for a sensor that is there but cannot be read."};
    const jk_unavailable *all = sensors->unavailable.items;
    for (size_t i = 0; i < sensors->unavailable.count; i++) {
        bool wanted = !all[i].absent;
        /* Prometheus refuses a series that comes twice. */
        for (size_t j = 0; j < i; j++)
            wanted &= all[j].absent || !jk_text_equal(all[j].id, all[i].id);
        if (wanted)
            write_sample(out, &unreadable,
                         (jk_fact[]){{"sensor", all[i].id}, {"reason", all[i].reason}, {0}}, 1);
    }
}

jk_status jk_live_view_write_metrics(const jk_live_view *view, FILE *stream, jk_error **error)
{
    static const metric build = {"build_info", "gauge", "The version of joulekit."};
    JK_TRY(jk_check_report(view, JK_REPORT_TEXT, stream, error));
    page out = {.stream = stream};
    if (view->has_total)
        write_total(&out, jk_live_view_total(view));
    write_channels(&out, view);
    write_unreadable(&out, view->sensors);
    write_sample(&out, &build, (jk_fact[]){{"version", jk_version()}, {0}}, 1);
    return jk_finish_report(true, stream, error);
}
