/* Harnesses for all that becomes a trace, or is applied to one. */
#include <string.h>

#include "base/text.h"
#include "fuzz.h"

bool fuzz_traces(const fuzz_input *input)
{
    fuzz_path files[FUZZ_SPARE_SLOT];
    const char *paths[FUZZ_SPARE_SLOT + 1] = {NULL};
    for (size_t i = 0; i < input->count && i < JK_LENGTH(files); i++) {
        files[i] = fuzz_file(i, input->pieces[i]);
        paths[i] = files[i].text;
    }
    fuzz_list columns;
    jk_read_options read = fuzz_read_options(input, &columns);
    jk_trace *trace = NULL;
    if (!fuzz_ok(jk_trace_read_files(paths, &read, &trace, &fuzz_error)))
        return false;
    fuzz_use_trace(input, trace, NULL);
    jk_trace_free(trace);

    /* Several files are also analysed node by node, which is another way through them. */
    jk_files_options options = {.size = sizeof options, .read = &read};
    jk_result *job = NULL;
    bool one = false;
    if (paths[1] && fuzz_ok(jk_files_are_one_run(paths, &read, &one, &fuzz_error)) &&
        fuzz_ok(jk_analyze_files(paths, &options, &job, &fuzz_error)))
        fuzz_check_result(job);
    jk_result_free(job);
    return true;
}

static jk_trace *sound_trace(const char *path)
{
    jk_trace *trace = NULL;
    FUZZ_REQUIRE(jk_trace_read(path, NULL, &trace, NULL) == JK_OK);
    return trace;
}

/* Ten seconds of the rows that `cells` gives for each half second. */
static jk_trace *short_log(const char *header, const char *const *cells)
{
    char text[4096];
    char row[128];
    jk_format(text, sizeof text, "%s", header);
    for (int half = 0; half <= 20; half++)
        for (size_t i = 0; cells[i]; i++)
            jk_text_append(text, sizeof text, "\n",
                           jk_format(row, sizeof row, "2026/03/01 10:00:%06.3f,%s%d", half / 2.0,
                                     cells[i], 100 + half % 7 * 9));
    return sound_trace(fuzz_text_file(FUZZ_SPARE_SLOT, text).text);
}

bool fuzz_regions(const fuzz_input *input)
{
    jk_trace *trace =
        short_log("timestamp,index,power.draw [W]", (const char *[]){"0,", "1,", NULL});
    fuzz_list columns;
    jk_read_options read = fuzz_read_options(input, &columns);
    bool taken = fuzz_ok(
        jk_trace_read_regions(trace, fuzz_file(0, *input->pieces).text, &read, &fuzz_error));
    if (taken)
        fuzz_use_trace(input, trace, NULL);
    jk_trace_free(trace);
    return taken;
}

bool fuzz_profile(const fuzz_input *input)
{
    jk_trace *trace = short_log("timestamp,power_w", (const char *[]){"", NULL});
    fuzz_path profile = fuzz_file(0, *input->pieces);
    jk_analysis_options raw = {
        .size = sizeof raw, .method = JK_METHOD_RAW, .profile = profile.text};
    jk_result *result = NULL;
    bool taken = fuzz_ok(jk_analyze(trace, &raw, &result, &fuzz_error));
    if (taken)
        fuzz_use_trace(input, trace, profile.text);
    jk_result_free(result);
    jk_trace_free(trace);
    return taken;
}

bool fuzz_rig(const fuzz_input *input)
{
    jk_trace *trace = sound_trace(FIXTURES "/recording-1-instruments.jk");
    bool taken = fuzz_ok(jk_trace_apply_rig(trace, fuzz_file(0, *input->pieces).text, &fuzz_error));
    if (taken)
        fuzz_use_trace(input, trace, NULL);
    jk_trace_free(trace);
    return taken;
}
