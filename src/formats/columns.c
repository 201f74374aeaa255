#include "formats/columns.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "table/moment.h"
#include "table/pattern.h"

#define TIME_WORDS \
    "time times timestamp timestamps stamp t ts elapsed datetime date zeit tiempo temps"
#define POWER_WORDS "power pwr watt watts wattage leistung potencia puissance"
#define LIMIT_WORDS "limit cap tdp tgp budget max min maximum minimum default target"
#define PULSE_WORDS "pulse pulses trigger trig sync gpio marker frame"
/* A column with no unit is taken as watts, unless it is plainly something else. */
#define OTHER_WORDS                                                                        \
    "temp temperature util utilization utilisation usage load clock clocks clk freq "      \
    "frequency fan mem memory index idx id no nr number n row sample step iter iteration " \
    "epoch run count unnamed voltage volt current energy delta duration interval period "  \
    "pstate state speed percent factor loss accuracy pid rank " TIME_WORDS " " LIMIT_WORDS

bool jk_is_power_draw(const jk_heading *heading)
{
    const char *words = heading->words;
    return strcmp(words, "power draw") == 0 || strcmp(words, "power draw instant") == 0 ||
           strcmp(words, "power draw average") == 0;
}

static bool has_unit(const jk_heading *heading, jk_quantity quantity)
{
    return heading->unit && heading->unit->quantity == quantity;
}

static bool has_no_unit(const jk_heading *heading)
{
    return !heading->unit && !heading->foreign_unit;
}

static bool is_only(const jk_heading *heading, const char *words)
{
    char copy[JK_HEADING_SIZE];
    char *rest = NULL;
    memcpy(copy, heading->words, sizeof copy);
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (!jk_text_is_one_of(word, words))
            return false;
    return *heading->words != '\0';
}

static bool names_power(const jk_heading *heading)
{
    return has_no_unit(heading) && jk_heading_mentions(heading, POWER_WORDS) &&
           !jk_heading_mentions(heading,
                                "factor state mode percent supply brake management inforom");
}

static bool is_throttle(const jk_heading *heading)
{
    const char *words = heading->words;
    return jk_text_starts(words, "clocks") && strstr(words, " reasons ") &&
           !strstr(words, "counters") &&
           (jk_heading_mentions(heading, "slowdown cap") || strstr(words, "reasons active"));
}

static jk_column meaning_of(const jk_heading *heading)
{
    if (is_throttle(heading))
        return (jk_column){.use = JK_COLUMN_READING, .quantity = JK_QUANTITY_THROTTLE};
    bool power = has_unit(heading, JK_QUANTITY_POWER) || names_power(heading);
    if (power && jk_heading_mentions(heading, LIMIT_WORDS))
        return (jk_column){.use = jk_heading_mentions(heading, "limit cap") ? JK_COLUMN_LIMIT
                                                                            : JK_COLUMN_UNUSED};
    if (power)
        return (jk_column){JK_COLUMN_READING, JK_QUANTITY_POWER, .assumed_unit = !heading->unit};
    if (has_no_unit(heading) && jk_heading_mentions(heading, "temp temperature") &&
        !jk_heading_mentions(heading, "tlimit"))
        return (jk_column){.use = JK_COLUMN_READING, .quantity = JK_QUANTITY_TEMPERATURE};
    if (has_no_unit(heading) && jk_heading_mentions(heading, PULSE_WORDS) &&
        is_only(heading, PULSE_WORDS " pin line signal"))
        return (jk_column){.use = JK_COLUMN_READING, .quantity = JK_QUANTITY_COUNT};
    if (!heading->unit || has_unit(heading, JK_QUANTITY_TIME) ||
        jk_heading_mentions(heading, LIMIT_WORDS " capacity remaining"))
        return (jk_column){0};
    return (jk_column){.use = JK_COLUMN_READING, .quantity = heading->unit->quantity};
}

static const jk_column_rule *find_rule(const jk_tool *tool, const char *name, long *number)
{
    for (const jk_column_rule *rule = tool->rules; rule->names; rule++)
        if (jk_pattern_matches(rule->names, name, strlen(name), number))
            return rule;
    return NULL;
}

/* A name that comes again is the same reading of the next socket or GPU. */
static long count_namesakes(const jk_table *table, size_t column)
{
    long count = 0;
    for (size_t i = 0; i < column; i++)
        count += jk_text_is(table->headings[i].name, table->headings[column].name);
    return count;
}

static jk_column meaning_by_rule(const jk_tool *tool, jk_table *table, size_t index)
{
    jk_heading *heading = &table->headings[index];
    long number = -1;
    const jk_column_rule *rule = find_rule(tool, heading->name, &number);
    if (!rule) {
        jk_column column = meaning_of(heading);
        return jk_column_is_energy(&column) && heading->unit ? column : (jk_column){0};
    }
    if (!rule->unit)
        return (jk_column){0};
    if (strcmp(rule->unit, JK_LIMIT) == 0)
        return (jk_column){.use = JK_COLUMN_LIMIT};
    const jk_unit *unit = jk_unit_find(rule->unit);
    jk_heading_assume_unit(heading, unit);
    jk_column column = {JK_COLUMN_READING, unit ? unit->quantity : JK_QUANTITY_THROTTLE,
                        .rule = rule, .part = rule->part};
    if (rule->part)
        column.number = number >= 0 ? number : count_namesakes(table, index);
    return column;
}

size_t jk_column_like(const jk_table *table, const char *patterns)
{
    for (size_t i = 0; i < table->columns; i++)
        if (jk_is_like(table->headings[i].name, patterns))
            return i;
    return JK_NO_INDEX;
}

unsigned jk_columns_uses(const jk_heading *heading, const void *options)
{
    const char *const *named = ((const jk_read_options *)options)->columns;
    for (unsigned i = 0; named && named[i]; i++)
        if (jk_override_names(named[i], heading))
            return 4U << i % 16;
    jk_column column = meaning_of(heading);
    if (column.use == JK_COLUMN_READING && column.quantity <= JK_QUANTITY_CURRENT)
        return 1;
    return has_unit(heading, JK_QUANTITY_TIME) || jk_heading_mentions(heading, TIME_WORDS) ? 2 : 0;
}

/* "time_s" is surer than a column of dates, which is surer than "inference_time_ms". */
static int time_rank(const jk_table *table, size_t column)
{
    const jk_heading *heading = &table->headings[column];
    jk_moment moment;
    bool timed = has_unit(heading, JK_QUANTITY_TIME);
    bool plain = is_only(heading, TIME_WORDS
                         " unix epoch relative rel since start wall in sec secs seconds") &&
                 (timed || jk_heading_mentions(heading, TIME_WORDS));
    if (jk_moment_parse(jk_cell(&table->row, column), &moment))
        return moment.cycle_ns ? 4 : 5;
    if (jk_heading_mentions(heading, "delta duration interval period latency") ||
        !jk_cell_is_data(jk_cell(&table->row, column)))
        return plain && !jk_heading_mentions(heading, "date");
    if (plain)
        return timed ? 6 : 3;
    return timed || (has_no_unit(heading) && jk_heading_mentions(heading, "time timestamp")) ? 2
                                                                                             : 0;
}

static void find_time(jk_columns *columns, const jk_table *table, const jk_tool *tool)
{
    int best = 0;
    if (columns->time == JK_NO_INDEX)
        columns->time = jk_column_like(table, tool->times);
    bool named = columns->time != JK_NO_INDEX || tool->times;
    for (size_t i = 0; i < table->columns && !named; i++)
        if (!columns->items[i].named && time_rank(table, i) > best) {
            best = time_rank(table, i);
            columns->time = i;
        }
    if (columns->time == JK_NO_INDEX)
        return;
    columns->items[columns->time].use = JK_COLUMN_UNUSED;
    for (size_t i = 0; i < table->columns && time_rank(table, columns->time) == 4; i++) {
        char both[256];
        jk_moment moment;
        jk_format(both, sizeof both, "%s %s", jk_cell(&table->row, i),
                  jk_cell(&table->row, columns->time));
        if (i != columns->time && jk_moment_parse(both, &moment) && !moment.cycle_ns)
            columns->date = i;
    }
}

static size_t count_sources(const jk_columns *columns, const jk_table *table, size_t *last)
{
    size_t count = 0;
    for (size_t i = 0; i < table->columns; i++)
        if (jk_column_is_energy(&columns->items[i])) {
            count++;
            *last = i;
        }
    return count;
}

static bool has_energy(const jk_columns *columns, const jk_table *table)
{
    size_t last = 0;
    return columns->product_count || count_sources(columns, table, &last);
}

static void find_gpu_columns(jk_columns *columns, const jk_table *table)
{
    for (size_t i = table->columns; i-- > 0;) {
        const jk_heading *heading = &table->headings[i];
        const char *cell = jk_cell(&table->row, i);
        if (columns->items[i].use != JK_COLUMN_UNUSED || i == columns->time || heading->unit)
            continue;
        if (is_only(heading, "gpu device sensor channel rail id index uuid pci bus serial") &&
            (columns->nvidia || !is_only(heading, "id index")))
            columns->device = i;
        if ((is_only(heading, "gpu name") && jk_heading_mentions(heading, "name")) ||
            jk_text_starts(cell, "NVIDIA ") || jk_text_starts(cell, "Tesla "))
            columns->model = i;
        if (strcmp(heading->words, "driver version") == 0)
            columns->driver = i;
    }
}

/* A table with durations or sizes in it is some profiler's, and its bare numbers are no watts. */
static bool is_plain_log(const jk_columns *columns, const jk_table *table)
{
    for (size_t i = 0; i < table->columns; i++)
        if (i != columns->time &&
            (table->headings[i].foreign_unit || has_unit(&table->headings[i], JK_QUANTITY_TIME)))
            return false;
    return columns->time != JK_NO_INDEX;
}

static void take_bare_numbers_as_watts(jk_columns *columns, const jk_table *table)
{
    for (size_t i = 0; i < table->columns; i++) {
        const jk_heading *heading = &table->headings[i];
        if (i != columns->time && i != columns->date && *heading->words && has_no_unit(heading) &&
            columns->items[i].use == JK_COLUMN_UNUSED &&
            !jk_heading_mentions(heading, OTHER_WORDS) && jk_cell_is_data(jk_cell(&table->row, i)))
            columns->items[i] =
                (jk_column){JK_COLUMN_READING, JK_QUANTITY_POWER, .assumed_unit = true};
    }
}

static bool names_factor(const jk_columns *columns, const jk_table *table)
{
    for (size_t i = 0; i < table->columns; i++)
        if (columns->items[i].named && jk_column_reads(&columns->items[i], JK_QUANTITY_CURRENT))
            return true;
    return false;
}

/* The volts and amps of a tool with rules are of many things, or alternate, so only the user can
 * say that their product is a power. */
static jk_status find_other_power(jk_columns *columns, const jk_table *table, const jk_tool *tool,
                                  jk_error **error)
{
    if (!tool->rules || names_factor(columns, table))
        JK_TRY(jk_products_find(columns, table, error));
    if (!tool->header && !columns->product_count && is_plain_log(columns, table))
        take_bare_numbers_as_watts(columns, table);
    if (has_energy(columns, table) || columns->pulse_named)
        return JK_OK;
    char known[1024];
    return jk_fail(error, JK_ERROR_INPUT, tool->remedy,
                   "%s: there is no power or energy column; its columns are %s", table->name,
                   jk_table_list_columns(table, known, sizeof known));
}

/* With no header, nvidia-smi is known by its stamps and its one column of "18.81 W". */
static void recognise_nvidia(jk_columns *columns, jk_table *table)
{
    size_t power = 0;
    bool alone = count_sources(columns, table, &power) == 1 &&
                 columns->items[power].quantity == JK_QUANTITY_POWER;
    const char *stamp = jk_cell(&table->row, columns->time);
    bool its_stamp = strlen(stamp) == 23 && stamp[4] == '/' && stamp[19] == '.';
    if (!table->layout.has_header && alone && (its_stamp || columns->nvidia)) {
        const jk_unit *unit = table->headings[power].unit;
        jk_heading_parse(&table->headings[power], "power.draw");
        table->headings[power].unit = unit;
    }
    for (size_t i = 0; i < table->columns; i++)
        if (jk_is_power_draw(&table->headings[i])) {
            columns->nvidia = true;
            columns->items[i].assumed_unit = false;
        }
}

jk_status jk_columns_find(jk_columns *columns, jk_table *table, const jk_tool *tool,
                          const jk_read_options *options, jk_error **error)
{
    columns->time = columns->date = columns->model = columns->driver = JK_NO_INDEX;
    columns->device = jk_column_like(table, tool->devices);
    columns->items = calloc(table->columns + 1, sizeof *columns->items);
    if (!columns->items)
        return jk_fail_memory(error);
    for (size_t i = 0; i < table->columns; i++)
        columns->items[i] =
            tool->rules ? meaning_by_rule(tool, table, i) : meaning_of(&table->headings[i]);
    JK_TRY(jk_overrides_apply(columns, table, options->columns, error));
    find_time(columns, table, tool);
    if (!has_energy(columns, table))
        JK_TRY(find_other_power(columns, table, tool, error));
    if (!tool->header) {
        recognise_nvidia(columns, table);
        find_gpu_columns(columns, table);
    }
    return JK_OK;
}
