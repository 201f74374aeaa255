#include "model/network/model.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

/* With fewer, the worst left-out network says little about the next one. */
enum {
    NETWORKS_FOR_AN_INTERVAL = 4
};

jk_nn_model *jk_nn_model_new(void)
{
    jk_nn_model *model = calloc(1, sizeof *model);
    if (!model || !(model->notes = jk_trace_new())) {
        free(model);
        return NULL;
    }
    return model;
}

void jk_nn_model_free(jk_nn_model *model)
{
    if (!model)
        return;
    jk_trace_free(model->notes);
    free(model->predictor.groups.items);
    free(model->networks.items);
    free(model->devices.items);
    free(model->left_out.items);
    free(model->test.items);
    free(model);
}

void jk_nn_add_text(jk_nn_model *model, jk_nn_texts *texts, const char *text)
{
    text = jk_names_keep(&model->notes->names, text);
    for (size_t i = 0; i < texts->count; i++)
        if (texts->items[i] == text)
            return;
    if (text)
        JK_TRACE_PUSH(model->notes, *texts, text);
}

void jk_nn_check_device(const jk_nn_model *model, const jk_nn_sample *sample, jk_trace *notes)
{
    static const char *const unnamed = "a device that its table does not name";
    if (!sample->device && model->devices.count == 0)
        return;
    for (size_t i = 0; i < model->devices.count; i++)
        if (jk_text_equal(model->devices.items[i], sample->device))
            return;
    jk_trace_warn(notes,
                  "the model was made on %s, but %s ran on %s; a model holds only for its own "
                  "device, so collect a table on this one",
                  model->devices.count ? model->devices.items[0] : unnamed, sample->network,
                  sample->device ? sample->device : unnamed);
}

void jk_nn_check_origin(const jk_nn_model *model, jk_trace *notes)
{
    if (model->truth.origin != JK_ORIGIN_MEASURED)
        jk_trace_warn(notes,
                      "the model was fitted to %s energy, not to measurements; its errors and "
                      "intervals leave out how far that is from the truth",
                      jk_word(&jk_origins, model->truth.origin));
}

void jk_nn_check_intervals(const jk_nn_model *model, jk_trace *notes)
{
    if (model->left_out.count == 0)
        jk_trace_warn(notes, "the model knows one network, so none could be left out and there "
                             "are no intervals: collect more networks");
    else if (model->left_out.count < NETWORKS_FOR_AN_INTERVAL)
        jk_trace_warn(notes, "the intervals rest on %zu network(s) alone, and may be too narrow",
                      model->left_out.count);
}

jk_status jk_nn_check_features(const jk_nn_model *model, const jk_nn_table *table, jk_error **error)
{
    const jk_nn_predictor *predictor = &model->predictor;
    char user[64];
    jk_format(user, sizeof user, "the method %s", predictor->method->name);
    JK_TRY(jk_nn_require_columns(table, predictor->features, user, error));
    unsigned empty = predictor->features;
    for (size_t i = 0; empty && i < table->rows.count; i++)
        for (size_t feature = 0; feature < JK_NN_FEATURES; feature++)
            empty &= isnan(table->rows.items[i].values[feature]) ? ~0U : ~JK_NN_BIT(feature);
    if (!empty)
        return JK_OK;
    return jk_fail(error, JK_ERROR_INPUT,
                   empty & JK_NN_PROFILED
                       ? NULL
                       : "One run of a network cannot supply it. Fit with --method auto, or "
                         "use a table from `collect`.",
                   "%s: the column '%s' is empty, and %s needs it", table->name,
                   table->columns[__builtin_ctz(empty)].heading, user);
}

jk_phrase jk_nn_truth_phrase(jk_nn_truth truth)
{
    unsigned parts = JK_ROLE_BIT(JK_ROLE_CPU) | JK_ROLE_BIT(JK_ROLE_GPU);
    jk_energy total = {.origin = truth.origin, .covers = truth.covers};
    total.lacks = truth.covers & parts && __builtin_popcount(truth.covers) == 1 ? parts : 0;
    jk_phrase phrase = jk_say_total(&total);
    char pue[64];
    if (truth.pue != 1)
        jk_add_note(&phrase, jk_format(pue, sizeof pue, "times a PUE of %g", truth.pue));
    return phrase;
}
