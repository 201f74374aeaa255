/* A model is a sum of terms, each a coefficient x a factor of the chip's state x up to two
 * counters. The kinds differ in their factors, and in how many sets of coefficients they keep. */
#pragma once

#include "model/data/samples.h"
#include "model/numeric/pool.h"

enum {
    JK_MOST_COUNTERS = 128,
    JK_MOST_TERMS = 1024,
    JK_NO_COUNTER = 0xffff
};

/* V is in volts, f and m (the memory's clock) in MHz, T in degrees Celsius. */
typedef enum jk_factor {
    JK_FACTOR_ONE,
    JK_FACTOR_T,
    JK_FACTOR_V2,
    JK_FACTOR_V4,
    JK_FACTOR_V6,
    JK_FACTOR_V2_T, /* T counts from the reference temperature */
    JK_FACTOR_V2_F,
    JK_FACTOR_M,
    JK_FACTORS
} jk_factor;

typedef struct jk_term {
    jk_factor factor;
    uint16_t counters[2]; /* or JK_NO_COUNTER */
} jk_term;

typedef struct jk_range {
    double low, high;
} jk_range;

typedef struct jk_counter {
    const char *name;
    jk_counts counts;
    jk_range range; /* in training, after any division by the duration */
} jk_counter;

typedef enum jk_voltage_source {
    JK_VOLTAGE_NONE,     /* V is 1 */
    JK_VOLTAGE_MEASURED, /* the curve serves where a reading has no voltage */
    JK_VOLTAGE_TABLE,
    JK_VOLTAGE_LEARNT /* relative to the lowest */
} jk_voltage_source;

typedef struct jk_voltage_point {
    double mhz, volts;
} jk_voltage_point;

/* Rising in frequency. Level below its first point, and straight on beyond its last. */
typedef struct jk_voltage_curve {
    size_t count;
    jk_voltage_point *points;
} jk_voltage_curve;

/* P = (sum - static power at the reference temperature) x f / anchor f x (V / anchor V)^2
 *     + static power at T x (V / anchor V)^2 */
typedef struct jk_anchor {
    double mhz, volts;
    double static_w; /* at the reference temperature */
    double static_w_per_c;
} jk_anchor;

typedef struct jk_coefficients {
    double mhz, memory_mhz; /* of a per-frequency model's; else NaN */
    size_t rows;
    double mean_w;
    double *values;
    double *sizes; /* each term's root mean square in training, which scales adapting */
} jk_coefficients;

struct jk_model {
    jk_pool pool;
    jk_names names;
    jk_model_kind kind;
    jk_model_form form;
    bool memory_terms; /* while fitting: each counter has a term with the memory's clock too */
    jk_origin origin;
    jk_taken columns[JK_USES];
    bool needs[JK_USES]; /* of the uses in a jk_state */
    jk_range ranges[JK_USES];
    double reference_c;
    jk_voltage_source voltage_source;
    jk_voltage_curve voltage;
    jk_anchor anchor;
    size_t counter_count, term_count, fit_count;
    jk_counter *counters;
    jk_term *terms;
    jk_coefficients *fits; /* in order of their clocks */
    double cv_mape;
};

extern const jk_words jk_model_kinds, jk_model_forms, jk_counts_words, jk_factors,
    jk_voltage_sources;

double jk_voltage_at(const jk_voltage_curve *curve, double mhz);

/* The member for a use from JK_USE_FREQUENCY to JK_USE_DURATION. */
static inline double jk_state_value(const jk_state *state, jk_use use)
{
    const double values[] = {state->mhz, state->memory_mhz, state->volts, state->celsius,
                             state->duration_s};
    return values[use - JK_USE_FREQUENCY];
}

/* What follows from the chip's state, whatever the counters are. */
typedef struct jk_operating_point {
    double factors[JK_FACTORS];
    double inputs[3];     /* by jk_counts: what a counter's value is multiplied by */
    double scale, offset; /* power = scale x the sum + offset */
    double mhz, memory_mhz;
} jk_operating_point;

void jk_model_operate(const jk_model *model, const jk_state *state, jk_operating_point *point);

/* The coefficients for the nearest clocks. */
const jk_coefficients *jk_model_fit_at(const jk_model *model, const jk_operating_point *point);

/* `values` has one for each of the model's counters, and `terms` gets one for each term. */
void jk_model_terms(const jk_model *model, const jk_operating_point *point, const double *values,
                    double *terms);

double jk_model_power_at(const jk_model *model, const jk_state *state, const double *values);

/* False if the reading cannot be used. */
bool jk_model_state_of(const jk_model *model, const jk_model_reading *reading, jk_state *state);

/* range.c */

/* jk_model_outside_bit. `counters` is NULL, or gets a flag for each. */
unsigned jk_model_outside_at(const jk_model *model, const jk_state *state, const double *values,
                             bool *counters);

/* A counter's value as its range holds it. */
static inline double jk_counter_rate(bool timed, jk_counts counts, const jk_state *state,
                                     double value)
{
    return timed && counts == JK_COUNTS_PER_ROW ? value / state->duration_s : value;
}

/* adapt.c */

double jk_model_adapt_at(jk_model_adapter *adapter, const jk_state *state, const double *values,
                         double measured_w);
