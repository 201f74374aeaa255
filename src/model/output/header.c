/* A model as a C header for firmware: one function, with no library and no allocation. It must do
 * what power/model.c does, which the tests hold it to. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "model/output/parts.h"
#include "report/document.h"

typedef struct header {
    const jk_model *model;
    const char *prefix;
    FILE *stream;
    bool uses[JK_FACTORS];
    bool volts, clock; /* whether the function has them */
} header;

/* A line, in which each @ stands for the prefix. */
__attribute__((format(printf, 2, 3))) static void put(const header *h, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    jk_vformat(line, sizeof line, format, arguments);
    va_end(arguments);
    for (const char *at = line; *at; at++)
        *at == '@' ? fputs(h->prefix, h->stream) : fputc(*at, h->stream);
    fputc('\n', h->stream);
}

/* A user's name, with nothing in it that could end a comment. */
static const char *tame(const char *name, char room[static JK_HEADING_SIZE])
{
    jk_format(room, JK_HEADING_SIZE, "%s", name);
    for (char *at = room; *at; at++)
        if (!jk_is_letter(*at) && !jk_is_digit(*at) && !strchr(" .,:()[]%-", *at))
            *at = '_';
    return room;
}

static void put_reading(const header *h)
{
    static const char *const members[] = {NULL,        "frequency_mhz", "memory_frequency_mhz",
                                          "voltage_v", "temperature_c", "duration_s"};
    const jk_model *model = h->model;
    char name[JK_HEADING_SIZE];
    put(h, "enum { @_counter_count = %zu };\n\ntypedef struct @_reading {", model->counter_count);
    for (jk_use use = JK_USE_FREQUENCY; use <= JK_USE_DURATION; use++) {
        bool optional = use == JK_USE_VOLTAGE && model->voltage_source == JK_VOLTAGE_MEASURED;
        if (model->needs[use] || optional || (use == JK_USE_FREQUENCY && h->clock))
            put(h, "    @_real %s;%s", members[use],
                model->needs[use] ? "" : " /* 0 for what it was in training */");
    }
    for (size_t i = 0; i < model->counter_count; i++)
        put(h, "    /* [%zu] %s: %s */", i, tame(model->counters[i].name, name),
            jk_word(&jk_counts_words, model->counters[i].counts));
    put(h, "    @_real counters[@_counter_count];\n} @_reading;\n");
}

static void put_coefficients(const header *h)
{
    const jk_model *model = h->model;
    put(h, "    static const @_real fits[%zu][%zu] = {", model->fit_count, model->term_count);
    for (const jk_coefficients *fit = model->fits; fit < model->fits + model->fit_count; fit++) {
        char number[40];
        for (size_t j = 0; j < model->term_count; j++)
            fprintf(h->stream, "%s(%s_real)%s", j ? (j % 2 ? ", " : ",\n         ") : "        {",
                    h->prefix, jk_format(number, sizeof number, "%.17g", fit->values[j]));
        put(h, "},");
    }
    put(h, "    };\n    const @_real *c = fits[0];");
    if (h->clock)
        put(h, "    const @_real f = r->frequency_mhz > 0 ? r->frequency_mhz : (@_real)%.17g;",
            model->ranges[JK_USE_FREQUENCY].low);
}

/* The nearest core clock, and among its fits the nearest memory clock. */
static void put_choice(const header *h)
{
    const jk_coefficients *fits = h->model->fits;
    for (size_t i = 1; i < h->model->fit_count; i++) {
        if (fits[i].mhz > fits[i - 1].mhz) {
            put(h, "    if (f >= (@_real)%.17g)\n        c = fits[%zu];",
                (fits[i].mhz + fits[i - 1].mhz) / 2, i);
        } else if (h->model->needs[JK_USE_MEMORY_FREQUENCY]) {
            put(h, "    if (c == fits[%zu] && r->memory_frequency_mhz > (@_real)%.17g)", i - 1,
                (fits[i].memory_mhz + fits[i - 1].memory_mhz) / 2);
            put(h, "        c = fits[%zu];", i);
        }
    }
}

static void put_voltage(const header *h)
{
    const jk_voltage_curve *curve = &h->model->voltage;
    put(h, "    @_real v = (@_real)%.17g;", curve->count ? curve->points->volts : 1);
    for (size_t i = 1; h->clock && i < curve->count; i++) {
        jk_voltage_point from = curve->points[i - 1], to = curve->points[i];
        if (from.volts == to.volts && to.volts == curve->points[i > 1 ? i - 2 : 0].volts)
            continue;
        put(h, "    if (f > (@_real)%.17g)", from.mhz);
        put(h, "        v = (@_real)%.17g + (@_real)%.17g * (f - (@_real)%.17g);", from.volts,
            (to.volts - from.volts) / (to.mhz - from.mhz), from.mhz);
    }
    if (h->model->voltage_source == JK_VOLTAGE_MEASURED)
        put(h, "    if (r->voltage_v > 0)\n        v = r->voltage_v;");
    put(h, "    const @_real v2 = v * v;");
}

static void put_counters(const header *h)
{
    const jk_model *model = h->model;
    char rate[64] = "";
    if (model->kind == JK_MODEL_UNIFIED)
        jk_format(rate, sizeof rate, " / f * (@_real)%.17g", model->anchor.mhz);
    else if (model->kind == JK_MODEL_PHYSICAL && h->clock)
        jk_format(rate, sizeof rate, " / f");
    for (size_t i = 0; i < model->counter_count; i++) {
        jk_counts counts = model->counters[i].counts;
        put(h, "    const @_real x%zu = r->counters[%zu]%s%s;", i, i,
            counts == JK_COUNTS_PER_ROW && model->needs[JK_USE_DURATION] ? " / r->duration_s" : "",
            counts == JK_COUNTS_PER_CYCLE ? "" : rate);
    }
}

static void put_sum(const header *h)
{
    const jk_model *model = h->model;
    const char *factors[] = {"",
                             " * r->temperature_c",
                             " * v2",
                             " * v2 * v2",
                             " * v2 * v2 * v2",
                             " * v2 * warmer",
                             h->clock ? " * v2 * f" : " * v2",
                             " * r->memory_frequency_mhz"};
    const jk_anchor *anchor = &model->anchor;
    if (h->uses[JK_FACTOR_V2_T] || anchor->static_w_per_c != 0)
        put(h, "    const @_real warmer = r->temperature_c - (@_real)%.17g;", model->reference_c);
    put(h, "    @_real sum = 0;");
    for (size_t j = 0; j < model->term_count; j++) {
        char counters[32] = "", one[16];
        for (size_t k = 0; k < 2 && model->terms[j].counters[k] != JK_NO_COUNTER; k++)
            jk_text_append(counters, sizeof counters, "",
                           jk_format(one, sizeof one, " * x%d", model->terms[j].counters[k]));
        put(h, "    sum += c[%zu]%s%s;", j, factors[model->terms[j].factor], counters);
    }
    if (model->kind == JK_MODEL_UNIFIED) {
        put(h, "    sum = (sum - (@_real)%.17g) * f / (@_real)%.17g + (@_real)%.17g;",
            anchor->static_w, anchor->mhz, anchor->static_w);
        if (anchor->static_w_per_c != 0)
            put(h, "    sum += (@_real)%.17g * warmer;", anchor->static_w_per_c);
        put(h, "    sum *= v2 / (@_real)%.17g;", anchor->volts * anchor->volts);
    }
    put(h, "    return sum;");
}

static bool is_identifier(const char *text)
{
    size_t length = strlen(text);
    for (const char *at = text; *at; at++)
        if (!jk_is_letter(*at) && !jk_is_digit(*at) && *at != '_')
            return false;
    return length <= 48 && jk_is_letter(*text);
}

jk_status jk_model_write_header(const jk_model *model, const char *prefix, FILE *stream,
                                jk_error **error)
{
    JK_TRY(jk_check_report(model, JK_REPORT_TEXT, stream, error));
    header h = {model, prefix ? prefix : "power_model", .stream = stream};
    if (!is_identifier(h.prefix))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "the prefix '%s' is no C identifier of 48 characters or fewer", h.prefix);
    for (size_t j = 0; j < model->term_count; j++)
        h.uses[model->terms[j].factor] = true;
    h.volts = model->kind != JK_MODEL_PER_FREQUENCY;
    h.clock =
        h.volts ? model->columns[JK_USE_FREQUENCY].name != NULL : model->needs[JK_USE_FREQUENCY];
    put(&h, "/* Estimates power from performance counters: a %s model, %s, which joulekit",
        jk_word(&jk_model_kinds, model->kind), jk_word(&jk_model_forms, model->form));
    put(&h, " * fitted to %s power of %.3g to %.3g W.", jk_word(&jk_origins, model->origin),
        model->ranges[JK_USE_POWER].low, model->ranges[JK_USE_POWER].high);
    if (!isnan(model->cv_mape))
        put(&h, " * Its mean error in cross-validation was %.2f%%.", model->cv_mape);
    put(&h, " */\n#ifndef @_included\n#define @_included\n");
    put(&h, "#ifndef @_real\n#define @_real float\n#endif\n");
    put_reading(&h);
    put(&h, "static inline @_real @_watts(const @_reading *r)\n{");
    put_coefficients(&h);
    put_choice(&h);
    if (h.volts)
        put_voltage(&h);
    put_counters(&h);
    put_sum(&h);
    put(&h, "}\n\n#endif");
    return jk_finish_report(true, stream, error);
}
