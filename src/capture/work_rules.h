/* The work of a run, as the user stated it or as the command's output shows it. */
#pragma once

#include <joulekit/jobs.h>
#include <joulekit/marks.h>

#include "base/array.h"

typedef struct jk_work_rule {
    char unit[JK_NAME_MAX + 1];
    double amount; /* stated, or counted so far in this run */
    bool matched;
    struct jk_pattern *pattern; /* NULL where it is stated */
} jk_work_rule;

typedef JK_ARRAY(jk_work_rule) jk_work_rules;

/* Free them even after a failure. */
JK_MUST_CHECK jk_status jk_work_rules_parse(jk_work_rules *rules, const jk_run_options *options,
                                            jk_error **error);
void jk_work_rules_free(jk_work_rules *rules);

bool jk_work_rules_need_output(const jk_work_rules *rules);

/* Counts the matches in one line of output. */
void jk_work_rules_scan(jk_work_rules *rules, const char *line, size_t length);
