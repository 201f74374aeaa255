/* The file that a recorder writes to, and what becomes of the recording when its disk is full. */
#pragma once

#include <joulekit/session.h>
#include <sys/types.h>

#include "trace/recording.h"

typedef struct jk_recording_file {
    jk_recording recording;
    char *name;       /* for messages; NULL until it is open */
    bool named;       /* the user has asked for it */
    int disk_failure; /* why the recording has moved into memory, or 0 */
} jk_recording_file;

/* Creates the output, or without one a file that has no name. If it will be `read_back` for a
 * result, it goes on in memory once the disk fails, under the same descriptor. A zeroed one can be
 * closed. */
JK_MUST_CHECK jk_status jk_recording_file_open(jk_recording_file *file,
                                               const jk_session_options *options, bool read_back,
                                               jk_error **error);
void jk_recording_file_close(jk_recording_file *file);

/* Writes what is pending. After the `last` time, an output outlasts a power cut. */
void jk_recording_file_flush(jk_recording_file *file, bool last);

/* The first fails if some of the recording is lost, the second also if it is only in memory though
 * the user asked for a file. */
JK_MUST_CHECK jk_status jk_recording_file_check_whole(const jk_recording_file *file,
                                                      jk_error **error);
JK_MUST_CHECK jk_status jk_recording_file_check_stored(const jk_recording_file *file,
                                                       jk_error **error);

/* Reads an open recording from its start. The trace is NULL after a failure. */
JK_MUST_CHECK jk_status jk_read_back(int descriptor, const char *name, jk_trace **trace,
                                     jk_error **error);

/* Copies bytes to where `to` stands, and leaves `from` where it stands. */
bool jk_copy_range(int to, int from, off_t start, off_t end);
