#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum {
    TITLE = 0x200,
    SIDE_BY_SIDE,
    OVERLAY,
    BIN
};

typedef struct arguments {
    size_t count; /* of the files that are read */
    const char *output;
    bool side_by_side;
    file_choice files;
    input_choice input;
    analysis_choice analysis;
    jk_picture_options picture;
} arguments;

static const struct argp_option options[] = {
    {"output", 'o', "OUT", 0, "A page ending in .html, or the timeline alone in .svg", 0},
    {"title", TITLE, "TEXT", 0, "The heading", 0},
    {"side-by-side", SIDE_BY_SIDE, NULL, 0,
     "Take each file as a run of its own, even where their times overlap", 0},
    {"overlay", OVERLAY, "REGION", 0, "Overlay this region's occurrences, as frames always are", 0},
    {"bin", BIN, "TIME", 0, "The width of the bins of overlaid frames; by default 10ms", 0},
    {0},
};

static void choose_format(struct argp_state *state, arguments *given)
{
    if (given->output && ends_with(given->output, ".svg"))
        given->picture.format = JK_PICTURE_SVG;
    else if (!given->output || !names_html(given->output))
        argp_error(state, "say where the report goes: -o OUT.html or -o OUT.svg");
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
    case 'o':
        given->output = text;
        return 0;
    case TITLE:
        given->picture.title = text;
        return 0;
    case SIDE_BY_SIDE:
        given->side_by_side = true;
        return 0;
    case OVERLAY:
        given->picture.overlay = text;
        return 0;
    case BIN:
        given->picture.bin_s = parse_positive(state, "--bin", text, JK_QUANTITY_TIME);
        return 0;
    case ARGP_KEY_END:
        choose_format(state, given);
        require_writable(state, given->output, is_read(&given->input, given->output), given->files);
        while (given->input.paths[given->count])
            given->count++;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* A page is for sending, so it leaves out the folders that all the files share. */
static void name_files(const arguments *given, const char **names)
{
    const char *first = given->input.paths[0];
    size_t shared = strlen(first);
    for (size_t i = 0; i < given->count; i++)
        while (shared &&
               (first[shared - 1] != '/' || strncmp(first, given->input.paths[i], shared) != 0))
            shared--;
    for (size_t i = 0; i < given->count; i++)
        names[i] = strcmp(given->input.paths[i], "-") == 0 ? "standard input"
                                                           : given->input.paths[i] + shared;
}

static jk_status draw(const arguments *given, jk_result **results, const char **names,
                      jk_error **error)
{
    bool one = false;
    jk_status status = JK_OK;
    if (!given->side_by_side)
        status = jk_files_are_one_run(given->input.paths, &given->input.options, &one, error);
    size_t runs = one ? 1 : given->count;
    for (size_t i = 0; status == JK_OK && i < runs; i++)
        status =
            analyze_inputs(one ? given->input.paths : (const char *[]){given->input.paths[i], NULL},
                           &given->input, &given->analysis, &results[i], error);
    char together[256];
    name_files(given, names);
    if (runs < given->count) {
        snprintf(together, sizeof together, "%.200s and %zu more", names[0], given->count - 1);
        names[0] = together;
    }
    jk_picture_options picture = given->picture;
    picture.names = names;
    jk_draft *draft = NULL;
    if (status == JK_OK)
        status = jk_draft_open(given->output, given->files.overwrite, given->files.as_root, &draft,
                               error);
    if (status == JK_OK)
        status = jk_picture_write((const jk_result *const *)results, runs, &picture,
                                  jk_draft_stream(draft), error);
    return jk_draft_close(draft, status, error);
}

int command_report(int argc, char **argv)
{
    arguments given = {.picture.size = sizeof given.picture};
    const command_syntax syntax = {
        "FILE... -o OUT",
        "Make one HTML page that works offline, or an SVG of the timeline. Files of one run share "
        "a timeline, and unrelated runs stand side by side.",
        options, .parse = parse,
        .groups = (const option_group[]){{NULL, &files_argp, &given.input},
                                         {NULL, &file_argp, &given.files},
                                         {"Reading logs:", &input_argp, &given.input},
                                         {NULL, &offset_argp, &given.input},
                                         {"Analysis:", &analysis_argp, &given.analysis},
                                         {NULL, &each_argp, &given.analysis},
                                         {NULL, &window_argp, &given.analysis},
                                         {NULL, &footprint_argp, &given.analysis},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    jk_result **results = calloc(given.count, sizeof(jk_result *));
    const char **names = calloc(given.count, sizeof(const char *));
    if (!results || !names) {
        perror("joulekit");
        exit(EXIT_FAILED);
    }
    jk_error *error = NULL;
    jk_status status = draw(&given, results, names, &error);
    for (size_t i = 0; i < given.count; i++)
        jk_result_free(results[i]);
    free(results);
    free(names);
    return conclude(status, error);
}
