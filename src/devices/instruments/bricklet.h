/* One Voltage/Current Bricklet 2.0, with its stock firmware or one that stamps its samples. */
#pragma once

#include "devices/device.h"
#include "devices/instruments/brickd.h"

/* Stock samples carry no time, so losses show only in how late the rest seem to come. */
typedef struct jk_lateness {
    int64_t count;
    int64_t window_end_ns;
    int64_t least_ns;
    int64_t least_before_ns;
    bool has_before;
} jk_lateness;

typedef struct jk_bricklet {
    jk_brickd *brickd;
    const jk_sink *sink;
    uint32_t uid;
    char id[32];
    uint8_t version[3];
    bool simulated;
    const struct jk_firmware *firmware;
    size_t series;
    size_t sync_series;
    int64_t period_ns;
    uint8_t averaging[3];

    bool present; /* it has announced itself since it last failed */
    bool sending;
    bool has_found;
    uint8_t found_averaging[3]; /* the settings to put back */
    uint8_t found_callback[14];

    uint64_t samples;
    int64_t lost;
    uint64_t negative;
    int64_t sampled_ns; /* when the latest sample arrived, or sending began */
    int64_t checked_ns; /* when its settings were last found to be ours */
    int64_t next_sync_ns;
    uint64_t seed;
    int64_t clock_ms;      /* the latest reading of its clock, with the wraps undone */
    int64_t clock_zero_ns; /* when that read 0, roughly; 0 if it is not known */
    int64_t stamp_ms;      /* of the latest sample; -1 if there is none */
    jk_lateness lateness;
    jk_gap gap; /* the one that is open has a cause */
} jk_bricklet;

/* Finds out its firmware, and adds its channels. It changes no setting. */
JK_MUST_CHECK jk_status jk_bricklet_open(jk_bricklet *bricklet, jk_sensors *sensors,
                                         jk_error **error);

/* Does what is due: has it send, takes a sync point, or checks its settings. */
JK_MUST_CHECK jk_status jk_bricklet_tend(jk_bricklet *bricklet, jk_error **error);

void jk_bricklet_take(jk_bricklet *bricklet, const jk_packet *callback);

/* Opens a gap, which lasts until it is tended again. False if one was open already. */
bool jk_bricklet_lose(jk_bricklet *bricklet, const char *cause);

/* Puts its settings back if it can be reached, and notes what was lost. */
void jk_bricklet_finish(jk_bricklet *bricklet);
