/* Shows a live view: on the whole screen, or as one table after another. */
#include <poll.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/plugin.h"
#include "base/sized.h"
#include "base/text.h"
#include "jobs/live.h"
#include "jobs/screen.h"
#include "jobs/stop.h"
#include "report/document.h"

/* How soon a new interval, a new size or a request to stop is noticed. */
enum {
    GLANCE_MS = 100
};

typedef struct job {
    jk_live *live;
    jk_top_options options;
    uint64_t intervals; /* that had ended at the latest update */
    unsigned updates;
    jk_live_view *view;
    jk_live_lines lines;
    const jk_screen_ops *screen;
    size_t first_line; /* that the screen shows */
    bool quit;
} job;

static bool goes_on(const job *top)
{
    return !top->quit && !(top->options.stop && top->options.stop->requests) &&
           !(top->options.count && top->updates >= top->options.count);
}

static bool has_news(job *top, double timeout_s)
{
    uint64_t known = top->intervals;
    top->intervals = jk_live_wait(top->live, known, timeout_s);
    top->updates += top->intervals > known;
    return top->intervals > known;
}

static jk_status read_view(job *top, jk_error **error)
{
    jk_live_view_free(top->view);
    return jk_live_read(top->live, &top->view, error);
}

static jk_status write_table(job *top, jk_error **error)
{
    FILE *output = top->options.output;
    bool allocated = jk_live_lay_out(top->view, 0, &top->lines);
    for (size_t i = 0; i < top->lines.count; i++)
        fprintf(output, "%s\n", top->lines.items[i].text);
    /* As in `joulekit top | head`, which is no failure. */
    top->quit |= fflush(output) != 0 && errno == EPIPE;
    return top->quit ? JK_OK : jk_finish_report(allocated, output, error);
}

static jk_status write_tables(job *top, jk_error **error)
{
    while (goes_on(top)) {
        if (!has_news(top, GLANCE_MS / 1e3))
            continue;
        fputs(top->updates > 1 ? "\n" : "", top->options.output);
        JK_TRY(read_view(top, error));
        JK_TRY(write_table(top, error));
    }
    return JK_OK;
}

static jk_status draw(job *top, jk_error **error)
{
    jk_screen_size size = top->screen->size();
    if (!jk_live_lay_out(top->view, size.columns, &top->lines))
        return jk_fail_memory(error);
    size_t count = top->lines.count;
    size_t hidden = count >= size.rows ? count - (size.rows - 1) : 0;
    top->first_line = top->first_line < hidden ? top->first_line : hidden;
    char footer[128] = "q: quit   r: count from zero";
    if (hidden)
        jk_format(footer, sizeof footer, "q: quit   r: count from zero   ↑↓: %zu more line(s)",
                  hidden);
    if (!jk_live_add_line(&top->lines, size.columns, JK_STYLE_CURVE, footer))
        return jk_fail_memory(error);
    top->screen->draw(top->lines.items + top->first_line, count - top->first_line,
                      &top->lines.items[count]);
    return JK_OK;
}

static jk_status obey(job *top, jk_key key, jk_error **error)
{
    size_t page = top->screen->size().rows - 1;
    size_t step = key == JK_KEY_UP || key == JK_KEY_DOWN ? 1 : page;
    top->quit |= key == JK_KEY_QUIT;
    if (key == JK_KEY_DOWN || key == JK_KEY_PAGE_DOWN)
        top->first_line += step;
    if (key == JK_KEY_UP || key == JK_KEY_PAGE_UP)
        top->first_line -= step < top->first_line ? step : top->first_line;
    if (key == JK_KEY_RESTART) {
        jk_live_restart(top->live);
        JK_TRY(read_view(top, error));
    }
    return draw(top, error);
}

static jk_status fill_screen(job *top, const jk_screen *screen, FILE *keys, jk_error **error)
{
    /* Input that is no terminal would be ready all the time. */
    struct pollfd terminal[] = {{isatty(fileno(keys)) ? fileno(keys) : -1, POLLIN, 0},
                                {fileno(top->options.output), 0, 0}};
    JK_TRY(read_view(top, error));
    JK_TRY(draw(top, error));
    while (goes_on(top)) {
        if (poll(terminal, JK_LENGTH(terminal), GLANCE_MS) > 0)
            top->quit |= ((terminal[0].revents | terminal[1].revents) & (POLLHUP | POLLERR)) != 0;
        for (jk_key key = JK_KEY_NONE;
             goes_on(top) && (key = top->screen->key(screen)) != JK_KEY_NONE;)
            JK_TRY(obey(top, key, error));
        if (has_news(top, 0)) {
            JK_TRY(read_view(top, error));
            JK_TRY(draw(top, error));
        }
    }
    return JK_OK;
}

/* A build without ncurses, or a terminal that it cannot steer, still gets the tables. */
static jk_status show(job *top, jk_error **error)
{
    FILE *output = top->options.output;
    const void *table = NULL;
    if (top->options.plain || !isatty(fileno(output)) ||
        jk_plugin_load("screen", "libncurses-dev", &table, NULL) != JK_OK)
        return write_tables(top, error);
    top->screen = table;
    FILE *input = top->options.input;
    FILE *keys = input && isatty(fileno(input)) ? input : fopen("/dev/null", "re");
    jk_screen *screen =
        keys ? top->screen->open(output, keys, jk_terminal_wants_colour(output)) : NULL;
    jk_status status = screen ? fill_screen(top, screen, keys, error) : write_tables(top, error);
    if (screen)
        top->screen->close(screen);
    /* Or the last update would be gone before it was seen. */
    if (screen && status == JK_OK && top->options.count && top->updates == top->options.count)
        status = write_table(top, error);
    if (keys && keys != input)
        fclose(keys);
    return status;
}

jk_status jk_top(jk_live *live, const jk_top_options *options, jk_error **error)
{
    job top = {.live = live};
    JK_TRY(jk_sized_copy(&top.options, sizeof top.options, options, error));
    if (!live || !top.options.output)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_top was given NULL");
    jk_status status = show(&top, error);
    jk_live_view_free(top.view);
    free(top.lines.items);
    return status;
}
