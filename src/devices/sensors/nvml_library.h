/* NVIDIA's management library, loaded when it is needed. We declare the little that we use, since
 * its header is often not installed. Any function may be NULL: call through JK_NVML. */
#pragma once

#include "devices/device.h"

enum {
    NVML_OK = 0,
    NVML_NO_PERMISSION = 4,
    NVML_NOT_FOUND = 6,
    NVML_DRIVER_NOT_LOADED = 9,
    NVML_FUNCTION_NOT_FOUND = 13,
    NVML_VERSION_MISMATCH = 18,
    NVML_TEXT_SIZE = 96,
};

typedef struct nvml_device_opaque *nvml_device;

typedef struct nvml_field {
    uint32_t id;
    uint32_t scope;
    int64_t stamp_us;
    int64_t latency_us;
    int32_t type;
    int32_t code;
    union {
        double real;
        uint32_t u32;
        uint64_t u64;
        int64_t i64;
        int32_t i32;
        uint16_t u16;
    } value;
} nvml_field;

typedef struct nvml_process {
    uint32_t pid;
    uint64_t memory;
    uint32_t gpu_instance;
    uint32_t compute_instance;
} nvml_process;

typedef struct nvml_process_load {
    uint32_t pid;
    uint64_t stamp_us;
    uint32_t sm_pct;
    uint32_t memory_pct;
    uint32_t encoder_pct;
    uint32_t decoder_pct;
} nvml_process_load;

typedef struct nvml_temperature {
    uint32_t version;
    uint32_t sensor;
    int32_t celsius;
} nvml_temperature;

_Static_assert(sizeof(nvml_field) == 40 && sizeof(nvml_process) == 24 &&
                   sizeof(nvml_process_load) == 32,
               "the sizes in nvml.h");

typedef struct jk_nvml {
    bool started;
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*error_text)(int);
    int (*driver_version)(char *, unsigned);
    int (*count)(unsigned *);
    int (*by_index)(unsigned, nvml_device *);
    int (*by_uuid)(const char *, nvml_device *);
    int (*uuid)(nvml_device, char *, unsigned);
    int (*name)(nvml_device, char *, unsigned);
    int (*architecture)(nvml_device, unsigned *);
    int (*power)(nvml_device, unsigned *);
    int (*energy)(nvml_device, unsigned long long *);
    int (*fields)(nvml_device, int, nvml_field *);
    int (*power_limit)(nvml_device, unsigned *);
    int (*clock)(nvml_device, int, unsigned *);
    int (*temperature)(nvml_device, int, unsigned *);
    int (*temperature_v)(nvml_device, nvml_temperature *);
    int (*utilization)(nvml_device, unsigned *);
    int (*clock_reasons)(nvml_device, unsigned long long *);
    int (*mig_mode)(nvml_device, unsigned *, unsigned *);
    int (*mig_count)(nvml_device, unsigned *);
    int (*mig_by_index)(nvml_device, unsigned, nvml_device *);
    int (*mig_parent)(nvml_device, nvml_device *);
    int (*compute_processes)(nvml_device, unsigned *, nvml_process *);
    int (*graphics_processes)(nvml_device, unsigned *, nvml_process *);
    int (*process_loads)(nvml_device, nvml_process_load *, unsigned *, unsigned long long);
    int (*requested_limit)(nvml_device, unsigned *);
    int (*limit_range)(nvml_device, unsigned *, unsigned *);
    int (*set_limit)(nvml_device, unsigned);
    int (*memory_clocks)(nvml_device, unsigned *, unsigned *);
    int (*graphics_clocks)(nvml_device, unsigned, unsigned *, unsigned *);
    int (*lock_graphics)(nvml_device, unsigned, unsigned);
    int (*lock_memory)(nvml_device, unsigned, unsigned);
    int (*unlock_graphics)(nvml_device);
    int (*unlock_memory)(nvml_device);
} jk_nvml;

#define JK_NVML(nvml, function, ...) \
    ((nvml)->function ? (nvml)->function(__VA_ARGS__) : NVML_FUNCTION_NOT_FOUND)

/* It lives as long as the sensors. NULL, with the reason noted, if it cannot be used. */
const jk_nvml *jk_nvml_open(jk_sensors *sensors);

/* "Not Supported (code 3)". */
const char *jk_nvml_explain(jk_sensors *sensors, const jk_nvml *nvml, int code);

enum {
    JK_MOST_GPUS = 64
};

typedef struct jk_gpu {
    const jk_nvml *nvml;
    nvml_device handle;
    unsigned index;
    char uuid[NVML_TEXT_SIZE];
    char name[NVML_TEXT_SIZE];
    bool chosen;
} jk_gpu;

typedef struct jk_gpus {
    jk_gpu items[JK_MOST_GPUS];
    size_t count;
} jk_gpus;

/* nvml_choice.c: lists the GPUs and chooses those named by `which`, or else those that the measured
 * processes use or can see. Says why if it chooses none. */
void jk_nvml_choose(jk_sensors *sensors, const jk_nvml *nvml, const char *which, jk_gpus *gpus);

/* nvml_conditions.c: temperature, clocks, load, throttling, and other people's work. */
void jk_nvml_watch(jk_sensors *sensors, const jk_gpu *gpu);

/* A channel called nvml/UUID/WHAT. */
jk_channel jk_gpu_channel(jk_sensors *sensors, const jk_gpu *gpu, const char *what,
                          jk_quantity quantity);
