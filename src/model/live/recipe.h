/* How a recording carries a model: as the recipe of a channel's formula. The formula's inputs are
 * the model's counters in order, and then the states that the recipe lists. */
#pragma once

#include <jansson.h>

#include "model/live/channels.h"
#include "model/power/model.h"

typedef struct jk_recipe {
    jk_model *model;
    const jk_track *counters[JK_MOST_INPUTS];
    const jk_track *states[JK_STATES]; /* NULL where none was recorded */
} jk_recipe;

/* The counters and the states together must fit the inputs. False without memory. The caller
 * releases the formula's recipe. */
bool jk_recipe_to_formula(const jk_recipe *recipe, jk_formula *formula);

/* The caller frees the model, even after a failure. */
JK_MUST_CHECK jk_status jk_recipe_from_track(jk_recipe *recipe, const jk_trace *trace,
                                             const jk_track *track, jk_error **error);

/* Whether the model's counter is a percentage, where its channel gives a part of 1. */
bool jk_counter_is_percent(const jk_counter *counter);
