/* The forms that report.c chooses among. Each is false if memory ran out. */
#pragma once

#include <joulekit/calibration.h>

#include "energy/result.h"
#include "trace/words.h"

extern const jk_words jk_methods;
extern const jk_words jk_statuses;

bool jk_result_text(const jk_result *result, bool verbose, FILE *stream);
bool jk_result_json(const jk_result *result, FILE *stream);
bool jk_channels_text(const jk_trace *trace, bool verbose, FILE *stream);
bool jk_counters_text(const jk_trace *trace, FILE *stream);
bool jk_channels_json(const jk_trace *trace, FILE *stream);

/* Some of its entries, as a profile. */
bool jk_calibration_json(const jk_calibration *calibration, size_t first, size_t count,
                         FILE *stream);

/* Why sensors could not be read. Those that do not exist are left out unless `absent_too`. */
void jk_unavailable_text(const jk_trace *trace, bool absent_too, FILE *stream);
void jk_warnings_text(const jk_trace *trace, FILE *stream);
