#pragma once

#include "energy/compare/reference.h"
#include "trace/rig.h"

struct jk_comparison {
    jk_result *result; /* the sensor's; its notes are the comparison's too */
    jk_truth truth;    /* without its curve */
    jk_rig rig;        /* if that names the ground truth; its channels are not to be used */
    JK_ARRAY(jk_deviation) deviations;
};
