/* A JSON list of flat objects as a table. */
#pragma once

#include <jansson.h>
#include <joulekit/sweep.h>

/* As CSV or Parquet. The columns come in the order in which their keys first appear. `metadata` is
 * as for jk_frame_write_parquet. */
JK_MUST_CHECK jk_status jk_rows_write(json_t *rows, jk_sweep_format format,
                                      const char *const *metadata, FILE *stream, jk_error **error);
