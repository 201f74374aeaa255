#include "report/terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

size_t jk_terminal_columns(FILE *stream)
{
    struct winsize size = {0};
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : 80; /* a serial line does not know */
}

bool jk_terminal_wants_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(refusal && *refusal) &&
           !jk_text_equal(getenv("TERM"), "dumb");
}

void jk_terminal_put(const char *text, jk_style style, FILE *stream)
{
    static const char *const codes[] = {"", "1", "36", "33"};
    if (style != JK_STYLE_PLAIN && jk_terminal_wants_colour(stream))
        fprintf(stream, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, stream);
}

jk_sparkline jk_sparkline_of(const double *values, size_t count)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    jk_sparkline line = {"", NAN};
    count = count < JK_LONGEST_SPARKLINE ? count : JK_LONGEST_SPARKLINE;
    for (size_t i = 0; i < count; i++)
        line.most = isfinite(values[i]) ? fmax(line.most, values[i]) : line.most;
    char *end = line.text;
    for (size_t i = 0; i < count; i++) {
        double height = line.most > 0 ? fmax(0, values[i] / line.most) : 0;
        end = stpcpy(end, isfinite(values[i]) ? bars[lround(7 * height)] : " ");
    }
    return line;
}
