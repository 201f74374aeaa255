/* What the commands of `joulekit model` share. */
#pragma once

#include "cli.h"

int model_table(int argc, char **argv);
int model_fit(int argc, char **argv);
int model_predict(int argc, char **argv);
int model_cluster(int argc, char **argv);
int model_export(int argc, char **argv);

typedef struct table_choice {
    jk_model_table_options options;
    jk_read_options read;
    text_list columns, workloads, frequencies, exclude;
} table_choice;

typedef struct output_choice {
    text_list paths;
    text_list inputs; /* the files that are read, which no output may replace */
    jk_report_format format;
    file_choice files;
} output_choice;

extern const struct argp table_reading_argp; /* table_choice */
extern const struct argp table_part_argp;    /* table_choice */
extern const struct argp model_output_argp;  /* output_choice; the command declares -o itself */

/* Notes a file that is read, and returns it. */
const char *add_input(struct argp_state *state, output_choice *output, const char *path);

/* For the end of a command's parser: takes -o, and `count` arguments into `paths`. */
error_t parse_paths(int key, char *text, struct argp_state *state, output_choice *output,
                    const char **paths, unsigned count);

/* Writes the result, unless a file goes to standard output, and each file. For the result,
 * `write` gets a NULL path. */
jk_status write_model_outputs(const output_choice *output, file_writer *write, const void *subject,
                              jk_error **error);
