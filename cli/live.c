/* `top` and `serve`, which differ only in who is shown the figures. */
#include <locale.h>

#include "cli.h"

enum {
    INTERVAL = 0x200,
    PLAIN,
    LISTEN
};

typedef struct arguments {
    jk_live_options live;
    jk_top_options top;
    jk_serve_options serve;
    sensor_choice sensors;
    analysis_choice analysis;
} arguments;

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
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

static int watch(int argc, char **argv, const struct argp_option *options, const char *doc,
                 jk_status (*show)(jk_live *, arguments *, jk_error **))
{
    arguments given = {.live.size = sizeof given.live,
                       .top.size = sizeof given.top,
                       .serve.size = sizeof given.serve};
    const command_syntax syntax = {
        NULL, doc, options, parse,
        .groups = (const option_group[]){{"Sensors:", &sensor_argp, &given.sensors},
                                         {NULL, &sampling_argp, &given.sensors},
                                         {"Analysis:", &analysis_argp, &given.analysis},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    given.sensors.options.analysis = &given.analysis.options;
    given.top.stop = given.serve.stop = stop_on_signals();
    jk_live *live = NULL;
    jk_error *error = NULL;
    jk_status status = jk_live_open(&given.sensors.options, &given.live, &live, &error);
    if (status == JK_OK)
        status = show(live, &given, &error);
    jk_live_close(live);
    return conclude(status, error);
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
    return watch(argc, argv, options,
                 "Watch power, energy, clocks and temperatures live."
                 "\vKeys: q quits, r counts from zero again, and the arrows scroll.",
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
    return watch(argc, argv, options,
                 "Give Prometheus this machine's energy and power, at /metrics.", show_metrics);
}
