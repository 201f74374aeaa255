/* An input as lines of plain text. */
#include <string.h>

#include "base/error.h"
#include "table/input_state.h"

size_t jk_line_make_plain(char *text)
{
    char *out = text;
    for (const char *at = text; *at;) {
        size_t code = at[0] == '\033' && at[1] == '[' ? 2 + strspn(at + 2, "0123456789;") : 0;
        bool no_break = at[0] == '\xc2' && at[1] == '\xa0';
        if (code && (at[code] == 'm' || at[code] == 'K')) {
            at += code + 1;
            continue;
        }
        *out++ = (char)(no_break ? ' ' : *at);
        at += 1 + no_break;
    }
    *out = '\0';
    return (size_t)(out - text);
}

/* Fixed-width exports pad a cell with NUL bytes, which then end no line. */
static size_t measure_line(jk_input_buffer *ready)
{
    char *start = ready->bytes + ready->start;
    char *end = ready->bytes + ready->end;
    for (char *at = start;;) {
        at += strcspn(at, "\r\n");
        char *after = at;
        while (at > start && after < end && !*after)
            after++;
        if (after == at || after == end || !strchr(",;|\t", *after))
            return (size_t)(at - start);
        memset(at, ' ', (size_t)(after - at));
    }
}

jk_status jk_input_line(jk_input *input, jk_line *line, jk_error **error)
{
    jk_input_buffer *ready = input->ready;
    size_t length = measure_line(ready);
    /* The byte after the break has to be in sight too: it may be the LF of a CRLF. */
    if (ready->start + length + 1 >= ready->end) {
        JK_TRY(jk_input_refill(input, error));
        ready = input->ready;
        length = measure_line(ready);
    }
    *line = (jk_line){.length = length, .number = input->lines + 1};
    if (length > JK_LONGEST_LINE)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: the line is longer than %d bytes",
                       input->name, line->number, JK_LONGEST_LINE);
    if (ready->start == ready->end)
        return JK_OK;
    line->text = ready->bytes + ready->start;
    char *end = line->text + length;
    line->whole = *end != '\0';
    input->lines += line->whole;
    ready->start += length;
    if (ready->start < ready->end)
        ready->start += end[0] == '\r' && end[1] == '\n' ? 2 : 1;
    *end = '\0';
    if (strpbrk(line->text, "\033\xc2"))
        line->length = jk_line_make_plain(line->text);
    return JK_OK;
}
