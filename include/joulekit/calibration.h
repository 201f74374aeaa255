/* Finding out how a sensor responds, and how it stands against a meter. Whatever these functions
 * return belongs to the calibration or the comparison; an index past the last item gives NULL. */
#ifndef JOULEKIT_CALIBRATION_H
#define JOULEKIT_CALIBRATION_H

#include <joulekit/report.h>

/* Ground truth. */
typedef struct jk_reference {
    size_t size;
    const jk_trace *trace; /* NULL if it is among the sensor's own channels */
    const char *channels;  /* "A+B"; by default its total, or else all of its rails added */
    /* What to add to its times, such as "-1.5s", or "auto" to find that by cross-correlation. By
     * default its clock is taken as it is, unless the correlation shows that to be wrong. */
    const char *offset;
} jk_reference;

typedef struct jk_calibration jk_calibration;

typedef struct jk_calibration_options {
    size_t size;
    const char *const *channels;   /* only these, then NULL */
    const jk_reference *reference; /* without one, the trace's regions must show the load */
} jk_calibration_options;

typedef struct jk_calibrated_channel {
    size_t size;
    /* As the calibration leaves it: with its response, step and, from a meter, gain and offset. */
    const jk_channel *channel;
    double residual_pct;      /* what the response leaves unexplained, of the readings' range */
    bool ambiguous;           /* another kind of response fits about as well */
    double sampling_median_s; /* the time between samples: its median, and then its spread */
    double sampling_stdev_s;
    double sampling_min_s;
    double sampling_max_s;
} jk_calibrated_channel;

/* `options` may be NULL. The caller frees the calibration. */
JK_API JK_MUST_CHECK jk_status jk_calibrate(const jk_trace *trace,
                                            const jk_calibration_options *options,
                                            jk_calibration **calibration, jk_error **error);
JK_API void jk_calibration_free(jk_calibration *calibration);
JK_API const jk_calibrated_channel *jk_calibration_channel(const jk_calibration *calibration,
                                                           size_t index);
JK_API const char *jk_calibration_warning(const jk_calibration *calibration, size_t index);

/* Its JSON is a profile, which jk_analysis_options can name. */
JK_API JK_MUST_CHECK jk_status jk_calibration_write(const jk_calibration *calibration,
                                                    jk_report_format format, FILE *stream,
                                                    jk_error **error);

/* Keeps it in the user's configuration, where later sessions on this machine pick it up. */
JK_API JK_MUST_CHECK jk_status jk_calibration_save(const jk_calibration *calibration, bool as_root,
                                                   jk_error **error);

typedef struct jk_comparison jk_comparison;

/* A sensor against the reference, over the time that both cover. */
typedef struct jk_deviation {
    size_t size;
    const jk_channel *channel; /* NULL for the total */
    const char *region;        /* NULL for the whole run */
    double start_s;            /* of one frame or occurrence; otherwise NaN */
    double duration_s;
    double energy_j;
    double reference_j;
    double deviation_pct;     /* above the reference */
    double raw_deviation_pct; /* before any correction */
    jk_origin origin;
    bool of_frames; /* its region is frames, of which only whole ones are listed */
    /* With a rig's ground truth, and otherwise NULL. Against the wall, all the rails that a sensor
     * sees are added, and there is neither a channel nor a rail. */
    const char *sensor;
    const char *rail;
    const jk_channel *reference;
} jk_deviation;

/* `analysis` may be NULL; with its `each`, every occurrence is listed, as frames always are. With
 * no `reference`, each rail of the trace's rig is held against that rig's own ground truth. The
 * caller frees the comparison. */
JK_API JK_MUST_CHECK jk_status jk_compare(const jk_trace *trace,
                                          const jk_analysis_options *analysis,
                                          const jk_reference *reference, jk_comparison **comparison,
                                          jk_error **error);
JK_API void jk_comparison_free(jk_comparison *comparison);

/* For each channel and then the total: the run, then each region followed by its occurrences. */
JK_API const jk_deviation *jk_comparison_deviation(const jk_comparison *comparison, size_t index);
JK_API const char *jk_comparison_warning(const jk_comparison *comparison, size_t index);
JK_API JK_MUST_CHECK jk_status jk_comparison_write(const jk_comparison *comparison,
                                                   jk_report_format format, FILE *stream,
                                                   jk_error **error);

#endif
