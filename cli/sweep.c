#include "sweep.h"

#include <string.h>
#include <unistd.h>

/* Whole lines, since the command writes to the same terminal in between. */
static void show_point(const jk_sweep_progress *progress, void *context)
{
    (void)context;
    char left[64] = "";
    double left_s = progress->left_s;
    if (left_s >= 5400)
        snprintf(left, sizeof left, " (about %.1f h left)", left_s / 3600);
    else if (left_s >= 0)
        snprintf(left, sizeof left, " (about %.0f %s left)",
                 left_s < 90 ? left_s + 0.5 : left_s / 60, left_s < 90 ? "s" : "min");
    if (strcmp(progress->stage, "start") == 0)
        fprintf(stderr, "joulekit: point %zu of %zu: %s%s\n", progress->done + 1, progress->count,
                progress->label, left);
    else if (strcmp(progress->stage, "note") == 0)
        fprintf(stderr, "joulekit: %s\n", progress->detail);
    else if (progress->detail)
        fprintf(stderr, "joulekit:   %s: %s\n", progress->stage, progress->detail);
}

static file_choice files_of(const sweep_choice *given)
{
    return (file_choice){given->sensors.options.overwrite, given->sensors.options.as_root};
}

static jk_status check_outputs(const sweep_choice *given, jk_error **error)
{
    jk_sweep_format format = JK_SWEEP_TEXT;
    const char *paths[] = {given->summary, given->tables[0], given->tables[1]};
    jk_status status = JK_OK;
    for (size_t i = 0; status == JK_OK && i < LENGTH(paths); i++)
        status = check_file(paths[i], files_of(given), error);
    for (const char *const *path = given->outputs.items; status == JK_OK && *path; path++) {
        status = jk_sweep_format_of(*path, &format, error);
        if (status == JK_OK)
            status = check_file(*path, files_of(given), error);
    }
    return status;
}

typedef struct outcome {
    jk_sweep *sweep;
    const sweep_choice *given;
} outcome;

/* Any of the files that were asked for. */
static jk_status write_outcome(const void *subject, const char *path, FILE *stream,
                               jk_error **error)
{
    const outcome *of = subject;
    if (path == of->given->tables[0] || path == of->given->tables[1])
        return jk_sweep_write_training(of->sweep, path == of->given->tables[1], stream, error);
    jk_sweep_format format = (jk_sweep_format)of->given->format;
    jk_status status =
        path == of->given->summary ? JK_OK : jk_sweep_format_of(path, &format, error);
    return status == JK_OK ? jk_sweep_write(of->sweep, format, stream, error) : status;
}

static bool save(jk_sweep *sweep, const sweep_choice *given, const char *path, jk_error **error)
{
    return write_file(path, files_of(given), write_outcome, &(outcome){sweep, given}, error) ==
           JK_OK;
}

static bool save_tables(jk_sweep *sweep, const sweep_choice *given, jk_error **error)
{
    bool written = true;
    for (size_t i = 0; i < LENGTH(given->tables); i++)
        written &= !given->tables[i] || save(sweep, given, given->tables[i], error);
    return written;
}

/* One that fails costs none of the others. A dry run replaces no earlier result. */
static bool write_all(jk_sweep *sweep, const sweep_choice *given, jk_error **error)
{
    bool written = given->summary && save(sweep, given, given->summary, error);
    if (!written) {
        setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
        written = jk_sweep_write(sweep, (jk_sweep_format)given->format, stderr, error) == JK_OK &&
                  !given->summary;
    }
    for (const char *const *path = given->outputs.items; *path && !given->dry_run; path++)
        written &= save(sweep, given, *path, error);
    return written;
}

static size_t count_points(const jk_sweep *sweep, jk_point_status status)
{
    size_t count = 0;
    for (size_t i = 0; jk_sweep_get(sweep, i); i++)
        count += jk_sweep_get(sweep, i)->status == status;
    return count;
}

static int conduct(jk_sweep *sweep, const sweep_choice *given, jk_error **error)
{
    if (given->dry_run)
        return write_all(sweep, given, error) ? 0 : EXIT_FAILED;
    if (given->sensors.counters.count && !given->tables[0] && !given->sweep.recordings &&
        given->sweep.on_progress)
        fputs("joulekit: with no --table FILE.csv, only the counters' means are kept, in JSON\n",
              stderr);
    size_t pending = count_points(sweep, JK_POINT_PENDING);
    bool ran = jk_sweep_run(sweep, error) == JK_OK;
    if (!ran && count_points(sweep, JK_POINT_PENDING) == pending)
        return EXIT_FAILED;
    bool measured = count_points(sweep, JK_POINT_MEASURED);
    /* After a signal, the tables could take longer than a shutdown allows. */
    bool written = !measured || (stopping_signal() && count_points(sweep, JK_POINT_PENDING)) ||
                   save_tables(sweep, given, error);
    if (measured || count_points(sweep, JK_POINT_FAILED))
        written &= write_all(sweep, given, error);
    if (written)
        jk_sweep_forget(sweep);
    if (stopping_signal())
        return 128 + stopping_signal();
    return ran && measured ? 0 : EXIT_FAILED;
}

int command_sweep(int argc, char **argv)
{
    sweep_choice given;
    parse_sweep(argc, argv, &given);
    bool parsed_stderr = given.format == JK_REPORT_JSON && !given.summary && !isatty(STDERR_FILENO);
    given.sweep.on_progress = given.quiet || parsed_stderr ? NULL : show_point;
    given.run.options.analysis = &given.analysis.options;
    given.run.options.stop = stop_on_signals();
    outlive_user_signals();

    jk_error *error = NULL;
    jk_sweep *sweep = NULL;
    int exit_status = EXIT_FAILED;
    if (check_outputs(&given, &error) == JK_OK &&
        jk_sweep_open(&given.sensors.options, &given.sweep, &sweep, &error) == JK_OK)
        exit_status = conduct(sweep, &given, &error);
    jk_sweep_close(sweep);
    return error ? fail(error, exit_status ? exit_status : EXIT_FAILED) : exit_status;
}
