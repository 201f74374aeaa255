#pragma once

#include <joulekit/live.h>

/* Energies, means and peaks begin again from here. */
void jk_live_restart(jk_live *live);

/* Fails if measuring has. */
JK_MUST_CHECK jk_status jk_live_check(jk_live *live, jk_error **error);
