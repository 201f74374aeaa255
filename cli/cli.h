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

/* failure.c */

void print_error(const jk_error *error);

/* Prints and frees the error. Returns the exit status: `otherwise`, unless usage was wrong. */
int fail(jk_error *error, int otherwise);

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

/* options.c: groups of options for argp's children, each with the struct that is its input. */

typedef struct sensor_choice {
    jk_session_options options;
    text_list sensors;
    text_list counters;
} sensor_choice;

typedef struct analysis_choice {
    jk_analysis_options options;
    text_list responses;
    text_list channels;
    char currency[32];
} analysis_choice;

extern const struct argp sensor_argp;    /* sensor_choice */
extern const struct argp recording_argp; /* sensor_choice */
extern const struct argp load_argp;      /* jk_stress_options */
extern const struct argp window_argp;    /* analysis_choice */
extern const struct argp analysis_argp;  /* analysis_choice */
extern const struct argp format_argp;    /* jk_report_format */

/* input.c: the same, for reading files. */

typedef struct input_choice {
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

extern const struct argp input_argp;     /* input_choice */
extern const struct argp offset_argp;    /* input_choice; for commands that have no reference */
extern const struct argp reference_argp; /* reference_choice */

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

/* Whether both name one regular file. */
bool same_file(const char *a, const char *b);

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

/* For jk_run_options. */
void show_progress(const char *stage, unsigned number, unsigned count, void *context);

/* Where the result is to go: a file if `path` is set, or else `stream`. */
typedef struct destination {
    jk_report_format format;
    FILE *stream;
    const char *path;
    const char *curve; /* a file for the curves, or NULL */
    bool overwrite;
    bool as_root;
} destination;

/* Writes the result, and the curves if they were asked for. */
jk_status write_outputs(const jk_result *result, const destination *to, jk_error **error);

/* The same for a trace, which it analyses. */
jk_status report(const jk_trace *trace, const analysis_choice *analysis, const destination *to,
                 jk_error **error);

/* signals.c */

/* From here on, signals that would end the program ask the job to stop instead. */
jk_stop *stop_on_signals(void);

/* Slurm and mpirun send these to all of a job's processes, to ask the command for a checkpoint. */
void outlive_user_signals(void);

/* The last signal that asked the job to stop, or 0. */
int stopping_signal(void);
