/* What is done with a trace once it has been taken: each input picks one use beside the analysis.
 */
#include <math.h>

#include "base/text.h"
#include "fuzz.h"
#include "trace/trace.h"

typedef struct subject {
    const fuzz_input *input;
    const jk_trace *trace;
    const jk_analysis_options *analysis;
    const jk_result *result;
    const char *use;
} subject;

static void draw(const subject *on)
{
    jk_picture_options options = {.size = sizeof options};
    options.format = jk_text_is(on->use, "svg") ? JK_PICTURE_SVG : JK_PICTURE_HTML;
    fuzz_written(FUZZ_TEXT, jk_picture_write(&on->result, 1, &options, fuzz_stream(), &fuzz_error));
}

/* Steps are rows that the user asks for, so they are kept to a number that takes no time. */
static double resample_s(const subject *on)
{
    double step_s = fuzz_number(on->input, "resample");
    int64_t first_ns = 0;
    int64_t last_ns = 0;
    jk_trace_extent(on->trace, &first_ns, &last_ns);
    double length_s =
        fmax((double)(last_ns - first_ns) / 1e9, jk_result_summary(on->result)->duration_s);
    return length_s < 1000 * step_s ? step_s : 0;
}

/* What we export, we must be able to read. */
static void export(const subject *on)
{
    bool timeline = jk_text_is(on->use, "timeline");
    bool regions = jk_text_is(on->use, "regions");
    char name[32];
    fuzz_path path = fuzz_scratch_file(jk_format(name, sizeof name, "out.%s",
                                                 timeline  ? "json"
                                                 : regions ? "csv"
                                                           : on->use));
    jk_export_options options = {.size = sizeof options,
                                 .table = regions ? JK_EXPORT_REGIONS : JK_EXPORT_SAMPLES,
                                 .resample_s = resample_s(on),
                                 .analysis = on->analysis,
                                 .overwrite = true};
    int64_t ends_ns[2];
    if (!fuzz_ok(jk_export(on->trace, path.text, &options, &fuzz_error)) ||
        !jk_text_is_one_of(on->use, "csv jk") || !jk_trace_extent(on->trace, ends_ns, ends_ns + 1))
        return;
    jk_trace *again = NULL;
    if (jk_trace_read(path.text, NULL, &again, &fuzz_error) != JK_OK)
        fuzz_finding("an export cannot be read: %s", jk_error_message(fuzz_error));
    FUZZ_REQUIRE(again->cut_off == on->trace->cut_off);
    jk_trace_free(again);
}

static void calibrate(const subject *on)
{
    jk_calibration *calibration = NULL;
    if (fuzz_ok(jk_calibrate(on->trace, NULL, &calibration, &fuzz_error)))
        FUZZ_WRITE(jk_calibration_write, calibration);
    jk_calibration_free(calibration);
}

static void compare(const subject *on)
{
    jk_comparison *comparison = NULL;
    jk_reference itself = {.size = sizeof itself, .trace = on->trace, .offset = "0"};
    bool has_rig = jk_trace_metadata(on->trace, "rig");
    if (fuzz_ok(jk_compare(on->trace, on->analysis, has_rig ? NULL : &itself, &comparison,
                           &fuzz_error)))
        FUZZ_WRITE(jk_comparison_write, comparison);
    jk_comparison_free(comparison);
}

static void diff(const subject *on)
{
    jk_difference *difference = NULL;
    jk_diff_options options = {.size = sizeof options, .guard = true, .limit_pct = 5};
    if (fuzz_ok(jk_diff(on->result, on->result, &options, &difference, &fuzz_error))) {
        FUZZ_REQUIRE(jk_difference_verdict(difference) != JK_VERDICT_ABOVE);
        FUZZ_WRITE(jk_difference_write, difference);
    }
    jk_difference_free(difference);
}

static void tabulate(const subject *on)
{
    jk_training *training = NULL;
    if (fuzz_ok(jk_training_new(NULL, &training, &fuzz_error)) &&
        fuzz_ok(jk_training_add_trace(training, on->trace, "input", NULL, &fuzz_error)))
        fuzz_written(FUZZ_BYTES, jk_training_write_csv(training, fuzz_stream(), &fuzz_error));
    jk_training_free(training);
}

static void put_to_use(const subject *on)
{
    static const struct {
        const char *names;
        void (*use)(const subject *on);
    } uses[] = {{"page svg", draw},       {"csv jk parquet timeline regions", export},
                {"calibrate", calibrate}, {"compare", compare},
                {"diff", diff},           {"training", tabulate}};
    for (size_t i = 0; on->use && i < JK_LENGTH(uses); i++)
        if (jk_text_is_one_of(on->use, uses[i].names))
            uses[i].use(on);
}

void fuzz_use_trace(const fuzz_input *input, jk_trace *trace, const char *profile)
{
    const char *pulses = fuzz_option(input, "pulses");
    fuzz_list responses = fuzz_options(input, "response");
    fuzz_list channels = fuzz_options(input, "channel");
    jk_analysis_options analysis = {
        .size = sizeof analysis,
        .method = FUZZ_CHOICE(input, "method", "auto", "raw", "derivative", "fit"),
        .each = fuzz_option(input, "each"),
        .responses = responses.items,
        .channels = channels.items,
        .total = fuzz_option(input, "total"),
        .from = fuzz_option(input, "from"),
        .to = fuzz_option(input, "to"),
        .profile = profile,
        .command = FUZZ_CHOICE(input, "command", "0", "1", "2"),
        .price_per_kwh = fuzz_number(input, "price")};
    jk_result *result = NULL;
    fuzz_check_trace(trace);
    if ((pulses && !fuzz_ok(jk_trace_add_frames(trace, pulses, &fuzz_error))) ||
        !fuzz_ok(jk_analyze(trace, &analysis, &result, &fuzz_error)))
        return;
    fuzz_check_result(result);
    put_to_use(&(subject){input, trace, &analysis, result, fuzz_option(input, "use")});
    jk_result_free(result);
}
