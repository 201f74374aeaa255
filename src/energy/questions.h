/* Work on every interval of many questions. */
#pragma once

#include "energy/doubt.h"

/* Visits each question's intervals in their order and on one thread, so that sums over them do not
 * depend on the number of cores. Different questions may be visited side by side. */
void jk_each_interval(const jk_question *questions, size_t count,
                      void (*visit)(void *context, size_t question, size_t interval),
                      void *context);

/* What jk_curve_tally gives for each question. NULL without memory; the caller frees it. */
jk_tally *jk_tally_questions(const jk_curve *curve, const jk_question *questions, size_t count);
