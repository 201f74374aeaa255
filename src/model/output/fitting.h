#pragma once

#include "model/fit/fitting.h"
#include "model/output/parts.h"

extern const jk_words jk_searches, jk_criteria;

/* The model's members, and then the fitting's. NULL without memory. */
json_t *jk_fitting_to_json(const jk_model_fitting *fitting);
