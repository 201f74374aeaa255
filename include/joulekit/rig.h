/* What a bench's channels mean: which are rails and how those add up, and which carries the pulses
 * of frames. docs/instruments.md describes the rig file. */
#ifndef JOULEKIT_RIG_H
#define JOULEKIT_RIG_H

#include <joulekit/trace.h>

/* Adds a channel for each sum that the file names, and has the total count each rail once. A rig
 * that the trace had before is replaced. After a failure the trace is good only for freeing. */
JK_API JK_MUST_CHECK jk_status jk_trace_apply_rig(jk_trace *trace, const char *path,
                                                  jk_error **error);

/* Adds a region from each pulse to the next, in place of any that came from pulses before. `pulses`
 * is "CHANNEL[,name=NAME][,threshold=1.5V][,edge=rising|falling|both][,delay=TIME]". */
JK_API JK_MUST_CHECK jk_status jk_trace_add_frames(jk_trace *trace, const char *pulses,
                                                   jk_error **error);

#endif
