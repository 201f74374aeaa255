/* Money and CO2e for a total, from the user's own figures. */
#pragma once

#include "energy/result.h"

/* Checks the options' figures, and keeps them in the result. */
JK_MUST_CHECK jk_status jk_take_tariff(jk_result *result, const jk_analysis_options *options,
                                       jk_error **error);

/* Gives every total its footprint afresh, if one was asked for. False without memory. */
bool jk_add_footprints(jk_result *result);
