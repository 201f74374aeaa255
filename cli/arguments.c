#include <limits.h>
#include <string.h>

#include "cli.h"

void add_text(struct argp_state *state, text_list *list, const char *text)
{
    if (list->count + 1 == LENGTH(list->items))
        argp_error(state, "an option is given more than %zu times", list->count);
    else
        list->items[list->count++] = text;
}

double parse_quantity(struct argp_state *state, const char *option, const char *text,
                      jk_quantity quantity)
{
    /* argp_error does not return, so the error has to outlive it to be no leak. */
    static jk_error *error;
    double value = 0;
    if (jk_quantity_parse(text, quantity, &value, &error) != JK_OK)
        argp_error(state, "%s: %s", option, jk_error_message(error));
    if (value < 0)
        argp_error(state, "%s cannot be negative", option);
    return value;
}

double parse_positive(struct argp_state *state, const char *option, const char *text,
                      jk_quantity quantity)
{
    double value = parse_quantity(state, option, text, quantity);
    if (value == 0)
        argp_error(state, "%s must be more than 0", option);
    return value;
}

unsigned parse_count(struct argp_state *state, const char *option, const char *text, unsigned least)
{
    double value = parse_quantity(state, option, text, JK_QUANTITY_COUNT);
    if (value < least || value > INT_MAX || value != (unsigned)value)
        argp_error(state, "%s takes a whole number, %u or more", option, least);
    return (unsigned)value;
}

unsigned parse_choice(struct argp_state *state, const char *what, const char *text,
                      const char *const *names)
{
    char known[256] = "";
    for (unsigned i = 0; names[i]; i++) {
        if (strcmp(text, names[i]) == 0)
            return i;
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", i ? ", " : "",
                 names[i]);
    }
    argp_error(state, "%s is one of: %s", what, known);
    return 0;
}
