/* `top` and `serve`, which differ only in who is shown the figures. */
#include <joulekit/live.h>
#include <locale.h>
#include <string.h>

#include "cli.h"

enum {
    INTERVAL = 0x200,
    PLAIN,
    LISTEN,
    MOST_BORROWED = 8
};

typedef struct arguments {
    jk_live_options live;
    jk_top_options top;
    jk_serve_options serve;
    sensor_choice sensors;
    analysis_choice analysis;
} arguments;

/* Those of another group's options that make sense with no run and no recording. */
typedef struct borrowed {
    struct argp argp;
    struct argp_option options[MOST_BORROWED + 1];
} borrowed;

/* Each of `wanted` is a name, and its help where that differs here. */
static const struct argp *borrow(borrowed *part, const struct argp *group,
                                 const struct argp_option *wanted)
{
    *part = (borrowed){.argp = *group};
    part->argp.options = part->options;
    for (size_t count = 0; wanted->name && count < MOST_BORROWED; wanted++)
        for (const struct argp_option *one = group->options; one->name; one++)
            if (strcmp(one->name, wanted->name) == 0) {
                part->options[count] = *one;
                part->options[count++].doc = wanted->doc ? wanted->doc : one->doc;
            }
    return &part->argp;
}

static const struct argp_option reading_options[] = {
    {"period", .doc = "Read the sensors this often, from 1ms to 1min"},
    {.name = "no-profiles"},
    {.name = "rig"},
    {0}};

static const struct argp_option analysis_options[] = {
    {"method",
     .doc = "raw (the default here); or derivative or fit, which correct a lag but come later"},
    {.name = "response"},
    {.name = "channel"},
    {.name = "total"},
    {.name = "profile"},
    {0}};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = state->child_inputs[1] = &given->sensors;
        state->child_inputs[2] = &given->analysis;
        return 0;
    case INTERVAL:
        given->live.interval_s = parse_positive(state, "--interval", text, JK_QUANTITY_TIME);
        return 0;
    case 'n':
        given->top.count = parse_count(state, "--count", text, 1);
        return 0;
    case PLAIN:
        given->top.plain = true;
        return 0;
    case LISTEN:
        given->serve.listen = text;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int watch(int argc, char **argv, struct argp argp,
                 jk_status (*show)(jk_live *, arguments *, jk_error **))
{
    borrowed reading;
    borrowed analysis;
    const struct argp_child children[] = {
        {&sensor_argp, 0, "Sensors:", 1},
        {borrow(&reading, &recording_argp, reading_options), 0, "Reading:", 2},
        {borrow(&analysis, &analysis_argp, analysis_options), 0, "Analysis:", 3},
        {0}};
    argp.parser = parse;
    argp.children = children;
    arguments given = {.live.size = sizeof given.live,
                       .top.size = sizeof given.top,
                       .serve.size = sizeof given.serve};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
    given.sensors.options.analysis = &given.analysis.options;
    given.top.stop = given.serve.stop = stop_on_signals();
    jk_live *live = NULL;
    jk_error *error = NULL;
    jk_status status = jk_live_open(&given.sensors.options, &given.live, &live, &error);
    if (status == JK_OK)
        status = show(live, &given, &error);
    jk_live_close(live);
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}

static jk_status show_top(jk_live *live, arguments *given, jk_error **error)
{
    given->top.output = stdout;
    given->top.input = stdin;
    return jk_top(live, &given->top, error);
}

int command_top(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"interval", INTERVAL, "TIME", 0, "Update this often; by default 1s", 0},
        {"count", 'n', "N", 0, "End after N updates", 0},
        {"plain", PLAIN, NULL, 0, "Write one table after another, as when not on a terminal", 0},
        {0},
    };
    /* All our output is UTF-8, and this is how ncurses is told. */
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "");
    return watch(
        argc, argv,
        (struct argp){options,
                      .doc = "Watch power, energy, clocks and temperatures live."
                             "\vKeys: q quits, r counts from zero again, and the arrows scroll."},
        show_top);
}

static void show_url(const char *url, void *context)
{
    (void)context;
    fprintf(stderr, "joulekit: serving %s\n", url);
}

/* A service's log is where its keeper looks when a sensor is missing. */
static jk_status show_metrics(jk_live *live, arguments *given, jk_error **error)
{
    jk_live_view *view = NULL;
    const char *warning = NULL;
    jk_status status = jk_live_read(live, &view, error);
    for (size_t i = 0; (warning = jk_live_view_warning(view, i)); i++)
        fprintf(stderr, "joulekit: %s\n", warning);
    jk_live_view_free(view);
    given->serve.on_ready = show_url;
    return status == JK_OK ? jk_serve(live, &given->serve, error) : status;
}

int command_serve(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"listen", LISTEN, "HOST:PORT", 0,
         "By default 127.0.0.1:9779; 0.0.0.0:9779 lets other machines in", 0},
        {"interval", INTERVAL, "TIME", 0, "What a gauge is the mean of; by default 1s", 0},
        {0},
    };
    return watch(
        argc, argv,
        (struct argp){options,
                      .doc = "Give Prometheus this machine's energy and power, at /metrics."},
        show_metrics);
}
