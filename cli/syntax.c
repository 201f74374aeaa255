/* From the words of a command line to a command and its groups of options. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum {
    USAGE = -1,
    MOST_PARTS = 12,
    FIRST_HEADING = 10 /* after any that a command has among its own options */
};

/* A parser that has only children, and hands each its input. */
typedef struct section {
    struct argp argp;
    struct argp_child children[MOST_PARTS + 1];
    void *inputs[MOST_PARTS];
    size_t count;
} section;

static error_t parse_section(int key, char *text, struct argp_state *state)
{
    const section *self = state->input;
    (void)text;
    if (key == ARGP_KEY_INIT)
        memcpy(state->child_inputs, self->inputs, self->count * sizeof *self->inputs);
    else if (key == 'h' || key == USAGE)
        argp_state_help(state, stdout,
                        key == 'h' ? ARGP_HELP_STD_HELP : ARGP_HELP_USAGE | ARGP_HELP_EXIT_OK);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void add_part(section *to, const struct argp *argp, void *input, const char *heading)
{
    assert(to->count < MOST_PARTS);
    to->argp.parser = parse_section;
    to->argp.children = to->children;
    to->children[to->count] =
        (struct argp_child){argp, 0, heading, heading ? FIRST_HEADING + (int)to->count : 0};
    to->inputs[to->count++] = input;
}

/* argp's note on "mandatory or optional arguments" says nothing that the list does not show. */
static char *drop_note(int key, const char *text, void *input)
{
    (void)input;
    return key == ARGP_KEY_HELP_DUP_ARGS_NOTE ? NULL : (char *)text;
}

void parse_command(const command_syntax *syntax, int argc, char **argv, void *input)
{
    static const struct argp_option help[] = {
        {"help", 'h', NULL, 0, "Give this help", -1},
        {"usage", USAGE, NULL, 0, "List the options without their help", -1},
        {0}};
    const struct argp own = {syntax->options, .parser = syntax->parse};
    section root = {{help, NULL, syntax->usage, syntax->doc, .help_filter = drop_note}, .count = 0};
    section sections[MOST_PARTS] = {0};
    section *current = &root;
    add_part(&root, &own, input, NULL);
    for (const option_group *group = syntax->groups; group && group->argp; group++) {
        if (group->heading) {
            current = &sections[root.count];
            add_part(&root, &current->argp, current, group->heading);
        }
        add_part(current, group->argp, group->input, NULL);
    }
    argp_err_exit_status = EXIT_USAGE;
    unsigned flags = ARGP_NO_HELP | (syntax->runs_program ? ARGP_IN_ORDER : 0);
    if (argp_parse(&root.argp, argc, argv, flags, NULL, &root) != 0)
        exit(EXIT_FAILED);
}

static void list_commands(const command_set *set, FILE *stream)
{
    fprintf(stream, "Usage: %s COMMAND [OPTION...]\n%s\n%s", set->name, set->doc,
            set->commands->heading ? "" : "\n");
    for (const command *one = set->commands; one->name; one++) {
        if (one->heading)
            fprintf(stream, "\n %s\n", one->heading);
        fprintf(stream, "  %-10s %s\n", one->name, one->job);
    }
    fprintf(stream, "\n`%s COMMAND --help` gives a command's options.\n%s", set->name,
            set->closing ? set->closing : "");
}

int dispatch(const command_set *set, int argc, char **argv)
{
    if (argc < 2) {
        list_commands(set, stderr);
        return EXIT_USAGE;
    }
    bool help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
                strcmp(argv[1], "help") == 0;
    if (help && argc == 2) {
        list_commands(set, stdout);
        return 0;
    }
    if (help) { /* `help model fit` is `model fit --help` */
        memmove(argv + 1, argv + 2, (size_t)(argc - 2) * sizeof *argv);
        argv[argc - 1] = "--help";
    }
    for (const command *one = set->commands; one->name; one++) {
        char title[32];
        if (strcmp(argv[1], one->name) != 0)
            continue;
        snprintf(title, sizeof title, "%s %s", set->name, one->name);
        argv[1] = title; /* argp takes the name for its messages from there */
        int exit_status = one->run(argc - 1, argv + 1);
        argv[1] = NULL;
        return exit_status;
    }
    fprintf(stderr, "%s: there is no command '%s'\n  `%s --help` lists them.\n", set->name, argv[1],
            set->name);
    return EXIT_USAGE;
}
