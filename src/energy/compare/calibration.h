#pragma once

#include <joulekit/calibration.h>

#include "energy/profile.h"

typedef struct jk_calibration_entry {
    jk_calibrated_channel found;
    jk_profile_entry profile;
} jk_calibration_entry;

struct jk_calibration {
    jk_trace *about; /* its channels and warnings */
    JK_ARRAY(jk_calibration_entry) entries;
};
