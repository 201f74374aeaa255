/* The machine as a whole: what it is, and how its CPUs are doing. */
#pragma once

#include "devices/device.h"

/* Host, kernel, board, governors, clock limits and the place in a job, as metadata. */
void jk_machine_describe(jk_trace *trace);

/* The CPUs' load, temperatures, clocks and throttling, as conditions. */
void jk_machine_watch_cpu(jk_sensors *sensors);

/* Adds "cpu/load": seconds for which all CPUs together were busy. False if it cannot be read. */
bool jk_machine_add_load(jk_sensors *sensors, jk_probe timing);

/* From the device tree; "" where there is none. */
const char *jk_machine_board(jk_sensors *sensors);

typedef enum jk_cpu_vendor {
    JK_CPU_OTHER,
    JK_CPU_INTEL,
    JK_CPU_AMD,
    JK_CPU_ARM
} jk_cpu_vendor;

typedef struct jk_cpu_model {
    jk_cpu_vendor vendor;
    unsigned long family;
    unsigned long model; /* on Arm, the part number */
} jk_cpu_model;

jk_cpu_model jk_machine_cpu_model(void);
