/* Passes a command's standard output and error on unchanged, and shows each line to the work rules.
 */
#pragma once

#include "capture/work_rules.h"

typedef struct jk_tap jk_tap;

/* Gives the descriptors that the command is to write to. */
JK_MUST_CHECK jk_status jk_tap_open(jk_work_rules *rules, int outputs[2], jk_tap **tap,
                                    jk_error **error);

/* Once the command has ended: passes on what is left. NULL is fine. */
void jk_tap_close(jk_tap *tap);
