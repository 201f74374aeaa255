/* The options that say how to get from a trace to a result. */
#include <string.h>

#include "cli.h"

enum {
    METHOD = 0x140,
    RESPONSE,
    CHANNEL,
    TOTAL,
    PROFILE,
    EACH,
    FROM,
    TO,
    PRICE,
    CARBON,
    PUE
};

/* A number, a unit and "/kWh", as in 0.30EUR/kWh. The unit may be left out. */
static double parse_per_kwh(struct argp_state *state, const char *option, const char *text,
                            char *unit, size_t size)
{
    char number[64];
    int digits = (int)strspn(text, "0123456789.,");
    const char *rest = text + digits + (text[digits] == ' ');
    int length = (int)strcspn(rest, "/");
    if (digits == 0 || (size_t)length >= size || strpbrk(rest, "0123456789") ||
        (rest[length] && strcasecmp(rest + length, "/kWh") != 0))
        argp_error(state, "%s takes a number and a unit per kWh, such as 0.30EUR/kWh or 350g/kWh",
                   option);
    snprintf(number, sizeof number, "%.*s", digits, text);
    snprintf(unit, size, "%.*s", length, rest);
    return parse_positive(state, option, number, JK_QUANTITY_COUNT);
}

static double parse_carbon(struct argp_state *state, const char *text)
{
    char unit[32];
    double value = parse_per_kwh(state, "--carbon", text, unit, sizeof unit);
    return value *
           (parse_choice(state, "the unit of --carbon", unit, (const char *[]){"g", "kg", NULL})
                ? 1000
                : 1);
}

static error_t parse_analysis(int key, char *text, struct argp_state *state)
{
    analysis_choice *choice = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        choice->options.size = sizeof choice->options;
        choice->options.responses = choice->responses.items;
        choice->options.channels = choice->channels.items;
        return 0;
    case METHOD:
        choice->options.method = (jk_method)parse_choice(
            state, "--method", text, (const char *[]){"auto", "raw", "derivative", "fit", NULL});
        return 0;
    case RESPONSE:
        add_text(state, &choice->responses, text);
        return 0;
    case CHANNEL:
        add_text(state, &choice->channels, text);
        return 0;
    case TOTAL:
        choice->options.total = text;
        return 0;
    case EACH:
        choice->options.each = true;
        return 0;
    case FROM:
    case TO:
        *(key == FROM ? &choice->options.from : &choice->options.to) = text;
        return 0;
    case PRICE:
        choice->options.price_per_kwh =
            parse_per_kwh(state, "--price", text, choice->currency, sizeof choice->currency);
        choice->options.currency = choice->currency;
        return 0;
    case CARBON:
        choice->options.carbon_g_per_kwh = parse_carbon(state, text);
        return 0;
    case PUE:
        choice->options.pue = parse_positive(state, "--pue", text, JK_QUANTITY_COUNT);
        return 0;
    case PROFILE:
        choice->options.profile = text;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp analysis_argp = {
    (const struct argp_option[]){
        {"method", METHOD, "METHOD", 0,
         "How to undo a sensor's lag: raw, derivative or fit. By default fit, but raw in top and "
         "serve",
         0},
        {"response", RESPONSE, "[CHANNEL=]SPEC", 0,
         "How a sensor lags: none, lag:415ms, boxcar:1s@100ms; repeatable", 0},
        {"channel", CHANNEL, "CHANNEL", 0,
         "Keep only the channel with this id or label; repeatable", 0},
        {"total", TOTAL, "A+B", 0, "The channels that make the total", 0},
        {"profile", PROFILE, "PROFILE.json", 0, "Apply what `joulekit calibrate -o` wrote", 0},
        {0}},
    .parser = parse_analysis};

const struct argp each_argp = {
    (const struct argp_option[]){{"each", EACH, NULL, 0, "List each occurrence of a region", 0},
                                 {0}},
    .parser = parse_analysis};

const struct argp window_argp = {
    (const struct argp_option[]){
        {"from", FROM, "TIME", 0, "Leave out what came before, such as 1.5s or 10:30:00", 0},
        {"to", TO, "TIME", 0, "Leave out what came after", 0},
        {0}},
    .parser = parse_analysis};

const struct argp footprint_argp = {
    (const struct argp_option[]){
        {"price", PRICE, "PRICE", 0, "Give the cost too, at a price such as 0.30EUR/kWh", 0},
        {"carbon", CARBON, "INTENSITY", 0, "Give the CO2e too, at an intensity such as 350g/kWh",
         0},
        {"pue", PUE, "FACTOR", 0,
         "For cost and CO2e: the facility's energy over the computers', such as 1.2", 0},
        {0}},
    .parser = parse_analysis};
