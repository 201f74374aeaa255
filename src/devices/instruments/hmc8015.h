/* An HMC8015 power analyser, as hmc8015.c drives it and hmc8015_readings.c takes its readings. */
#pragma once

#include "base/thread.h"
#include "devices/instruments/scpi.h"

#define JK_METER_INTERVAL_NS (100 * JK_NS_PER_MS)

enum {
    JK_METER_POWER,
    JK_METER_VOLTAGE,
    JK_METER_CURRENT,
    JK_METER_COLUMNS
};

typedef struct jk_meter_column {
    const char *function;
    const char *setting;
    const char *node;
    jk_quantity quantity;
} jk_meter_column;

extern const jk_meter_column jk_meter_columns[JK_METER_COLUMNS];

typedef struct jk_meter {
    jk_scpi *scpi;
    const jk_sink *sink;
    const char *id;
    size_t series;
    unsigned storage;
    double ranges[JK_METER_COLUMNS]; /* NaN to leave one as it is; 0 for automatic */
    bool panel_locked;
    char file[16];
    int64_t started_ns; /* 0 if it has not */
    jk_thread thread;
    _Atomic bool stopping;
    /* Of the rows so far. */
    int64_t last_ns;
    double sum_j;
    double most[JK_METER_COLUMNS];
} jk_meter;

void jk_meter_add_row(jk_meter *self, int64_t time_ns, const double values[JK_METER_COLUMNS]);

/* Adds the rows of its log. True if that came whole. */
bool jk_meter_fetch_log(jk_meter *self, const char *file, int64_t stopped_ns);

/* Warns if the rows left its ranges, or do not add up to what its integrator says, unless that is
 * NaN. */
void jk_meter_check_rows(const jk_meter *self, double integrator_j, int64_t stopped_ns);
