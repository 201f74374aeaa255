/* The kinds of export. A failed write shows in the stream. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "export/frame.h"
#include "export/walk.h"

/* describe.c. Both are NULL without memory. */

/* What reading the walk's rows back needs: see formats/exported.h. */
json_t *jk_describe_samples(const jk_walk *walk);
json_t *jk_describe_regions(const jk_result *result);

/* The frame, with the description as its metadata. */
JK_MUST_CHECK jk_status jk_export_described_parquet(const jk_frame *frame, json_t *description,
                                                    FILE *stream, jk_error **error);

JK_MUST_CHECK jk_status jk_export_samples(jk_walk *walk, jk_export_format format, FILE *stream,
                                          jk_error **error);
JK_MUST_CHECK jk_status jk_export_regions(const jk_result *result, bool each,
                                          jk_export_format format, FILE *stream, jk_error **error);

/* The result must list each occurrence. */
JK_MUST_CHECK jk_status jk_export_timeline(jk_walk *walk, FILE *stream, jk_error **error);

/* recording.c. They write past the stream's buffer, and report their own failures. */
JK_MUST_CHECK jk_status jk_export_trace(const jk_trace *trace, const char *path, FILE *stream,
                                        jk_error **error);
JK_MUST_CHECK jk_status jk_export_selection(jk_walk *walk, const char *path, FILE *stream,
                                            jk_error **error);
