#include "model/training/metric_units.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

static double time_scale(const char *symbol)
{
    char shortened[32];
    /* ncu writes "usecond". */
    const jk_unit *unit = jk_unit_find(*symbol && jk_text_is(symbol + 1, "second")
                                           ? jk_format(shortened, sizeof shortened, "%cs", *symbol)
                                           : symbol);
    return unit && unit->quantity == JK_QUANTITY_TIME ? unit->scale : NAN;
}

/* nvprof's KB is 1,024 bytes, and ncu's Kbyte 1,000. */
static double part_scale(const char *symbol)
{
    static const char prefixes[] = "kmgtp";
    const char *prefix = *symbol ? strchr(prefixes, *symbol | 0x20) : NULL;
    if (!isnan(time_scale(symbol)))
        return time_scale(symbol);
    if (!prefix)
        return 1;
    double power = (double)(prefix - prefixes + 1);
    if (jk_text_is(symbol + 1, "B"))
        return pow(1024, power);
    return jk_text_is_one_of(symbol + 1, "byte bytes hz cycle inst sector request")
               ? pow(1e3, power)
               : 1;
}

jk_metric_unit jk_metric_unit_of(const char *symbol)
{
    char above[64];
    const char *slash = strchrnul(symbol, '/');
    jk_format(above, sizeof above, "%.*s", (int)(slash - symbol), symbol);
    return (jk_metric_unit){.scale = part_scale(above) / (*slash ? part_scale(slash + 1) : 1),
                            .is_percent = *symbol == '%',
                            .is_time = !*slash && !isnan(time_scale(above)),
                            .is_ratio = *slash || jk_text_has(above, "hz")};
}
