/* As much of CUPTI as the tracer uses, so that one build works with every version and needs no CUDA
 * toolkit. Where there is one, cupti_check.c holds all this against NVIDIA's headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum cupti_result {
    RESULT_SUCCESS = 0,
    RESULT_NOT_SUPPORTED = 27,
    RESULT_VIRTUALIZED = 33,
    RESULT_NO_PRIVILEGE = 35,
    RESULT_OTHER_SUBSCRIBER = 39,
};

enum cupti_kind {
    KIND_COPY = 1,
    KIND_MEMSET = 2,
    KIND_DEVICE = 8,
    KIND_CONCURRENT_KERNEL = 10, /* kind 3 would run kernels one at a time */
    KIND_MARKER = 12,
    KIND_PEER_COPY = 22,
};

enum {
    FLUSH_FORCED = 1,
    MARKER_START = 2,
    MARKER_END = 4,
};

/* How the records of kernels, copies and memsets all begin. */
typedef struct timed_record {
    uint32_t kind;
    uint8_t copy_kind;
    uint8_t unused[11];
    uint64_t start;
    uint64_t end;
} timed_record;

typedef struct kernel_record {
    timed_record timed;
    uint64_t completed;
    uint32_t device;
    uint32_t context;
    uint32_t stream;
    uint8_t unused[52];
    const char *name;
} kernel_record;

typedef struct memory_record {
    timed_record timed;
    uint32_t device;
    uint32_t context;
    uint32_t stream;
} memory_record;

typedef struct marker_record {
    uint32_t kind;
    uint32_t flags;
    uint64_t time;
    uint32_t id;
    uint32_t object_kind;
    uint32_t process;
    uint32_t thread;
    uint32_t unused[2];
    const char *name;
} marker_record;

typedef struct device_record {
    uint32_t kind;
    uint8_t unused[108];
    uint32_t id;
    uint32_t ecc;
    uint8_t uuid[16];
} device_record;

typedef void (*buffer_wanted)(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void (*buffer_filled)(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                              size_t used);

typedef struct cupti {
    int (*subscribe)(void **handle, void (*callback)(void *, int, uint32_t, const void *), void *);
    int (*register_buffers)(buffer_wanted wanted, buffer_filled filled);
    int (*enable)(int kind);
    int (*next_record)(uint8_t *buffer, size_t used, void **record);
    int (*dropped)(void *context, uint32_t stream, size_t *count);
    int (*flush)(uint32_t flags);
    int (*timestamp)(uint64_t *time);
    int (*describe)(int result, const char **text);
    /* These two may be NULL. */
    int (*register_clock)(uint64_t (*clock)(void));
    int (*start_nvtx)(void *get_table);
} cupti;
