/* The oscilloscopes of one setup file. We trigger the first, and each passes that on to the next.
 */
#pragma once

#include "devices/instruments/trigger.h"

typedef struct jk_scope_chain jk_scope_chain;

/* Adds the channels and the instrument. `trigger`, if not NULL, takes the place of the file's. */
JK_MUST_CHECK jk_status jk_scope_chain_open(jk_sensors *sensors, const char *path,
                                            const char *trigger, jk_scope_chain **chain,
                                            jk_error **error);

/* Once it has been prepared. */
const jk_trigger *jk_scope_chain_trigger(const jk_scope_chain *chain);
