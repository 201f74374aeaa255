#include "report/html/listing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Later rows are written as lines of text, which page.js makes into rows when they are wanted,
 * since a browser takes minutes over a million elements. */
enum {
    MARKED_UP_ROWS = 1000
};

typedef struct jk_listing_cell {
    const char *text;
    double value;
    float fill;
    bool number;
    bool last; /* of its row */
} cell;

typedef enum column_kind {
    COLUMN_EMPTY,
    COLUMN_TEXT,
    COLUMN_NUMBER
} column_kind;

static void add_cell(jk_listing *listing, cell added)
{
    added.text = jk_names_keep(&listing->texts, added.text);
    listing->texts.failed |= !JK_PUSH(listing->cells, added);
}

void jk_listing_text(jk_listing *listing, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    add_cell(listing, (cell){.text = jk_vformat(text, sizeof text, format, arguments)});
    va_end(arguments);
}

void jk_listing_number(jk_listing *listing, double value, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    jk_listing_bar(listing, value, 0, jk_vformat(text, sizeof text, format, arguments));
    va_end(arguments);
}

void jk_listing_bar(jk_listing *listing, double value, double fill, const char *text)
{
    add_cell(listing, (cell){text, value, (float)fmin(1, fmax(0, fill)), .number = true});
}

void jk_listing_end_row(jk_listing *listing)
{
    if (!listing->cells.count)
        return;
    if (!listing->columns)
        listing->columns = listing->cells.count;
    size_t first = listing->cells.count;
    while (first && !listing->cells.items[first - 1].last)
        first--;
    if (first == listing->cells.count)
        return;
    while (listing->cells.count < first + listing->columns && !listing->texts.failed)
        add_cell(listing, (cell){.text = ""});
    if (listing->texts.failed)
        return;
    listing->cells.count = first + listing->columns;
    listing->cells.items[listing->cells.count - 1].last = true;
}

void jk_listing_headings(jk_listing *listing, const char *headings)
{
    while (*headings) {
        headings += *headings == '>';
        size_t length = strcspn(headings, "|");
        jk_listing_text(listing, "%.*s", (int)length, headings);
        headings += length + (headings[length] == '|');
    }
    jk_listing_end_row(listing);
}

jk_shown jk_show_share(double share)
{
    return share > 0 && share < 0.0005 ? (jk_shown){"under 0.1 %"}
                                       : jk_show(share, JK_QUANTITY_LOAD);
}

static bool has_value(const cell *shown)
{
    return shown->number && !isnan(shown->value);
}

static double sort_value(const cell *shown)
{
    return fmax(-1e300, fmin(1e300, shown->value));
}

static void write_cell(jk_page *page, const cell *shown)
{
    jk_page_markup(page, "<td%s", shown->number ? " class=n" : "");
    if (has_value(shown))
        jk_page_markup(page, " data-v=%.9g", sort_value(shown));
    if (shown->fill >= 0.005)
        jk_page_markup(page, " style=--fill:%.0f%%", 100 * shown->fill);
    jk_page_markup(page, ">");
    jk_page_text(page, shown->text);
}

/* Each cell is "VALUE|FILL|TEXT" and a tab. Text that a page holds has no tab or line break. */
static void write_lines(jk_page *page, const jk_listing *listing, const column_kind *kinds,
                        size_t first)
{
    jk_page_markup(page, "<noscript><p class=\"note\">The other rows need scripts.</p></noscript>\n"
                         "<div class=\"rest\" hidden>");
    for (size_t i = first; i < listing->cells.count; i++) {
        const cell *shown = &listing->cells.items[i];
        if (kinds[i % listing->columns] != COLUMN_EMPTY) {
            if (has_value(shown))
                jk_page_markup(page, "%.9g|%.0f|", sort_value(shown), 100 * shown->fill);
            else
                fputs("||", page->stream);
            jk_page_text(page, shown->text);
            fputc('\t', page->stream);
        }
        if (shown->last)
            fputc('\n', page->stream);
    }
    jk_page_markup(page, "</div>");
}

static void write_rows(jk_page *page, const jk_listing *listing, const column_kind *kinds)
{
    const cell *cells = listing->cells.items;
    size_t end = (MARKED_UP_ROWS + 1) * listing->columns;
    jk_page_markup(page, "<div class=\"listing\"><table>\n<thead><tr>");
    for (size_t i = 0; i < listing->columns; i++)
        if (kinds[i] != COLUMN_EMPTY)
            jk_page_element(page, kinds[i] == COLUMN_NUMBER ? "th class=n" : "th", cells[i].text);
    jk_page_markup(page, "</tr></thead>\n<tbody>");
    for (size_t i = listing->columns; i < listing->cells.count && i < end; i++) {
        if (i % listing->columns == 0)
            jk_page_markup(page, "\n<tr>");
        if (kinds[i % listing->columns] != COLUMN_EMPTY)
            write_cell(page, &cells[i]);
    }
    jk_page_markup(page, "\n</tbody></table>");
    if (end < listing->cells.count)
        write_lines(page, listing, kinds, end);
    jk_page_markup(page, "</div>\n");
}

void jk_page_listing(jk_page *page, jk_listing *listing)
{
    jk_listing_end_row(listing);
    column_kind *kinds = calloc(listing->columns + 1, sizeof *kinds);
    page->failed |= !kinds || listing->texts.failed;
    if (!page->failed && listing->columns && listing->cells.count > listing->columns) {
        for (size_t i = listing->columns; i < listing->cells.count; i++) {
            const cell *one = &listing->cells.items[i];
            column_kind *kind = &kinds[i % listing->columns];
            if (*one->text && *kind != COLUMN_NUMBER)
                *kind = one->number ? COLUMN_NUMBER : COLUMN_TEXT;
        }
        write_rows(page, listing, kinds);
    }
    free(kinds);
    free(listing->cells.items);
    jk_names_free(&listing->texts);
    *listing = (jk_listing){0};
}
