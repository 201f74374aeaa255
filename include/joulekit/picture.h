/* Results to look at: a page that works offline, or the timeline alone for a paper. */
#ifndef JOULEKIT_PICTURE_H
#define JOULEKIT_PICTURE_H

#include <joulekit/analysis.h>
#include <stdio.h>

typedef enum jk_picture_format {
    JK_PICTURE_HTML = 0,
    JK_PICTURE_SVG = 1,
} jk_picture_format;

typedef struct jk_picture_options {
    size_t size;
    jk_picture_format format;
    const char *title;        /* or NULL */
    const char *const *names; /* one for each result, such as its file's; or NULL */
    const char *overlay;      /* a region to overlay, as frames always are; or NULL */
    double bin_s;             /* of overlaid frames; by default 10 ms */
} jk_picture_options;

/* Draws one result, or several side by side. `options` may be NULL. */
JK_API JK_MUST_CHECK jk_status jk_picture_write(const jk_result *const *results, size_t count,
                                                const jk_picture_options *options, FILE *stream,
                                                jk_error **error);

#endif
