/* The model as JSON. */
#pragma once

#include <jansson.h>

#include "model/power/model.h"

#define JK_MODEL_FORMAT "joulekit-power-model"

enum {
    JK_MODEL_VERSION = 1
};

/* `name` is for messages. The caller frees the model. */
JK_MUST_CHECK jk_status jk_model_from_json(const json_t *file, const char *name, jk_model **model,
                                           jk_error **error);

/* These give NULL without memory. */
json_t *jk_model_to_json(const jk_model *model);
json_t *jk_columns_to_json(const jk_taken *columns);
