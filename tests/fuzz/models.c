/* Harnesses for power models, network models and the tables that they are fitted to. */
#include <math.h>

#include "base/text.h"
#include "fuzz.h"

static bool asks_for(const fuzz_input *input, const char *use)
{
    return jk_text_equal(fuzz_option(input, "use"), use);
}

static void use_model(const fuzz_input *input, const jk_model *model, const char *table,
                      const jk_read_options *read)
{
    jk_model_predict_options options = {sizeof options, read, fuzz_option(input, "adapt")};
    jk_model_prediction *prediction = NULL;
    FUZZ_WRITE(jk_model_write, model);
    fuzz_written(FUZZ_TEXT, jk_model_write_header(model, NULL, fuzz_stream(), &fuzz_error));
    if (fuzz_ok(jk_model_predict(model, table, &options, &prediction, &fuzz_error))) {
        size_t rows = 0;
        const double *power_w = jk_model_prediction_power(prediction, &rows);
        for (size_t row = 0; row < rows; row++)
            FUZZ_REQUIRE(!isinf(power_w[row]));
        FUZZ_WRITE(jk_model_prediction_write, prediction);
    }
    jk_model_prediction_free(prediction);
}

bool fuzz_model(const fuzz_input *input)
{
    jk_model *model = NULL;
    bool taken = fuzz_ok(jk_model_read(fuzz_file(0, *input->pieces).text, &model, &fuzz_error));
    if (taken)
        use_model(input, model, FIXTURES "/model-rows.csv", NULL);
    jk_model_free(model);
    return taken;
}

/* What we fit, we must be able to read. */
static void read_back(const jk_model *model)
{
    fuzz_path path = fuzz_text_file(FUZZ_SPARE_SLOT, "");
    FILE *file = fopen(path.text, "we");
    jk_model *again = NULL;
    FUZZ_REQUIRE(file && jk_model_write(model, JK_REPORT_JSON, file, NULL) == JK_OK);
    fclose(file);
    if (jk_model_read(path.text, &again, &fuzz_error) != JK_OK)
        fuzz_finding("a fitted model cannot be read: %s", jk_error_message(fuzz_error));
    jk_model_free(again);
}

static bool cluster(const char *path, const jk_model_table_options *table)
{
    jk_model_cluster_options options = {sizeof options, .table = table};
    jk_model_clusters *clusters = NULL;
    bool taken = fuzz_ok(jk_model_cluster(path, &options, &clusters, &fuzz_error));
    if (taken) {
        FUZZ_WRITE(jk_model_clusters_write, clusters);
        fuzz_written(FUZZ_TEXT, jk_model_clusters_write_html(clusters, fuzz_stream(), &fuzz_error));
    }
    jk_model_clusters_free(clusters);
    return taken;
}

static jk_model_fit_options fit_options(const fuzz_input *input)
{
    return (jk_model_fit_options){
        .size = sizeof(jk_model_fit_options),
        .kind = FUZZ_CHOICE(input, "kind", "auto", "per-frequency", "unified", "physical"),
        .form = FUZZ_CHOICE(input, "form", "", "SLR", "MLR", "MLR+I", "QMLR", "QMLR+I"),
        .search = FUZZ_CHOICE(input, "select", "", "forward", "backward", "exhaustive", "pearson"),
        .temperature = fuzz_option(input, "temperature"),
        .compare = fuzz_option(input, "compare"),
        .anchor_hz = fuzz_number(input, "anchor"),
        .static_w = fuzz_number(input, "static")};
}

/* The option `second` says what the second piece is. */
bool fuzz_training(const fuzz_input *input)
{
    fuzz_path path = fuzz_file(0, input->pieces[0]);
    fuzz_path second = fuzz_file(1, input->pieces[input->count > 1]);
    fuzz_list columns;
    fuzz_list counters = fuzz_options(input, "counter");
    jk_read_options read = fuzz_read_options(input, &columns);
    jk_model_table_options table = {
        sizeof table, &read,
        .counts = FUZZ_CHOICE(input, "counts", "per-second", "per-cycle", "per-row")};
    if (asks_for(input, "cluster"))
        return cluster(path.text, &table);
    const char *idle[] = {NULL, NULL};
    const char *unused = NULL;
    jk_model_fit_options options = fit_options(input);
    const char **places[] = {&unused,           &options.split,         &options.test,
                             &options.together, &options.voltage_table, idle};
    *places[FUZZ_CHOICE(input, "second", "", "split", "test", "together", "voltages", "idle")] =
        second.text;
    options.table = &table;
    options.counters = counters.items;
    options.idle = idle;
    jk_model_fitting *fitting = NULL;
    if (!fuzz_ok(jk_model_fit(path.text, &options, &fitting, &fuzz_error)))
        return false;
    FUZZ_WRITE(jk_model_fitting_write, fitting);
    if (asks_for(input, "page"))
        fuzz_written(FUZZ_TEXT, jk_model_fitting_write_html(fitting, fuzz_stream(), &fuzz_error));
    read_back(jk_model_fitting_model(fitting));
    use_model(input, jk_model_fitting_model(fitting), path.text, &read);
    jk_model_fitting_free(fitting);
    return true;
}

bool fuzz_profiler(const fuzz_input *input)
{
    fuzz_list columns;
    jk_read_options read = fuzz_read_options(input, &columns);
    jk_training_options options = {sizeof options, .read = &read,
                                   .rows =
                                       FUZZ_CHOICE(input, "rows", "", "windows", "runs", "regions"),
                                   .window_s = fuzz_number(input, "window")};
    jk_training *training = NULL;
    bool taken = fuzz_ok(jk_training_new(&options, &training, &fuzz_error));
    for (size_t i = 0; taken && i < input->count && i < FUZZ_SLOTS; i++)
        taken = fuzz_ok(
            jk_training_add_file(training, fuzz_file(i, input->pieces[i]).text, NULL, &fuzz_error));
    if (taken) {
        fuzz_written(FUZZ_BYTES, jk_training_write_csv(training, fuzz_stream(), &fuzz_error));
        FUZZ_WRITE(jk_training_write, training);
    }
    jk_training_free(training);
    return taken;
}

static void use_network_model(const fuzz_input *input, const jk_nn_model *model,
                              const jk_nn_table *table)
{
    jk_nn_predict_options options = {sizeof options, .steps = fuzz_number(input, "steps")};
    jk_nn_prediction *prediction = NULL;
    FUZZ_WRITE(jk_nn_model_write, model);
    FUZZ_WRITE(jk_nn_model_write_errors, model);
    if (!fuzz_ok(jk_nn_predict(model, table, &options, &prediction, &fuzz_error)))
        return;
    for (size_t i = 0; jk_nn_prediction_node(prediction, 0, i); i++)
        FUZZ_REQUIRE(!isinf(jk_nn_prediction_node(prediction, 0, i)->energy_j));
    FUZZ_WRITE(jk_nn_prediction_write, prediction);
    if (asks_for(input, "page"))
        fuzz_ok(jk_nn_prediction_save_html(prediction, fuzz_scratch_file("out.html").text,
                                           &fuzz_error));
    jk_nn_prediction_free(prediction);
}

bool fuzz_network_table(const fuzz_input *input)
{
    fuzz_path path = fuzz_file(0, *input->pieces);
    fuzz_list columns;
    jk_read_options read = fuzz_read_options(input, &columns);
    jk_nn_fit_options options = {sizeof options, .method = fuzz_option(input, "method")};
    options.method = options.method ? options.method : "flops"; /* the quickest */
    jk_nn_table *table = NULL;
    jk_nn_model *model = NULL;
    if (!fuzz_ok(jk_nn_table_read((const char *[]){path.text, NULL}, &read, &table, &fuzz_error)))
        return false;
    FUZZ_WRITE(jk_nn_table_write, table);
    if (fuzz_ok(jk_nn_fit(table, &options, &model, &fuzz_error)))
        use_network_model(input, model, table);
    jk_nn_model_free(model);
    jk_nn_table_free(table);
    return true;
}

bool fuzz_network_model(const fuzz_input *input)
{
    static jk_nn_table *table;
    jk_nn_model *model = NULL;
    FUZZ_REQUIRE(table || jk_nn_table_read((const char *[]){FIXTURES "/nn-table-1.csv", NULL}, NULL,
                                           &table, NULL) == JK_OK);
    bool taken = fuzz_ok(jk_nn_model_read(fuzz_file(0, *input->pieces).text, &model, &fuzz_error));
    if (taken)
        use_network_model(input, model, table);
    jk_nn_model_free(model);
    return taken;
}
