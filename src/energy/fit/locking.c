/* Work that repeats in step with the sensor gives every reading nearly the same mix of its kinds.
 * Their levels then rest on tiny differences in that mix, and whatever else makes the readings vary
 * passes for one. The model takes such variation as independent, and would average it away. */
#include <math.h>
#include <stdlib.h>

#include "energy/fit/fitting.h"

enum {
    MOST_READINGS = 20000
};

/* Below this part, a kind's share of the readings is too much like that of the others. */
static const double least_distinctness = 0.25;
/* And below this one, only the ends of bursts set it apart, where any misfit passes for its level.
 */
static const double blinding_distinctness = 0.02;

/* The parts of a kind's distinctness that a counter's jitter must make up to bias its level, and
 * to let the fit give its energy to another kind altogether. */
static const double noticeable_jitter = 0.02;
static const double blinding_jitter = 0.1;

typedef struct mixes {
    jk_reading *readings; /* an even choice of them */
    size_t count;
    size_t kinds;
    double *shares; /* for each kind, a column of readings; then one of the misfit, and one spare */
    double mistimed[JK_MOST_KINDS]; /* a column's change with the doubt in timing, squared */
} mixes;

static double mistiming(const jk_fitting *fit, const mixes *mix, const double *power_w,
                        const double *share)
{
    double *moved = mix->shares + (mix->kinds + 1) * mix->count;
    double most = 0;
    for (int side = -1; side <= 1; side += 2) {
        double squares = 0;
        jk_sense(jk_fitting_steps(fit, power_w), jk_fitting_response(fit), mix->readings,
                 mix->count, side * jk_fitting_delay_stdev_s(fit), moved);
        for (size_t i = 0; i < mix->count; i++)
            squares += (moved[i] - share[i]) * (moved[i] - share[i]);
        most = fmax(most, squares);
    }
    return most;
}

static void sense_columns(const jk_fitting *fit, mixes *mix, double *power_w)
{
    const jk_model *model = &fit->model;
    for (size_t k = 0; k <= mix->kinds; k++) {
        for (size_t i = 0; i < model->mesh.piece_count; i++) {
            int kind = model->mesh.pieces.items[i].kind;
            if (k < mix->kinds || kind == JK_NO_KIND)
                power_w[i] = kind == (int)k;
            else
                power_w[i] =
                    fit->power_w[i] - fit->input.centre_w - jk_model_level_w(model, (size_t)kind);
        }
        jk_sense(jk_fitting_steps(fit, power_w), jk_fitting_response(fit), mix->readings,
                 mix->count, 0, mix->shares + k * mix->count);
        if (k < mix->kinds && jk_fitting_delay_stdev_s(fit) > 0)
            mix->mistimed[k] = mistiming(fit, mix, power_w, mix->shares + k * mix->count);
    }
}

/* Finds the blend of the other kinds that best mimics kind k, and takes it from `direction`.
 * Returns what is left of k's column, squared and summed. */
static double distinct_part(const mixes *mix, size_t k, double *direction)
{
    jk_band band;
    double blend[JK_MOST_KINDS] = {0};
    bool allocated = jk_band_open(&band, 0, mix->kinds) && jk_band_shape(&band);
    for (size_t i = 0; allocated && i < mix->count + mix->kinds; i++) {
        double others[JK_MOST_KINDS] = {0};
        for (size_t j = 0; i < mix->count && j < mix->kinds; j++)
            others[j] = j == k ? 0 : mix->shares[j * mix->count + i];
        if (i >= mix->count) /* keeps a kind that is absent, or its own, at zero */
            others[i - mix->count] = 1e-4;
        jk_band_add(&band, &(jk_row){.shared_weights = others,
                                     .target = i < mix->count ? mix->shares[k * mix->count + i] : 0,
                                     .stdev = 1});
    }
    if (allocated)
        jk_band_solve(&band, blend);
    for (size_t j = 0; j < mix->kinds; j++)
        direction[j] = j == k ? 1 : -blend[j];
    double squares = allocated ? fmax(jk_band_squares(&band), 1e-12) : NAN;
    jk_band_free(&band);
    return squares;
}

/* A counter's step is divided by a time that is off by the doubt at both of its ends. This is the
 * square of the part by which that alone makes the readings vary. */
static double counter_jitter(const jk_fitting *fit)
{
    const jk_readings *readings = &fit->input.readings;
    double each_end = 2 * readings->shared_timing_s; /* half of it is taken as shared */
    return readings->counter ? 2 * pow(each_end / readings->spacing_s, 2) : 0;
}

/* Raising one locked level lowers the others, so that the time they fill together stays known. */
static bool find_locked(const jk_fitting *fit, const mixes *mix, double errors_w[][JK_MOST_KINDS])
{
    const double *misfit_w = mix->shares + mix->kinds * mix->count;
    for (size_t k = 0; k < mix->kinds; k++) {
        const double *share = mix->shares + k * mix->count;
        double direction[JK_MOST_KINDS];
        double whole = 0;
        double weight = 0;
        double misfit = 0;
        for (size_t i = 0; i < mix->count; i++) {
            whole += share[i] * share[i];
            weight += share[i];
            misfit += share[i] * misfit_w[i] * misfit_w[i];
        }
        double distinct = distinct_part(mix, k, direction);
        if (isnan(distinct))
            return false;
        /* What sets a kind apart may be no more than the doubt about when the readings were. */
        double doubtful = mix->mistimed[k] / distinct;
        double jittery = counter_jitter(fit) * whole / distinct;
        bool alike = distinct < least_distinctness * least_distinctness * whole;
        if (!(whole > 0 && (alike || doubtful > 0.5 || jittery > noticeable_jitter)))
            continue;
        double readings = weight * weight / whole;
        doubtful += jittery > blinding_jitter ? 1 : jittery;
        doubtful += distinct < blinding_distinctness * blinding_distinctness * whole;
        double own_w =
            fmin(fit->top_w, sqrt(misfit / weight * readings / distinct) + fit->top_w * doubtful);
        for (size_t j = 0; j < mix->kinds; j++)
            errors_w[k][j] = own_w * direction[j];
    }
    return true;
}

bool jk_fitting_locked_w(const jk_fitting *fit, double errors_w[][JK_MOST_KINDS])
{
    const jk_model *model = &fit->model;
    size_t stride = model->reading_count / MOST_READINGS + 1;
    mixes mix = {.count = model->reading_count / stride, .kinds = model->band.shared};
    if (mix.kinds < 2)
        return true;
    mix.readings = calloc(mix.count + 1, sizeof *mix.readings);
    mix.shares = calloc((mix.kinds + 2) * mix.count + 1, sizeof *mix.shares);
    bool allocated = mix.readings && mix.shares;
    for (size_t i = 0; allocated && i < mix.count; i++)
        mix.readings[i] = model->readings[i * stride];
    if (allocated)
        sense_columns(fit, &mix, fit->scratch);
    allocated = allocated && find_locked(fit, &mix, errors_w);
    free(mix.readings);
    free(mix.shares);
    return allocated;
}
