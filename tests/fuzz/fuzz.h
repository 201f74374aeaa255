/* What the harnesses share. README.md says how an input is laid out. */
#pragma once

#include <joulekit/joulekit.h>

#include "base/array.h"

#define FUZZ_SEPARATOR "\n--8<--\n"
#define FUZZ_SCRATCH "FUZZ_SCRATCH" /* the variable that names the one folder to write in */

enum {
    FUZZ_MOST_OPTIONS = 16,
    FUZZ_MOST_PIECES = 256
};

typedef struct fuzz_piece {
    const char *bytes;
    size_t size;
} fuzz_piece;

typedef struct fuzz_input {
    char options[FUZZ_MOST_OPTIONS][256]; /* "key=value" each */
    size_t option_count;
    fuzz_piece pieces[FUZZ_MOST_PIECES]; /* at least one */
    size_t count;
} fuzz_input;

typedef struct fuzz_harness {
    const char *name;
    /* Returns whether the product took the input. A finding aborts. */
    bool (*run)(const fuzz_input *input);
    const char *options; /* for the mutator to try, separated by spaces */
} fuzz_harness;

/* main.c */

extern const fuzz_harness *fuzz_chosen;

/* input.c */

void fuzz_input_split(fuzz_input *input, const char *bytes, size_t size);

/* NULL, or 0, if it is not given. `choices` ends with NULL, and 0 stands for its first. */
const char *fuzz_option(const fuzz_input *input, const char *key);
double fuzz_number(const fuzz_input *input, const char *key);
unsigned fuzz_choice(const fuzz_input *input, const char *key, const char *const *choices);

#define FUZZ_CHOICE(input, key, ...) fuzz_choice(input, key, (const char *[]){__VA_ARGS__, NULL})

typedef struct fuzz_list {
    const char *items[FUZZ_MOST_OPTIONS + 1];
} fuzz_list;

/* Every value of an option, then NULL. */
fuzz_list fuzz_options(const fuzz_input *input, const char *key);

/* `columns` must last as long as the options. */
jk_read_options fuzz_read_options(const fuzz_input *input, fuzz_list *columns);

typedef struct fuzz_path {
    char text[64];
} fuzz_path;

/* A file in memory that holds the piece, until its slot is used again. */
fuzz_path fuzz_file(size_t slot, fuzz_piece piece);
fuzz_path fuzz_text_file(size_t slot, const char *text);
fuzz_path fuzz_scratch_file(const char *name);
int fuzz_descriptor(size_t slot, fuzz_piece piece);

enum {
    FUZZ_SLOTS = 8,
    FUZZ_SPARE_SLOT = FUZZ_SLOTS - 1
};

/* checks.c */

extern bool fuzz_verbose;

__attribute__((format(printf, 1, 2), noreturn)) void fuzz_finding(const char *format, ...);

#define FUZZ_REQUIRE(condition) \
    ((condition) ? (void)0 : fuzz_finding("%s:%d: not so: %s", __FILE__, __LINE__, #condition))

/* Give this to a call as its error, and the call's status to fuzz_ok. A refusal must have a
 * message, and none of these inputs is large enough to run out of memory. */
extern jk_error *fuzz_error;
bool fuzz_ok(jk_status status);

typedef enum fuzz_form {
    FUZZ_BYTES,
    FUZZ_TEXT, /* valid UTF-8 that cannot steer a terminal */
    FUZZ_JSON
} fuzz_form;

/* Give the stream to a writer, and the writer's status to fuzz_written. */
FILE *fuzz_stream(void);
void fuzz_written(fuzz_form form, jk_status status);

/* Calls a writer such as jk_result_write for both of its forms. */
#define FUZZ_WRITE(writer, object)                                                        \
    (fuzz_written(FUZZ_JSON, writer(object, JK_REPORT_JSON, fuzz_stream(), &fuzz_error)), \
     fuzz_written(FUZZ_TEXT, writer(object, JK_REPORT_VERBOSE_TEXT, fuzz_stream(), &fuzz_error)))

/* What analysis takes for granted: times that are in order and in range, each with its values. */
void fuzz_check_trace(const jk_trace *trace);

/* What is called ok must be a number within its interval. */
void fuzz_check_result(const jk_result *result);

/* use.c: analyses the trace, and does with it what the input's options ask. `profile` may be NULL.
 */

void fuzz_use_trace(const fuzz_input *input, jk_trace *trace, const char *profile);

/* The harnesses. */

bool fuzz_traces(const fuzz_input *input);
bool fuzz_regions(const fuzz_input *input);
bool fuzz_profile(const fuzz_input *input);
bool fuzz_rig(const fuzz_input *input);
bool fuzz_ring(const fuzz_input *input);
bool fuzz_bulk(const fuzz_input *input);
bool fuzz_words(const fuzz_input *input);
bool fuzz_scope_setup(const fuzz_input *input);
bool fuzz_progress(const fuzz_input *input);
bool fuzz_journal(const fuzz_input *input);
bool fuzz_model(const fuzz_input *input);
bool fuzz_training(const fuzz_input *input);
bool fuzz_profiler(const fuzz_input *input);
bool fuzz_network_table(const fuzz_input *input);
bool fuzz_network_model(const fuzz_input *input);
bool fuzz_meter(const fuzz_input *input);
bool fuzz_scope(const fuzz_input *input);
bool fuzz_vxi11(const fuzz_input *input);
bool fuzz_brickd(const fuzz_input *input);
bool fuzz_powersensor3(const fuzz_input *input);
