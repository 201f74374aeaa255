/* How far a long import has come. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

static const char wipe[] = "\r\033[K";

static double now_s(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void show_reading(uint64_t done, uint64_t total, void *context)
{
    reading_line *line = context;
    if (now_s() < line->due_s)
        return;
    line->due_s = now_s() + 0.1;
    line->shown = true;
    fprintf(stderr, "%sjoulekit: read %.0f MB", wipe, (double)done / 1e6);
    if (total)
        fprintf(stderr, " of %.0f MB", (double)total / 1e6);
}

jk_read_options begin_reading(const input_choice *input, reading_line *line)
{
    jk_read_options options = input->options;
    const char *terminal = getenv("TERM");
    *line = (reading_line){.due_s = now_s() + 0.5};
    if (isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0) {
        options.on_progress = show_reading;
        options.context = line;
    }
    return options;
}

void end_reading(const reading_line *line)
{
    if (line->shown)
        fputs(wipe, stderr);
}
