/* Which column of volts goes with which of amps. */
#include "base/error.h"
#include "base/text.h"
#include "formats/columns.h"

typedef struct factors {
    size_t columns[JK_MOST_PRODUCTS];
    size_t count; /* may be more than are listed */
    bool named;
} factors;

/* Those that the user named, in that order; or else all, from left to right. */
static factors find_factors(const jk_columns *columns, const jk_table *table, jk_quantity quantity)
{
    factors found = {0};
    for (size_t i = 0; i < table->columns; i++)
        found.named |= jk_column_reads(&columns->items[i], quantity) && columns->items[i].named;
    for (size_t i = 0; i < table->columns; i++) {
        const jk_column *column = &columns->items[i];
        if (!jk_column_reads(column, quantity) || (found.named && !column->named))
            continue;
        size_t place = found.count++;
        if (place >= JK_MOST_PRODUCTS)
            continue;
        for (; place && columns->items[found.columns[place - 1]].named > column->named; place--)
            found.columns[place] = found.columns[place - 1];
        found.columns[place] = i;
    }
    return found;
}

jk_status jk_products_find(jk_columns *columns, const jk_table *table, jk_error **error)
{
    factors volts = find_factors(columns, table, JK_QUANTITY_VOLTAGE);
    factors amps = find_factors(columns, table, JK_QUANTITY_CURRENT);
    if (volts.count == 0 || amps.count == 0)
        return JK_OK;
    /* Several wires of one supply share its voltage, but only the user can know that they do. */
    bool shared = volts.count == 1 && (volts.named || amps.named);
    char known[1024];
    if (amps.count > JK_MOST_PRODUCTS)
        return jk_fail(error, JK_ERROR_INPUT, "Name some with --column current=NAME.",
                       "%s: it has more than %d currents to multiply", table->name,
                       JK_MOST_PRODUCTS);
    if (volts.count != amps.count && !shared)
        return jk_fail(error, JK_ERROR_INPUT,
                       "Name them in pairs: --column voltage=NAME --column current=NAME.",
                       "%s: it is not clear which of %zu voltage(s) go with which of %zu "
                       "current(s); its columns are %s",
                       table->name, volts.count, amps.count,
                       jk_table_list_columns(table, known, sizeof known));
    for (size_t i = 0; i < amps.count; i++)
        columns->products[i] = (jk_product){volts.columns[shared ? 0 : i], amps.columns[i]};
    columns->product_count = amps.count;
    return JK_OK;
}
