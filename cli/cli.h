/* What the subcommands share. They use only the library's public functions. */
#pragma once

#include <argp.h>
#include <joulekit/joulekit.h>

enum {
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_RUN_FAILED = 125
};

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

int command_list(int argc, char **argv);
int command_run(int argc, char **argv);
int command_record(int argc, char **argv);
int command_mark(int argc, char **argv);
int command_analyze(int argc, char **argv);
int command_calibrate(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_stress(int argc, char **argv);
int command_export(int argc, char **argv);
int command_report(int argc, char **argv);
int command_top(int argc, char **argv);
int command_serve(int argc, char **argv);
int command_model(int argc, char **argv);
int command_nn(int argc, char **argv);
int command_trigger(int argc, char **argv);
int command_sweep(int argc, char **argv);
int command_script(int argc, char **argv);
int command_govern(int argc, char **argv);
int command_restore(int argc, char **argv);

/* syntax.c */

typedef struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *job;
    const char *heading; /* in the help, above this and those that follow; or NULL */
} command;

typedef struct command_set {
    const char *name; /* "joulekit model" */
    const char *doc;
    const command *commands; /* then one with no name */
    const char *closing;     /* more lines of help, or NULL */
} command_set;

/* Runs the command that the first argument names, or gives help. Returns the exit status. */
int dispatch(const command_set *set, int argc, char **argv);

/* Options that several commands have, and the struct that they fill in. */
typedef struct option_group {
    const char *heading; /* with NULL, it joins the group before */
    const struct argp *argp;
    void *input;
} option_group;

/* The help sorts each group by name, so no option's text may lean on another's. */
typedef struct command_syntax {
    const char *usage;
    const char *doc; /* what follows a \v stands below the options */
    const struct argp_option *options;
    argp_parser_t parse;
    const option_group *groups; /* then one with no argp */
    bool runs_program;          /* options after the first argument are that program's */
} command_syntax;

/* `input` is for the command's own parser. Ends the program after help, or if usage is wrong. */
void parse_command(const command_syntax *syntax, int argc, char **argv, void *input);

/* Whether a parser's key is an option's, as opposed to one of argp's own. */
static inline bool is_option(int key)
{
    return key > 0 && key < ARGP_KEY_END;
}

/* failure.c */

/* For atexit: output that could not be written is a failure. */
void check_stdout(void);

void print_error(const jk_error *error);

/* Prints and frees the error. Returns the exit status: `otherwise`, unless usage was wrong. */
int fail(jk_error *error, int otherwise);

/* The exit status of a command that ends so. */
int conclude(jk_status status, jk_error *error);

/* arguments.c: these end the program with a message if the text will not do. */

/* The values of a repeatable option, then NULL. */
typedef struct text_list {
    const char *items[257];
    size_t count;
} text_list;

void add_text(struct argp_state *state, text_list *list, const char *text);
double parse_quantity(struct argp_state *state, const char *option, const char *text,
                      jk_quantity quantity);
double parse_positive(struct argp_state *state, const char *option, const char *text,
                      jk_quantity quantity);
unsigned parse_count(struct argp_state *state, const char *option, const char *text,
                     unsigned least);

/* The place of `text` among `names`, which end with NULL. */
unsigned parse_choice(struct argp_state *state, const char *what, const char *text,
                      const char *const *names);

/* sensor_options.c: groups of options, each with the struct that is its input. */

typedef struct sensor_choice {
    jk_session_options options;
    text_list sensors;
    text_list counters;
    bool any; /* of its options was given */
} sensor_choice;

extern const struct argp sensor_argp;    /* sensor_choice; the next three need it too */
extern const struct argp sampling_argp;  /* sensor_choice */
extern const struct argp recording_argp; /* sensor_choice */
extern const struct argp keep_argp;      /* sensor_choice */
extern const struct argp load_argp;      /* jk_stress_options */

/* analysis_options.c */

typedef struct analysis_choice {
    jk_analysis_options options;
    text_list responses;
    text_list channels;
    char currency[32];
} analysis_choice;

extern const struct argp analysis_argp;  /* analysis_choice */
extern const struct argp each_argp;      /* analysis_choice */
extern const struct argp window_argp;    /* analysis_choice */
extern const struct argp footprint_argp; /* analysis_choice */

/* input.c: the same for reading files, and reading them. */

typedef struct input_choice {
    const char *const *paths; /* from files_argp, then NULL */
    jk_read_options options;
    text_list columns;
    text_list regions;
    const char *rig;
    const char *pulses;
} input_choice;

typedef struct reference_choice {
    jk_reference options;
    const char *path;
    jk_trace *trace; /* for the caller to free */
} reference_choice;

extern const struct argp files_argp;     /* input_choice; takes the arguments */
extern const struct argp text_argp;      /* jk_read_options */
extern const struct argp input_argp;     /* input_choice */
extern const struct argp offset_argp;    /* input_choice; for commands that have no reference */
extern const struct argp reference_argp; /* reference_choice */

/* Whether the file is one of those that are read, which no output may replace. */
bool is_read(const input_choice *input, const char *path);

/* Applies the rig, the pulses and the regions of `context`, an input_choice. */
jk_status prepare_trace(jk_trace *trace, void *context, jk_error **error);
/* With its regions. The caller frees the trace, even after a failure. */
jk_status read_input(const char *path, const input_choice *input, jk_trace **trace,
                     jk_error **error);
/* The same for several files, then NULL, on one timeline. */
jk_status read_inputs(const char *const *paths, const input_choice *input, jk_trace **trace,
                      jk_error **error);
/* Node by node. The caller frees the result. */
jk_status analyze_inputs(const char *const *paths, const input_choice *input,
                         const analysis_choice *analysis, jk_result **result, jk_error **error);
jk_status read_reference(reference_choice *reference, const input_choice *input, jk_error **error);

/* paths.c */

/* Whether `path` is the same regular file as one of `paths`, which end with NULL. */
bool lists_file(const char *const *paths, const char *path);

/* Whether the path ends with that, in any case. */
bool ends_with(const char *path, const char *ending);
bool names_html(const char *path);

/* progress.c: on a terminal, a line that appears once reading has taken a while. */

typedef struct reading_line {
    double due_s;
    bool shown;
} reading_line;

/* Returns the options to read with. */
jk_read_options begin_reading(const input_choice *input, reading_line *line);
void end_reading(const reading_line *line);

/* output.c */

typedef struct file_choice {
    bool overwrite;
    bool as_root;
} file_choice;

extern const struct argp format_argp; /* jk_report_format */
extern const struct argp file_argp;   /* file_choice */

/* For jk_run_options. */
void show_progress(const char *stage, unsigned number, unsigned count, void *context);

/* Writes what the file `path` is to hold. */
typedef jk_status file_writer(const void *subject, const char *path, FILE *stream,
                              jk_error **error);

/* Whole or not at all. */
jk_status write_file(const char *path, file_choice how, file_writer *write, const void *subject,
                     jk_error **error);

/* Before work that takes a while, so that a mistyped name does not cost it. `path` may be NULL. */
jk_status check_file(const char *path, file_choice how, jk_error **error);

/* Ends the program if that fails, or if the file `is_input` and --force was not given. */
void require_writable(struct argp_state *state, const char *path, bool is_input, file_choice how);

/* Where a result is to go: a file if `path` is set, or else `stream`. */
typedef struct destination {
    jk_report_format format;
    FILE *stream;
    const char *path;
    const char *curve; /* a file for the curves, or NULL */
    file_choice files;
} destination;

/* Writes the result, and the curves if they were asked for. */
jk_status write_result(const jk_result *result, const destination *to, jk_error **error);

/* signals.c */

/* From here on, signals that would end the program ask the job to stop instead. */
jk_stop *stop_on_signals(void);

/* Slurm and mpirun send these to all of a job's processes, to ask the command for a checkpoint. */
void outlive_user_signals(void);

/* The last signal that asked the job to stop, or 0. */
int stopping_signal(void);
