#include "capture/work_rules.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

typedef struct jk_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
} pattern;

static jk_status compile(jk_work_rule *rule, const char *text, jk_error **error)
{
    int code = 0;
    size_t offset = 0;
    rule->pattern = calloc(1, sizeof *rule->pattern);
    if (!rule->pattern)
        return jk_fail_memory(error);
    rule->pattern->code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL);
    if (!rule->pattern->code) {
        PCRE2_UCHAR reason[256];
        pcre2_get_error_message(code, reason, sizeof reason);
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "'%s' is no regular expression: %s at character %zu", text,
                       (const char *)reason, offset);
    }
    rule->pattern->match = pcre2_match_data_create_from_pattern(rule->pattern->code, NULL);
    return rule->pattern->match ? JK_OK : jk_fail_memory(error);
}

static jk_status add_rule(jk_work_rules *rules, const char *text, bool from_output,
                          jk_error **error)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1] || equals - text > JK_NAME_MAX)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "'%s' is not UNIT=%s", text,
                       from_output ? "REGEX" : "N");
    if (!JK_PUSH(*rules, (jk_work_rule){.matched = !from_output}))
        return jk_fail_memory(error);
    jk_work_rule *rule = &rules->items[rules->count - 1];
    jk_format(rule->unit, sizeof rule->unit, "%.*s", (int)(equals - text), text);
    if (from_output)
        return compile(rule, equals + 1, error);
    JK_TRY(jk_quantity_parse(equals + 1, JK_QUANTITY_COUNT, &rule->amount, error));
    if (rule->amount <= 0)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "'%s': work must be more than 0", text);
    return JK_OK;
}

jk_status jk_work_rules_parse(jk_work_rules *rules, const jk_run_options *options, jk_error **error)
{
    for (const char *const *text = options->work; text && *text; text++)
        JK_TRY(add_rule(rules, *text, false, error));
    for (const char *const *text = options->work_from; text && *text; text++)
        JK_TRY(add_rule(rules, *text, true, error));
    return JK_OK;
}

void jk_work_rules_free(jk_work_rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        pattern *own = rules->items[i].pattern;
        if (own) {
            pcre2_match_data_free(own->match);
            pcre2_code_free(own->code);
        }
        free(own);
    }
    free(rules->items);
}

bool jk_work_rules_need_output(const jk_work_rules *rules)
{
    return rules->count && rules->items[rules->count - 1].pattern;
}

static void scan(jk_work_rule *rule, const char *line, size_t length)
{
    const pattern *own = rule->pattern;
    const size_t *bounds = pcre2_get_ovector_pointer(own->match);
    bool has_group = pcre2_get_ovector_count(own->match) > 1;
    for (size_t from = 0; from<length; from = bounds[1]> from ? bounds[1] : from + 1) {
        int groups = pcre2_match(own->code, (PCRE2_SPTR)line, length, from, PCRE2_NOTEMPTY,
                                 own->match, NULL);
        if (groups < 1)
            return;
        /* Of alternatives with a group each, the one that matched has the number. */
        int group = 1;
        while (group < groups && bounds[2 * (size_t)group] == PCRE2_UNSET)
            group++;
        char text[128] = "";
        double amount = 1;
        if (group < groups)
            jk_format(text, sizeof text, "%.*s",
                      (int)(bounds[2 * group + 1] - bounds[2 * (size_t)group]),
                      line + bounds[2 * (size_t)group]);
        if (!has_group || (jk_number_parse(jk_text_trim(text), &amount) && amount >= 0)) {
            rule->amount += amount;
            rule->matched = true;
        }
    }
}

void jk_work_rules_scan(jk_work_rules *rules, const char *line, size_t length)
{
    for (size_t i = 0; i < rules->count; i++)
        if (rules->items[i].pattern)
            scan(&rules->items[i], line, length);
}
