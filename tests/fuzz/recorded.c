#include "recorded.h"

#include <stdlib.h>

#include "base/text.h"

jk_recording fuzz_recording_begin(const jk_trace *head)
{
    jk_recording recording = {.descriptor = fuzz_descriptor(FUZZ_SPARE_SLOT, (fuzz_piece){"", 0})};
    jk_recording_add_head(&recording, head);
    return recording;
}

bool fuzz_recording_use(const fuzz_input *input, jk_recording *recording)
{
    char path[64];
    jk_trace *trace = NULL;
    jk_recording_add_end(recording);
    jk_recording_flush(recording);
    free(recording->pending.items);
    FUZZ_REQUIRE(recording->failure == 0);
    jk_format(path, sizeof path, "/proc/self/fd/%d", recording->descriptor);
    FUZZ_REQUIRE(fuzz_ok(jk_trace_read(path, NULL, &trace, &fuzz_error)));
    for (size_t i = 0; fuzz_verbose && jk_trace_warning(trace, i); i++)
        fprintf(stderr, "%s\n", jk_trace_warning(trace, i));
    FUZZ_REQUIRE(!trace->cut_off);
    bool sampled = false;
    for (size_t i = 0; i < trace->tracks.count; i++)
        sampled |= jk_track_count(&trace->tracks.items[i]) > 0;
    fuzz_use_trace(input, trace, NULL);
    jk_trace_free(trace);
    return sampled;
}
