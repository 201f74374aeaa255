/* The units of ncu and nvprof, which each scale a metric as suits its size. */
#pragma once

#include <stdbool.h>

typedef struct jk_metric_unit {
    double scale; /* to bytes, seconds and single events */
    bool is_percent;
    bool is_time;
    bool is_ratio; /* of two things, or a rate */
} jk_metric_unit;

jk_metric_unit jk_metric_unit_of(const char *symbol);
