#include "base/error.h"
#include "base/text.h"
#include "model/power/prediction.h"

jk_status jk_model_bind(jk_binding *binding, const jk_model *model, const jk_samples *samples,
                        jk_error **error)
{
    binding->model = model;
    binding->samples = samples;
    char lacking[1024] = "";
    for (size_t i = 0; i < model->counter_count; i++) {
        binding->columns[i] = jk_samples_column(samples, model->counters[i].name);
        if (binding->columns[i] == JK_NO_INDEX)
            jk_text_append(lacking, sizeof lacking, "' or '", model->counters[i].name);
    }
    if (*lacking)
        return jk_samples_lack(samples, lacking, error);
    for (jk_use use = 0; use < JK_USES; use++)
        if (model->needs[use])
            JK_TRY(jk_samples_need(samples, use, error));
    if (model->voltage_source == JK_VOLTAGE_MEASURED && !jk_samples_have(samples, JK_USE_VOLTAGE))
        jk_trace_warn(samples->notes,
                      "%s gives no voltage, so each frequency's voltage in training was used",
                      samples->table.name);
    return JK_OK;
}

void jk_binding_values(const jk_binding *binding, size_t row, double *values)
{
    for (size_t i = 0; i < binding->model->counter_count; i++)
        values[i] = jk_samples_cell(binding->samples, row, binding->columns[i]);
}

void jk_binding_predict(const jk_binding *binding, const jk_indexes *rows, double *power_w)
{
    double values[JK_MOST_COUNTERS];
    for (const size_t *row = rows->items; row < rows->items + rows->count; row++) {
        jk_binding_values(binding, *row, values);
        power_w[*row] =
            jk_model_power_at(binding->model, &binding->samples->rows.items[*row].state, values);
    }
}

size_t jk_binding_outside(const jk_binding *binding, size_t row, const char **names)
{
    static const char *const bits[] = {
        "frequency", "memory-frequency", "voltage", "temperature", NULL, "power"};
    const jk_model *model = binding->model;
    double values[JK_MOST_COUNTERS];
    bool counters[JK_MOST_COUNTERS];
    size_t count = 0;
    jk_binding_values(binding, row, values);
    unsigned outside =
        jk_model_outside_at(model, &binding->samples->rows.items[row].state, values, counters);
    for (size_t i = 0; i < JK_LENGTH(bits); i++)
        if (bits[i] && outside >> i & 1)
            names[count++] = bits[i];
    for (size_t i = 0; i < model->counter_count; i++)
        if (counters[i])
            names[count++] = binding->samples->about[binding->columns[i]].name;
    return count;
}

size_t jk_binding_warn(const jk_binding *binding, const jk_indexes *rows, const double *power_w,
                       const char *what)
{
    const jk_samples *samples = binding->samples;
    const char *names[JK_MOST_OUTSIDE], *causes[JK_MOST_OUTSIDE];
    size_t counts[JK_MOST_OUTSIDE] = {0}, cause_count = 0, outside = 0, empty = 0, first_line = 0;
    for (const size_t *row = rows->items; row < rows->items + rows->count; row++) {
        if (isnan(power_w[*row]) && !empty++)
            first_line = samples->rows.items[*row].line;
        size_t count = jk_binding_outside(binding, *row, names);
        outside += count > 0;
        for (size_t i = 0; i < count; i++) {
            size_t cause = 0;
            while (cause < cause_count && causes[cause] != names[i])
                cause++;
            cause_count += cause == cause_count;
            causes[cause] = names[i];
            counts[cause]++;
        }
    }
    char list[1024] = "", item[JK_HEADING_SIZE + 32];
    for (size_t i = 0; i < cause_count; i++)
        jk_text_append(list, sizeof list, ", ",
                       jk_format(item, sizeof item, "%s (%zu)", causes[i], counts[i]));
    if (empty)
        jk_trace_warn(samples->notes,
                      "%zu of %zu %s have empty cells and got no prediction, first at %s:%zu",
                      empty, rows->count, what, samples->table.name, first_line);
    if (outside)
        jk_trace_warn(samples->notes, "%zu of %zu %s lie outside what the model was trained on: %s",
                      outside, rows->count, what, list);
    return outside;
}
