/* Recordings, other tools' logs and regions files. Any of them may be compressed with gzip, and the
 * path "-" is standard input. */
#ifndef JOULEKIT_READ_H
#define JOULEKIT_READ_H

#include <joulekit/trace.h>

typedef struct jk_read_options {
    size_t size;
    /* By default, by content. Else "jk", "joulekit-csv", "csv", "nvidia-smi", "dmon", "tegrastats",
     * "amd-smi", "perf", "turbostat", "energibridge", "power-gadget", "pmt", "hwinfo", "gpu-z",
     * "hmc8015" or "rs-scope". */
    const char *format;
    const char *encoding;       /* of text, as iconv names it; by default UTF-8 */
    const char *decimal;        /* "." or ","; by default, from the numbers themselves */
    const char *const *columns; /* "ROLE=NAME[:UNIT]" each, then NULL */
    double assume_period_s;     /* between rows that have no time stamp */
    /* Called now and then on the reading thread, with the bytes of the file as it is stored.
     * `total` is 0 where it is not known, as for a pipe. */
    void (*on_progress)(uint64_t done, uint64_t total, void *context);
    void *context;
    /* For regions on another clock: "1.5s" is added to their times, and "10:30:00.25", with or
     * without a date, is the moment of their time 0. */
    const char *regions_offset;
} jk_read_options;

/* `options` may be NULL. The caller frees the trace. */
JK_API JK_MUST_CHECK jk_status jk_trace_read(const char *path, const jk_read_options *options,
                                             jk_trace **trace, jk_error **error);

/* Adds the regions of a Chrome trace, of a CSV from Nsight Systems or Tracy, or of a table with the
 * columns name, start_s and end_s (or start and end as dates and times). Of `options`, the
 * encoding, the decimal mark, the progress and the offset apply. A failure adds no region. */
JK_API JK_MUST_CHECK jk_status jk_trace_read_regions(jk_trace *trace, const char *path,
                                                     const jk_read_options *options,
                                                     jk_error **error);

#endif
