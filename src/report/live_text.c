/* Columns have fixed widths, so that nothing jumps about as the figures change. */
#include "report/live_text.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "energy/ledger.h"
#include "report/phrases.h"

enum {
    FIGURE_WIDTH = 10,
    WIDEST_NAME = 64,
    LEAST_NAME = 12,
    LEAST_BARS = 12
};

typedef struct layout {
    const jk_live_view *view;
    jk_live_lines *lines;
    size_t columns;
    size_t name_width;
    size_t note_width;
    bool brief; /* there is no room for the mean and the peak */
    bool failed;
} layout;

typedef struct row {
    jk_phrase name;
    jk_shown figures[4]; /* now, mean, peak and energy */
    jk_phrase note;
} row;

/* Takes characters off the end until it fits, and marks that. */
static void cut(char *text, size_t width)
{
    static const char mark[] = "…";
    size_t length = strlen(text);
    if (jk_text_width(text) <= width)
        return;
    for (size_t full = length;
         length && (jk_text_width(text) >= width || full - length < strlen(mark));) {
        while (length > 1 && ((unsigned char)text[length - 1] & 0xc0) == 0x80)
            length--;
        text[--length] = '\0';
    }
    if (length)
        memcpy(text + length, mark, sizeof mark);
}

bool jk_live_add_line(jk_live_lines *lines, size_t columns, jk_style style, const char *text)
{
    jk_live_line line = {.style = style};
    jk_text_printable(line.text, sizeof line.text, text);
    if (columns)
        cut(line.text, columns);
    return JK_PUSH(*lines, line);
}

static void add_line(layout *page, jk_style style, const char *text)
{
    page->failed |= !jk_live_add_line(page->lines, page->columns, style, text);
}

static bool is_shown(const jk_live_reading *condition)
{
    jk_quantity quantity = condition->channel->quantity;
    return !isnan(condition->peak) &&
           (quantity == JK_QUANTITY_FREQUENCY || quantity == JK_QUANTITY_TEMPERATURE ||
            quantity == JK_QUANTITY_LOAD);
}

static const char *label_of(const jk_live_view *view, const jk_channel *channel)
{
    for (size_t i = 1; i < view->accounts.count; i++) {
        const jk_channel *other = view->accounts.items[i].reading.channel;
        if (other != channel && other->quantity == channel->quantity &&
            jk_text_equal(other->label, channel->label))
            return channel->id;
    }
    return channel->label;
}

/* What jk_say_caveats says of a run, in fewer words. */
static jk_phrase note_of(const jk_live_reading *reading)
{
    jk_phrase note = jk_say_caveats(&(jk_energy){.origin = reading->origin});
    if (reading->status == JK_ENERGY_MISSING)
        jk_add_note(&note, "no reading");
    else if (reading->unmeasured_s > 0 && !isnan(reading->energy_j))
        jk_add_note(&note, "partial");
    return note;
}

static row row_of(const jk_live_view *view, const jk_live_reading *reading)
{
    const jk_channel *channel = reading->channel;
    bool energy = !channel || jk_channel_is_energy(channel);
    jk_quantity quantity = energy ? JK_QUANTITY_POWER : channel->quantity;
    row out = {.name = {"Total"},
               .figures = {jk_show(reading->value, quantity), jk_show(reading->mean, quantity),
                           jk_show(reading->peak, quantity),
                           energy ? jk_joules(reading->energy_j) : (jk_shown){""}},
               .note = note_of(reading)};
    jk_phrase name;
    if (channel)
        jk_text_printable(out.name.text, sizeof out.name.text,
                          jk_format(name.text, sizeof name.text, "%s %s",
                                    reading->in_total ? "+" : " ", label_of(view, channel)));
    return out;
}

static void add_cell(char *line, size_t size, const char *text, size_t width, bool right)
{
    size_t used = strlen(line);
    size_t own = jk_text_width(text);
    int padding = own < width ? (int)(width - own) : 0;
    jk_format(line + used, size - used, "%*s%s%*s", right ? padding : 0, "", text,
              right ? 0 : padding, "");
}

static size_t width_of_rows(const layout *page)
{
    return page->name_width + (size_t)(page->brief ? 2 : 4) * FIGURE_WIDTH +
           (page->note_width ? 2 + page->note_width : 0);
}

static void add_row(layout *page, row cells, jk_style style)
{
    char text[1024] = "";
    cut(cells.name.text, page->name_width);
    add_cell(text, sizeof text, cells.name.text, page->name_width, false);
    for (size_t i = 0; i < JK_LENGTH(cells.figures); i++)
        if (!page->brief || i == 0 || i == 3)
            add_cell(text, sizeof text, cells.figures[i].text, FIGURE_WIDTH, true);
    add_cell(text, sizeof text, "", page->note_width ? 2 : 0, false);
    add_cell(text, sizeof text, cells.note.text, page->note_width, false);
    for (size_t end = strlen(text); !page->columns && end && text[end - 1] == ' ';)
        text[--end] = '\0';
    add_line(page, style, text);
}

static void add_reading(layout *page, const jk_live_reading *reading, jk_style style)
{
    add_row(page, row_of(page->view, reading), style);
    size_t taken = width_of_rows(page) + 2;
    if (page->failed || page->columns <= taken)
        return;
    size_t count = page->columns - taken;
    count = count < reading->history_count ? count : reading->history_count;
    jk_live_line *line = &page->lines->items[page->lines->count - 1];
    jk_text_append(line->text, sizeof line->text, "", "  ");
    line->bars = jk_sparkline_of(reading->history + reading->history_count - count, count);
}

static void widen(size_t *width, const char *text)
{
    *width = jk_text_width(text) > *width ? jk_text_width(text) : *width;
}

/* On a narrow screen the mean and the peak give way first, and then the ends of the names. */
static void choose_widths(layout *page)
{
    const jk_live_view *view = page->view;
    page->name_width = strlen("Condition");
    for (size_t i = !view->has_total; i < view->accounts.count; i++) {
        const jk_live_reading *reading = &view->accounts.items[i].reading;
        if (i > view->channel_count && !is_shown(reading))
            continue;
        row cells = row_of(view, reading);
        widen(&page->name_width, cells.name.text);
        widen(&page->note_width, cells.note.text);
    }
    page->name_width = page->name_width < WIDEST_NAME ? page->name_width : WIDEST_NAME;
    size_t room = page->columns > LEAST_BARS + 2 ? page->columns - LEAST_BARS - 2 : 0;
    page->brief = page->columns && width_of_rows(page) > room;
    while (page->columns && width_of_rows(page) > room && page->name_width > LEAST_NAME)
        page->name_width--;
}

static void add_heading(layout *page)
{
    const jk_live_view *view = page->view;
    const jk_live_reading *total = jk_live_view_total(view);
    const char *host = jk_trace_metadata(view->sensors, "host");
    jk_phrase line;
    jk_format(line.text, sizeof line.text, "%s: %s so far, in steps of %s",
              host ? host : "joulekit", jk_duration(jk_live_view_duration_s(view)).text,
              jk_duration(jk_seconds(view->interval_ns)).text);
    add_line(page, JK_STYLE_STRONG, line.text);
    if (!total)
        return;
    jk_energy about = {.origin = total->origin,
                       .shared = total->shared,
                       .covers = total->covers,
                       .lacks = total->lacks};
    jk_format(line.text, sizeof line.text, "The total adds the sensors marked + (%s)",
              jk_say_total(&about).text);
    add_line(page, JK_STYLE_PLAIN, line.text);
}

static void add_tables(layout *page)
{
    const jk_live_view *view = page->view;
    const jk_live_reading *one = NULL;
    add_line(page, JK_STYLE_PLAIN, "");
    add_row(page, (row){{"Sensor"}, {{"Power"}, {"Mean"}, {"Peak"}, {"Energy"}}, {""}},
            JK_STYLE_STRONG);
    if (view->has_total)
        add_reading(page, jk_live_view_total(view), JK_STYLE_STRONG);
    for (size_t i = 0; (one = jk_live_view_channel(view, i)); i++)
        add_reading(page, one, JK_STYLE_PLAIN);
    bool headed = false;
    for (size_t i = 0; (one = jk_live_view_condition(view, i)); i++) {
        if (!is_shown(one))
            continue;
        if (!headed) {
            add_line(page, JK_STYLE_PLAIN, "");
            add_row(page, (row){{"Condition"}, {{"Now"}, {"Mean"}, {"Peak"}}, {""}},
                    JK_STYLE_STRONG);
        }
        headed = true;
        add_reading(page, one, JK_STYLE_PLAIN);
    }
}

/* Broken at spaces, since the end of a warning is what says what to do. */
static void add_warning(layout *page, const char *text)
{
    while (*text) {
        jk_phrase part;
        size_t length = strlen(text);
        if (page->columns && length > page->columns) {
            const char *space = memrchr(text, ' ', page->columns + 1);
            length = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        add_line(page, JK_STYLE_WARNING,
                 jk_format(part.text, sizeof part.text, "%.*s", (int)length, text));
        text += length + (text[length] == ' ');
    }
}

static void add_warnings(layout *page)
{
    const jk_live_view *view = page->view;
    const char *warning = NULL;
    jk_phrase line;
    size_t before = page->lines->count;
    add_line(page, JK_STYLE_PLAIN, "");
    for (size_t i = 0; i < view->sensors->unavailable.count; i++) {
        const jk_unavailable *one = &view->sensors->unavailable.items[i];
        if (!one->absent)
            add_warning(page, jk_format(line.text, sizeof line.text, "%s: %s%s%s", one->id,
                                        one->reason, *one->remedy ? ". " : "", one->remedy));
    }
    for (size_t i = 0; (warning = jk_live_view_warning(view, i)); i++)
        add_warning(page, warning);
    if (page->lines->count == before + 1)
        page->lines->count = before;
}

bool jk_live_lay_out(const jk_live_view *view, size_t columns, jk_live_lines *lines)
{
    layout page = {.view = view, .lines = lines, .columns = columns};
    lines->count = 0;
    if (view->intervals == 0) {
        add_line(&page, JK_STYLE_PLAIN, "Waiting for the first interval to end");
    } else {
        choose_widths(&page);
        add_heading(&page);
        add_tables(&page);
    }
    add_warnings(&page);
    return !page.failed;
}
