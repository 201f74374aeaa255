#pragma once

#include "energy/reference.h"

struct jk_comparison {
    jk_result *result; /* the sensor's; its notes are the comparison's too */
    jk_truth truth;    /* without its curve */
    JK_ARRAY(jk_deviation) deviations;
};
