/* What `joulekit run`, `record`, `mark` and `stress` do. */
#ifndef JOULEKIT_JOBS_H
#define JOULEKIT_JOBS_H

#include <joulekit/analysis.h>
#include <joulekit/session.h>

/* Lets a signal handler or another thread end a job early. */
typedef struct jk_stop jk_stop;

/* NULL on failure. The caller frees it. */
JK_API jk_stop *jk_stop_new(void);

/* Ends waiting and repeating. A command that is running is sent `signal_number` if `forward`, and
 * is waited for in any case. Safe in a signal handler. */
JK_API void jk_stop_request(jk_stop *stop, int signal_number, bool forward);

/* `stop` may be NULL. */
JK_API bool jk_stop_requested(const jk_stop *stop);

/* NULL is fine. */
JK_API void jk_stop_free(jk_stop *stop);

typedef struct jk_run_options {
    size_t size;
    const char *const *command; /* the program and its arguments, then NULL */
    /* Or NULL. It takes turns with the first, as A B B A, and runs as often; jk_analysis_options
     * then picks either. */
    const char *const *other_command;
    unsigned repeats;        /* by default 1 */
    unsigned warmups;        /* runs that come first and are not counted */
    double baseline_s;       /* how long to measure idle power first */
    const char *const *work; /* "UNIT=N" each, then NULL: the work of one run */
    /* "UNIT=REGEX" each, then NULL. In the command's output, each match adds the number in its
     * first group, or 1 if it has none. The output then passes through pipes. */
    const char *const *work_from;
    /* Make this process the parent of the command's orphans, so that their CPU time counts, and
     * reap every child that ends. Not for a program that has children of its own. */
    bool adopt_orphans;
    const jk_analysis_options *analysis; /* checked before the command starts; may be NULL */
    jk_stop *stop;                       /* may be NULL */
    /* Called as the "baseline", each "warm-up" and each "run" begins; `number` counts from 1. */
    void (*on_progress)(const char *stage, unsigned number, unsigned count, void *context);
    void *context;
    bool kernels; /* make a region of each CUDA kernel, copy and NVTX range */
    bool frames;  /* make a frame of each GLX or EGL buffer swap */
    bool fence;   /* as `frames`, but finish the GPU's work before each swap */
} jk_run_options;

/* Measures a command. Repeating ends with the first run that fails; `exit_status` is the last
 * run's, or 128 + n after signal n. `session` may be NULL. The caller frees the trace;
 * `trace` may be NULL where the recording is enough. If only the output file could not be written,
 * it fails and still gives the trace. */
JK_API JK_MUST_CHECK jk_status jk_run(const jk_session_options *session,
                                      const jk_run_options *options, jk_trace **trace,
                                      int *exit_status, jk_error **error);

typedef struct jk_record_options {
    size_t size;
    double duration_s; /* by default, no limit */
    int pid;           /* measure this process's GPUs, and end when it does */
    jk_stop *stop;     /* may be NULL */
} jk_record_options;

/* Measures into `session->output` with no command. */
JK_API JK_MUST_CHECK jk_status jk_record(const jk_session_options *session,
                                         const jk_record_options *options, jk_error **error);

typedef enum jk_mark_type {
    JK_MARK_BEGIN = 1,
    JK_MARK_END = 2,  /* closes the latest region of that name that jk_mark opened */
    JK_MARK_WORK = 3, /* `name` is the unit; it goes to the latest such region still open */
    JK_MARK_FRAME = 4,
} jk_mark_type;

/* A mark that goes by name, so that one process can begin a region and another end it. `to` is a
 * running recorder's file or process id, or the id of the process that it measures. With NULL the
 * mark goes to whoever measures this process, if anyone does. */
JK_API JK_MUST_CHECK jk_status jk_mark(const char *to, jk_mark_type type, const char *name,
                                       double amount, jk_error **error);

typedef enum jk_load {
    JK_LOAD_MUL = 0,    /* arithmetic, in a region "mul" */
    JK_LOAD_MEM = 1,    /* memory traffic, in a region "mem" */
    JK_LOAD_SIN = 2,    /* special functions, in a region "sin" */
    JK_LOAD_SQUARE = 3, /* arithmetic and rest in turns of 30 to 400 ms, in regions "on" */
} jk_load;

typedef enum jk_load_device {
    JK_LOAD_DEVICE_AUTO = 0, /* the first CUDA GPU if there is one, else the CPU */
    JK_LOAD_DEVICE_CPU = 1,
    JK_LOAD_DEVICE_GPU = 2,
} jk_load_device;

typedef struct jk_stress_options {
    size_t size;
    jk_load load;
    jk_load_device device;
    double duration_s; /* by default 1 s, or 13 s of the square wave */
    unsigned repeats;  /* by default 1 */
    unsigned threads;  /* on the CPU; by default one for each CPU */
    double pause_s;    /* between repeats */
    uint64_t seed;     /* for the square wave */
    jk_stop *stop;     /* may be NULL */
} jk_stress_options;

/* Runs a known load and marks it. `options` may be NULL. */
JK_API JK_MUST_CHECK jk_status jk_stress(const jk_stress_options *options, jk_error **error);

/* Runs a load in a session of its own, with quiet before and after and no saved profile: a trace
 * for jk_calibrate. The caller frees it. */
JK_API JK_MUST_CHECK jk_status jk_record_stress(const jk_session_options *session,
                                                const jk_stress_options *options, jk_trace **trace,
                                                jk_error **error);

#endif
