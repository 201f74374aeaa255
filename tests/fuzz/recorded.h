/* For harnesses that have the product write a recording. */
#pragma once

#include "fuzz.h"
#include "trace/recording.h"

jk_recording fuzz_recording_begin(const jk_trace *head);

/* Ends it, and uses it. Whatever its sources said, it must read back whole. Returns whether it
 * holds any sample. */
bool fuzz_recording_use(const fuzz_input *input, jk_recording *recording);
