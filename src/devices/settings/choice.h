/* From "gpu=408MHz,612MHz" to knobs and the values that they offer. */
#pragma once

#include "devices/settings/knob.h"

/* The choice lives as long as the knobs. */
JK_MUST_CHECK jk_status jk_choose(jk_knobs *knobs, jk_setting_kind kind, const char *text,
                                  const jk_setting_choice **choice, jk_error **error);

/* The setting's own value that `wanted` means, or NaN. */
double jk_setting_match(const jk_setting *setting, double wanted);
