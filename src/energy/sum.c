/* Energies added up: a run's parts, or a job's nodes. */
#include <math.h>

#include "energy/result.h"

static unsigned roles_lacking(unsigned covers)
{
    const unsigned whole = JK_ROLE_BIT(JK_ROLE_MODULE) | JK_ROLE_BIT(JK_ROLE_SYSTEM);
    const unsigned usual =
        JK_ROLE_BIT(JK_ROLE_CPU) | JK_ROLE_BIT(JK_ROLE_GPU) | JK_ROLE_BIT(JK_ROLE_DRAM);
    /* Of a column that could be anything, nobody can say what it leaves out. */
    return covers & whole || covers == JK_ROLE_BIT(JK_ROLE_OTHER) ? 0 : usual & ~covers;
}

static void add_numbers(jk_energy *total, const jk_energy *part)
{
    /* Bounds are added as they are, since the parts' errors may well go the same way. */
    total->low_j += part->low_j;
    total->high_j += part->high_j;
    total->noise_j += part->noise_j;
    total->energy_j += part->energy_j;
    total->raw_energy_j += part->raw_energy_j;
    total->mean_w += part->mean_w;
    total->attributed_j += part->attributed_j;
    total->idle_w += part->idle_w;
    total->above_idle_j += part->above_idle_j;
    total->tolerance_pct = isnan(part->tolerance_pct) || isnan(total->tolerance_pct)
                               ? NAN
                               : fmax(total->tolerance_pct, part->tolerance_pct);
}

void jk_total_add(jk_total *total, const jk_energy *part)
{
    jk_energy *sum = &total->energy;
    total->origin = part->origin > total->origin ? part->origin : total->origin;
    total->shared |= part->shared;
    total->incomplete |= part->status == JK_ENERGY_MISSING;
    if (part->status == JK_ENERGY_MISSING)
        return;
    total->lacks |= part->lacks;
    if (total->count++ == 0) {
        *sum = *part;
        return;
    }
    add_numbers(sum, part);
    sum->covers |= part->covers;
    sum->status = part->status > sum->status ? part->status : sum->status;
    sum->method = part->method == sum->method ? part->method : JK_METHOD_AUTO;
}

jk_energy jk_total_finish(const jk_total *total)
{
    jk_energy sum = total->count ? total->energy : jk_energy_unknown();
    if (total->incomplete)
        jk_mark_partial(&sum);
    sum.channel = NULL;
    sum.origin = total->origin;
    sum.shared = total->shared;
    sum.in_total = true;
    sum.lacks = total->lacks | roles_lacking(sum.covers);
    return sum;
}

void jk_mark_partial(jk_energy *energy)
{
    if (energy->status == JK_ENERGY_OK)
        energy->status = JK_ENERGY_PARTIAL;
    if (energy->status != JK_ENERGY_MISSING)
        energy->high_j = INFINITY;
}

void jk_mark_incomplete(jk_result *result)
{
    for (size_t i = 0; i < result->sheet.count; i++)
        jk_mark_partial(&result->sheet.figures[i].total);
}
