/* The process that restores settings when their experiment is killed. */
#pragma once

#include "devices/settings/journal.h"

/* When this returns, the watcher is in a session of its own and no child of ours. It ends when the
 * journal is closed. */
JK_MUST_CHECK jk_status jk_watcher_start(const jk_journal *journal, jk_error **error);
