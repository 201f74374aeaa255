/* A kind of file that can be read into a trace. read.c lists them. */
#pragma once

#include <joulekit/read.h>

#include "table/input.h"
#include "trace/trace.h"

typedef struct jk_format_ops {
    const char *name;
    bool binary;
    /* From the first megabyte or so. NULL if it is read only when named. */
    bool (*recognises)(const char *head, size_t size);
    jk_status (*read)(jk_input *input, const jk_read_options *options, jk_trace *trace,
                      jk_error **error);
} jk_format_ops;

/* In whichever format it has. `is_text` says that jk_input_as_text has been called. */
JK_MUST_CHECK jk_status jk_read_input(jk_input *input, const jk_read_options *options, bool is_text,
                                      jk_trace *trace, jk_error **error);

extern const jk_format_ops jk_format_tegrastats;
extern const jk_format_ops jk_format_perf;
extern const jk_format_ops jk_format_dmon;
extern const jk_format_ops jk_format_amd_smi;
extern const jk_format_ops jk_format_turbostat;
extern const jk_format_ops jk_format_energibridge;
extern const jk_format_ops jk_format_power_gadget;
extern const jk_format_ops jk_format_pmt;
extern const jk_format_ops jk_format_hwinfo;
extern const jk_format_ops jk_format_gpu_z;
extern const jk_format_ops jk_format_hmc8015;
extern const jk_format_ops jk_format_rs_scope;
extern const jk_format_ops jk_format_nvidia_smi;
extern const jk_format_ops jk_format_csv;
extern const jk_format_ops jk_format_own_csv;
extern const jk_format_ops jk_format_parquet;

/* Lines that could not be used: they are counted, and the first is named. */
typedef struct jk_skipped {
    size_t count;
    size_t first_line;
} jk_skipped;

static inline void jk_skip_line(jk_skipped *skipped, size_t line)
{
    if (skipped->count++ == 0)
        skipped->first_line = line;
}

static inline void jk_warn_skipped(jk_trace *trace, const char *file, jk_skipped skipped)
{
    if (skipped.count)
        jk_trace_warn(trace, "%s: %zu line(s) could not be used, the first being line %zu", file,
                      skipped.count, skipped.first_line);
}

static inline void jk_warn_if_cut(jk_trace *trace, const jk_input *input)
{
    if (jk_input_is_cut(input))
        jk_trace_warn(trace, "%s: its gzip data is cut off, and was read as far as it goes",
                      jk_input_name(input));
}
