/* --column ROLE=NAME[:[FACTOR]UNIT] */
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/columns.h"

typedef struct override {
    char role[32];
    char name[JK_HEADING_SIZE];
    const jk_unit *unit;
    double factor;
} override;

static override parse_override(const char *text)
{
    override parsed = {.factor = 1};
    size_t length = strcspn(text, "=");
    jk_format(parsed.role, sizeof parsed.role, "%.*s", (int)length, text);
    jk_format(parsed.name, sizeof parsed.name, "%s", text + length + (text[length] == '='));
    char *colon = strrchr(parsed.name, ':');
    if (!colon || strchr(colon, ','))
        return parsed;
    double factor = 1;
    const char *symbol = jk_number_scan(colon + 1, '.', &factor);
    parsed.unit = jk_unit_find(symbol ? symbol : colon + 1);
    if (parsed.unit) {
        *colon = '\0';
        parsed.factor = factor;
    }
    return parsed;
}

bool jk_override_names(const char *text, const jk_heading *heading)
{
    return jk_heading_is(heading, parse_override(text).name);
}

static jk_status find_role(const override *given, const char *text, jk_quantity *quantity,
                           jk_error **error)
{
    static const struct {
        const char *role;
        jk_quantity quantity;
    } roles[] = {{"time", JK_QUANTITY_TIME},
                 {"power", JK_QUANTITY_POWER},
                 {"energy", JK_QUANTITY_ENERGY},
                 {"voltage", JK_QUANTITY_VOLTAGE},
                 {"current", JK_QUANTITY_CURRENT},
                 {"temperature", JK_QUANTITY_TEMPERATURE},
                 {"frequency memory-frequency", JK_QUANTITY_FREQUENCY},
                 {"pulse", JK_QUANTITY_COUNT}};
    for (size_t i = 0; i < JK_LENGTH(roles); i++) {
        *quantity = roles[i].quantity;
        bool suits = !given->unit || (given->unit->quantity == *quantity && given->factor != 0);
        if (suits && jk_text_is_one_of(given->role, roles[i].role))
            return JK_OK;
    }
    return jk_fail(error, JK_ERROR_ARGUMENT,
                   "A log's roles are time, power, energy, voltage, current, frequency, "
                   "temperature and pulse.",
                   "'%s' is not ROLE=NAME, or ROLE=NAME:UNIT with a unit that suits it", text);
}

static void name_column(jk_column *column, jk_heading *heading, const override *given,
                        jk_quantity quantity)
{
    bool suits = heading->unit && heading->unit->quantity == quantity;
    /* What the tool's rules say of it still holds, if it is what they take it for. */
    if (!jk_column_reads(column, quantity))
        *column = (jk_column){.use = JK_COLUMN_READING, .quantity = quantity};
    if (given->unit) {
        column->given_unit = *given->unit;
        column->given_unit.scale *= given->factor;
        heading->unit = &column->given_unit;
    } else if (!suits) {
        column->ignored_unit = quantity == JK_QUANTITY_COUNT ? NULL : heading->unit;
        heading->unit = NULL;
    }
    column->assumed_unit = quantity == JK_QUANTITY_POWER && !heading->unit && !column->ignored_unit;
}

static jk_status apply_override(jk_columns *columns, jk_table *table, const char *text,
                                unsigned place, jk_error **error)
{
    override given = parse_override(text);
    jk_quantity quantity = JK_QUANTITY_COUNT;
    JK_TRY(find_role(&given, text, &quantity, error));
    char known[1024];
    size_t index = jk_table_find(table, given.name);
    if (index == JK_NO_INDEX)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s: there is no column '%s'; its columns are %s", table->name, given.name,
                       jk_table_list_columns(table, known, sizeof known));
    jk_column *column = &columns->items[index];
    name_column(column, &table->headings[index], &given, quantity);
    column->named = place;
    columns->pulse_named |= quantity == JK_QUANTITY_COUNT;
    if (quantity == JK_QUANTITY_TIME) {
        column->use = JK_COLUMN_UNUSED;
        columns->time = index;
    }
    return JK_OK;
}

jk_status jk_overrides_apply(jk_columns *columns, jk_table *table, const char *const *overrides,
                             jk_error **error)
{
    for (unsigned i = 0; overrides && overrides[i]; i++)
        JK_TRY(apply_override(columns, table, overrides[i], i + 1, error));
    /* Once the user names where the watts are, they are nowhere else. */
    bool source_named = false;
    for (size_t i = 0; i < table->columns; i++)
        source_named |=
            columns->items[i].named && columns->items[i].quantity <= JK_QUANTITY_CURRENT;
    for (size_t i = 0; source_named && i < table->columns; i++)
        if (jk_column_is_energy(&columns->items[i]) && !columns->items[i].named)
            columns->items[i].use = JK_COLUMN_UNUSED;
    return JK_OK;
}
