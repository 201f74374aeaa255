#include "model/live/recipe.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "model/power/file.h"
#include "trace/head.h"

bool jk_recipe_to_formula(const jk_recipe *recipe, jk_formula *formula)
{
    json_t *states = json_array();
    size_t count = 0;
    *formula = (jk_formula){.kind = JK_FORMULA_MODEL};
    for (; count < recipe->model->counter_count; count++)
        formula->inputs[count] = recipe->counters[count]->channel.id;
    for (unsigned i = 0; i < JK_STATES; i++) {
        if (!recipe->states[i])
            continue;
        formula->inputs[count++] = recipe->states[i]->channel.id;
        states = jk_json_append(states, json_string(jk_word(&jk_uses, JK_USE_FREQUENCY + i)));
    }
    formula->recipe =
        json_pack("{so so}", "states", states, "model", jk_model_to_json(recipe->model));
    return formula->recipe != NULL;
}

jk_status jk_recipe_from_track(jk_recipe *recipe, const jk_trace *trace, const jk_track *track,
                               jk_error **error)
{
    const jk_formula *formula = &track->formula;
    const json_t *states = json_object_get(formula->recipe, "states");
    *recipe = (jk_recipe){0};
    JK_TRY(jk_model_from_json(json_object_get(formula->recipe, "model"), track->channel.id,
                              &recipe->model, error));
    size_t counters = recipe->model->counter_count;
    for (size_t i = 0; i < counters + json_array_size(states); i++) {
        const jk_track *input =
            i < JK_MOST_INPUTS ? jk_trace_find(trace, formula->inputs[i]) : NULL;
        if (!input)
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: one of the model's inputs is missing",
                           track->channel.id);
        if (i < counters) {
            recipe->counters[i] = input;
            continue;
        }
        int use = jk_word_value(&jk_uses, json_string_value(json_array_get(states, i - counters)));
        if (use >= JK_USE_FREQUENCY && use < JK_USE_DURATION)
            recipe->states[use - JK_USE_FREQUENCY] = input;
    }
    return JK_OK;
}

bool jk_counter_is_percent(const jk_counter *counter)
{
    return jk_text_equal(strrchr(counter->name, ' '), JK_PERCENT_SUFFIX);
}
