/* Graphics cards that are read through their driver's hwmon. */
#pragma once

#include "devices/files.h"

typedef struct jk_card {
    const char *hwmon;
    const char *address; /* on the PCI bus */
    const char *prefix;  /* of its channels' ids */
    const char *name;    /* for people: "amdgpu 0" */
    jk_files readings;
    jk_files conditions;
} jk_card;

/* Calls `add` for each card whose hwmon has one of the names. `which`, if not NULL, is the number
 * of one among them, from 0, or its PCI address. */
void jk_cards_open(jk_sensors *sensors, const char *source, const char *hwmon_names,
                   const char *which, void (*add)(jk_card *card));

/* A channel called PREFIX/WHAT, which is a view of the whole card unless changed. */
jk_channel jk_card_channel(const jk_card *card, const char *what, jk_quantity quantity);

/* `file` is below the hwmon. */
void jk_card_watch(jk_card *card, const char *file, double scale, const char *what,
                   jk_quantity quantity);
