/* The CUDA tracer. The driver loads it into the measured program, where it turns CUPTI's records
 * into marks. */
#pragma once

#include <stdbool.h>

#include "cupti_abi.h"
#include "marks/tracing.h"

/* library.c: finds and loads CUPTI. False, with a warning sent, if that fails. */
bool load_cupti(cupti *api);

/* sending.c. These may wait for room in the ring. `name` may be NULL. */
void send_mark(unsigned type, int64_t time_ns, uint64_t region, const char *name, double amount);
void send_state(enum jk_tracer_state state);
__attribute__((format(printf, 1, 2))) void send_warning(const char *format, ...);

/* The number of a kernel's or a copy's name, which is sent demangled when it is first seen. */
uint32_t number_name(const char *name);

/* records.c: `offset_ns` leads from the record's clock to ours. False for work that has no times.
 * One thread at a time. */
bool send_record(const void *record, int64_t offset_ns);
