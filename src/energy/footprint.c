#include "energy/footprint.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

static const double joules_per_kwh = 3.6e6;

static double given(double value)
{
    return value > 0 ? value : NAN;
}

jk_status jk_take_tariff(jk_result *result, const jk_analysis_options *options, jk_error **error)
{
    if (!(options->price_per_kwh >= 0 && options->carbon_g_per_kwh >= 0) ||
        isinf(options->price_per_kwh + options->carbon_g_per_kwh))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "a price and a carbon intensity must be positive numbers");
    if (options->pue != 0 && !(options->pue >= 1 && isfinite(options->pue)))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "a PUE is the facility's energy over the computers', so it is 1 or more");
    result->tariff = (jk_tariff){
        .asked = options->price_per_kwh > 0 || options->carbon_g_per_kwh > 0 || options->pue > 0,
        .price_per_kwh = given(options->price_per_kwh),
        .currency =
            jk_names_keep(&result->about->names,
                          options->currency && *options->currency ? options->currency : NULL),
        .carbon_g_per_kwh = given(options->carbon_g_per_kwh),
        .pue = fmax(1, options->pue)};
    return JK_OK;
}

static jk_footprint footprint_of(const jk_energy *total, const jk_tariff *tariff)
{
    double kwh = tariff->pue / joules_per_kwh;
    double price = kwh * tariff->price_per_kwh;
    double carbon = kwh * tariff->carbon_g_per_kwh;
    return (jk_footprint){.size = sizeof(jk_footprint),
                          .pue = tariff->pue,
                          .energy_kwh = total->energy_j * kwh,
                          .currency = tariff->currency,
                          .cost = total->energy_j * price,
                          .cost_low = total->low_j * price,
                          .cost_high = total->high_j * price,
                          .co2e_g = total->energy_j * carbon,
                          .co2e_low_g = total->low_j * carbon,
                          .co2e_high_g = total->high_j * carbon};
}

bool jk_add_footprints(jk_result *result)
{
    if (!result->tariff.asked)
        return true;
    if (!result->sheet.figures->has_total)
        jk_trace_warn(result->about, "without a total there is no cost and no CO2e");
    jk_sheet *sheet = NULL;
    for (size_t s = 0; (sheet = jk_result_sheet(result, s)); s++) {
        if (!sheet->footprints)
            sheet->footprints = calloc(sheet->count + 1, sizeof *sheet->footprints);
        if (!sheet->footprints)
            return false;
        for (size_t i = 0; i < sheet->count && sheet->figures[i].has_total; i++) {
            sheet->footprints[i] = footprint_of(&sheet->figures[i].total, &result->tariff);
            sheet->figures[i].footprint = &sheet->footprints[i];
        }
    }
    return true;
}
