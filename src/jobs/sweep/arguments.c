/* Puts a point's values into arguments. No shell ever reads a value as code. */
#include <stdlib.h>
#include <string.h>

#include "jobs/sweep/sweep.h"

bool jk_texts_add(jk_texts *texts, char *text)
{
    if (!text || !JK_RESERVE(*texts, texts->count + 2)) {
        free(text);
        return false;
    }
    texts->items[texts->count++] = text;
    texts->items[texts->count] = NULL;
    return true;
}

void jk_texts_free(jk_texts *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        free(texts->items[i]);
    free(texts->items);
    *texts = (jk_texts){0};
}

/* The parameter whose "{NAME}" begins there, or NULL. */
static const jk_dimension *parameter_at(const jk_sweep *sweep, const char *at)
{
    for (size_t i = 0; *at == '{' && i < sweep->parameter_count; i++) {
        const jk_dimension *parameter = &sweep->dimensions.items[i];
        if (jk_text_starts(at + 1, parameter->name) && at[1 + strlen(parameter->name)] == '}')
            return parameter;
    }
    return NULL;
}

static const char *value_of(const jk_dimension *parameter, size_t point)
{
    return parameter->values.items[jk_value_index(parameter, point)];
}

static bool add_written(jk_texts *texts, FILE *out, char **text)
{
    bool written = fclose(out) == 0;
    return jk_texts_add(texts, *text) && written;
}

static bool add_filled(const jk_sweep *sweep, size_t point, const char *const *patterns,
                       jk_texts *texts)
{
    for (; patterns && *patterns; patterns++) {
        char *text = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&text, &size);
        for (const char *at = *patterns; out && *at; at++) {
            const jk_dimension *parameter = parameter_at(sweep, at);
            if (parameter) {
                fputs(value_of(parameter, point), out);
                at = strchr(at, '}');
            } else {
                fputc(*at, out);
            }
        }
        if (!out || !add_written(texts, out, &text))
            return false;
    }
    return true;
}

jk_status jk_point_run_make(const jk_sweep *sweep, size_t point, jk_point_run *run,
                            jk_error **error)
{
    char seconds[32];
    const char *const rest[] = {
        "sleep", jk_format(seconds, sizeof seconds, "%.3f", sweep->options.idle_s), NULL};
    bool idle = sweep->points[point].shown.idle;
    *run = (jk_point_run){.options = sweep->run};
    if (!add_filled(sweep, point, idle ? rest : sweep->run.command, &run->command) ||
        !add_filled(sweep, point, idle ? NULL : sweep->run.work, &run->work))
        return jk_fail_memory(error);
    run->options.command = (const char *const *)run->command.items;
    run->options.work = (const char *const *)run->work.items;
    if (idle) {
        run->options.work_from = NULL;
        run->options.warmups = 0;
        run->options.kernels = run->options.frames = run->options.fence = false;
    }
    return JK_OK;
}

void jk_point_run_free(jk_point_run *run)
{
    jk_texts_free(&run->command);
    jk_texts_free(&run->work);
}

/* Each "{NAME}" becomes a reference to one of the shell's arguments, quoted to suit its place. */
static void write_references(const jk_sweep *sweep, const char *line, FILE *out)
{
    char quote = '\0';
    for (const char *at = line; *at; at++) {
        const jk_dimension *parameter = parameter_at(sweep, at);
        if (parameter) {
            size_t number = (size_t)(parameter - sweep->dimensions.items) + 1;
            const char *leave = quote == '\'' ? "'" : "";
            const char *guard = quote == '"' ? "" : "\"";
            fprintf(out, "%s%s${%zu}%s%s", leave, guard, number, guard, leave);
            at = strchr(at, '}');
            continue;
        }
        fputc(*at, out);
        if (*at == '\\' && quote != '\'' && at[1])
            fputc(*++at, out);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
    }
}

bool jk_shell_command(const jk_sweep *sweep, size_t point, const char *line, jk_texts *command)
{
    char *text = NULL;
    size_t size = 0;
    if (!jk_texts_add(command, strdup("/bin/sh")) || !jk_texts_add(command, strdup("-c")))
        return false;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return false;
    write_references(sweep, line, out);
    bool added = add_written(command, out, &text) && jk_texts_add(command, strdup("sh"));
    for (size_t i = 0; added && i < sweep->parameter_count; i++)
        added = jk_texts_add(command, strdup(value_of(&sweep->dimensions.items[i], point)));
    return added;
}
