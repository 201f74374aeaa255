#include "cli.h"

enum {
    DRY_RUN = 0x200,
    FORGET
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    jk_restore_options *options = state->input;
    if (key == DRY_RUN)
        options->dry_run = true;
    else if (key == FORGET)
        options->forget = true;
    else if (key == ARGP_KEY_ARG)
        argp_error(state, "it takes no argument such as '%s'", text);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void print_setting(const char *device, const char *name, const char *outcome, void *count)
{
    printf("%s %s: %s\n", device, name, outcome);
    ++*(unsigned *)count;
}

int command_restore(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"dry-run", DRY_RUN, NULL, 0, "Only show what is left over", 0},
        {"forget", FORGET, NULL, 0, "Drop what cannot be put back", 0},
        {0}};
    unsigned count = 0;
    jk_restore_options restoring = {
        .size = sizeof restoring, .on_setting = print_setting, .context = &count};
    const command_syntax syntax = {
        NULL,
        "Put back the clocks, caps and fans that an experiment left changed, as after a power cut.",
        options, .parse = parse};
    parse_command(&syntax, argc, argv, &restoring);
    jk_error *error = NULL;
    if (jk_restore(&restoring, &error) != JK_OK)
        return fail(error, EXIT_FAILED);
    if (count == 0)
        puts("Nothing was left changed.");
    return 0;
}
