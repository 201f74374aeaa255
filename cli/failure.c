#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

static bool error_shown;

void check_stdout(void)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE || error_shown)
        return;
    fprintf(stderr, "joulekit: cannot write the output: %s\n", strerror(errno));
    _exit(EXIT_FAILED);
}

void print_error(const jk_error *error)
{
    error_shown = true;
    fprintf(stderr, "joulekit: %s\n", jk_error_message(error));
    if (*jk_error_remedy(error))
        fprintf(stderr, "  %s\n", jk_error_remedy(error));
}

int fail(jk_error *error, int otherwise)
{
    jk_status status = jk_error_status(error);
    print_error(error);
    jk_error_free(error);
    return status == JK_ERROR_ARGUMENT ? EXIT_USAGE : otherwise;
}

int conclude(jk_status status, jk_error *error)
{
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
