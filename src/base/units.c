#include "base/units.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

/* Case is ignored because files get upper-cased, and nothing measured here draws megawatts. */
static const jk_unit units[] = {
    {"W watt watts", JK_QUANTITY_POWER, 1},
    {"mW mWatt mWatts milliwatt milliwatts", JK_QUANTITY_POWER, 1e-3},
    {"uW µW μW microwatt microwatts", JK_QUANTITY_POWER, 1e-6},
    {"kW kilowatt kilowatts", JK_QUANTITY_POWER, 1e3},
    {"J joule joules Ws", JK_QUANTITY_ENERGY, 1},
    {"mJ millijoule millijoules", JK_QUANTITY_ENERGY, 1e-3},
    {"uJ µJ μJ microjoule microjoules", JK_QUANTITY_ENERGY, 1e-6},
    {"kJ kilojoule kilojoules", JK_QUANTITY_ENERGY, 1e3},
    {"mWh", JK_QUANTITY_ENERGY, 3.6},
    {"Wh", JK_QUANTITY_ENERGY, 3600},
    {"kWh", JK_QUANTITY_ENERGY, 3.6e6},
    {"V volt volts", JK_QUANTITY_VOLTAGE, 1},
    {"mV millivolts", JK_QUANTITY_VOLTAGE, 1e-3},
    {"uV µV μV", JK_QUANTITY_VOLTAGE, 1e-6},
    {"A amp amps ampere amperes", JK_QUANTITY_CURRENT, 1},
    {"mA milliamps", JK_QUANTITY_CURRENT, 1e-3},
    {"uA µA μA", JK_QUANTITY_CURRENT, 1e-6},
    {"Hz", JK_QUANTITY_FREQUENCY, 1},
    {"kHz", JK_QUANTITY_FREQUENCY, 1e3},
    {"MHz", JK_QUANTITY_FREQUENCY, 1e6},
    {"GHz", JK_QUANTITY_FREQUENCY, 1e9},
    {"C °C degC celsius", JK_QUANTITY_TEMPERATURE, 1},
    {"% pct percent", JK_QUANTITY_LOAD, 0.01},
    {"s sec secs second seconds", JK_QUANTITY_TIME, 1},
    {"ms msec millis millisecond milliseconds", JK_QUANTITY_TIME, 1e-3},
    {"us µs μs usec micros microsecond microseconds", JK_QUANTITY_TIME, 1e-6},
    {"ns nsec nanos nanosecond nanoseconds", JK_QUANTITY_TIME, 1e-9},
    {"min mins minute minutes", JK_QUANTITY_TIME, 60},
    {"h hr hour hours", JK_QUANTITY_TIME, 3600},
    {"day days", JK_QUANTITY_TIME, 86400},
};

const jk_unit *jk_unit_find(const char *symbol)
{
    for (size_t i = 0; i < JK_LENGTH(units); i++)
        if (jk_text_is_one_of(symbol, units[i].spellings))
            return &units[i];
    return NULL;
}

const char *jk_unit_symbol(jk_quantity quantity)
{
    static const char *const symbols[] = {"W", "J", "V", "A", "Hz", "°C", "", "", "s", ""};
    return (size_t)quantity < JK_LENGTH(symbols) ? symbols[quantity] : "";
}

static const char *example_of(jk_quantity quantity)
{
    switch (quantity) {
    case JK_QUANTITY_TIME:
        return "a time with its unit, such as 10ms, 2s or 5min";
    case JK_QUANTITY_POWER:
        return "a power with its unit, such as 250W or 500mW";
    case JK_QUANTITY_LOAD:
        return "a percentage, such as 5%";
    case JK_QUANTITY_COUNT:
        return "a number";
    default:
        return "a number with a unit that suits it";
    }
}

jk_status jk_quantity_parse(const char *text, jk_quantity quantity, double *value, jk_error **error)
{
    if (!text || !value)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "no quantity was given");
    /* "1,500s" could be either of two numbers, so commas are not taken at all. */
    const char *rest = strchr(text, ',') ? NULL : jk_number_scan(text, '.', value);
    if (rest && !*rest && (*value == 0 || quantity == JK_QUANTITY_COUNT))
        return JK_OK;
    const jk_unit *unit = rest ? jk_unit_find(rest + (*rest == ' ')) : NULL;
    if (!unit || unit->quantity != quantity || !isfinite(*value * unit->scale))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "'%s' is not %s", text,
                       example_of(quantity));
    *value *= unit->scale;
    return JK_OK;
}

static jk_shown three_digits(double value, const char *prefix, const char *symbol)
{
    jk_shown shown;
    double size = fabs(value);
    int decimals = size >= 99.95 || size == 0 ? 0 : size >= 9.995 ? 1 : 2;
    if (size >= 1e9 || (size > 0 && size < 0.9995))
        jk_format(shown.text, sizeof shown.text, "%.3g", value);
    else
        jk_format(shown.text, sizeof shown.text, "%.*f", decimals, value);
    if (*symbol) {
        jk_text_append(shown.text, sizeof shown.text, " ", prefix);
        jk_text_append(shown.text, sizeof shown.text, "", symbol);
    }
    return shown;
}

jk_shown jk_show(double value, jk_quantity quantity)
{
    static const char *const prefixes[] = {"n", "µ", "m", "", "k", "M", "G"};
    const char *symbol = jk_unit_symbol(quantity);
    if (!isfinite(value))
        return (jk_shown){"-"};
    if (quantity == JK_QUANTITY_LOAD)
        return three_digits(round(1000 * value) / 10, "", "%");
    if (quantity == JK_QUANTITY_TIME && fabs(value) >= 7200)
        return three_digits(value / 3600, "", "h");
    if (quantity == JK_QUANTITY_TIME && fabs(value) >= 600)
        return three_digits(value / 60, "", "min");
    if (!*symbol || quantity == JK_QUANTITY_TEMPERATURE || value == 0)
        return three_digits(value, "", symbol);
    size_t prefix = 3;
    for (; fabs(value) >= 999.5 && prefix + 1 < JK_LENGTH(prefixes); prefix++)
        value /= 1000;
    for (; fabs(value) < 0.9995 && prefix > 0; prefix--)
        value *= 1000;
    return three_digits(value, prefixes[prefix], symbol);
}
