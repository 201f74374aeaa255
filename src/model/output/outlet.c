#include "model/output/outlet.h"

#include <math.h>

#include "base/text.h"
#include "report/writers.h"

enum {
    TEXT_SIZE = 4096
};

void jk_outlet_heading(jk_outlet *out, const char *title)
{
    if (out->page)
        jk_page_heading(out->page, "%s", title);
    else
        fprintf(out->stream, "\n%s\n", title);
}

void jk_outlet_fact(jk_outlet *out, const char *name, const char *format, ...)
{
    char text[TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    jk_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    if (out->page)
        jk_page_fact(out->page, name, "%s", text);
    else
        JK_GRID_FACT(&out->grid, name, "%s", text);
}

void jk_outlet_table(jk_outlet *out, const char *headings)
{
    out->headed = true;
    if (out->page) {
        jk_listing_headings(&out->listing, headings);
    } else {
        jk_grid_headings(&out->grid, headings);
        jk_grid_end_row(&out->grid);
    }
}

void jk_outlet_text(jk_outlet *out, const char *format, ...)
{
    char text[TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    jk_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    if (out->page)
        jk_listing_text(&out->listing, "%s", text);
    else
        jk_grid_left(&out->grid, "%s", text);
}

static void add_number(jk_outlet *out, double value, const char *text)
{
    if (out->page)
        jk_listing_number(&out->listing, value, "%s", isnan(value) ? "" : text);
    else
        jk_grid_right(&out->grid, "%s", isnan(value) ? "" : text);
}

void jk_outlet_number(jk_outlet *out, double value, int digits)
{
    char text[40];
    add_number(out, value, jk_format(text, sizeof text, "%.*g", digits, value));
}

void jk_outlet_percent(jk_outlet *out, double pct)
{
    char text[40];
    add_number(out, pct, jk_format(text, sizeof text, fabs(pct) < 1e6 ? "%.2f%%" : "%.2g%%", pct));
}

void jk_outlet_end_row(jk_outlet *out)
{
    if (out->page)
        jk_listing_end_row(&out->listing);
    else
        jk_grid_end_row(&out->grid);
}

void jk_outlet_flush(jk_outlet *out)
{
    if (!out->page)
        out->failed |= !jk_grid_write(&out->grid, out->headed, out->stream);
    else if (out->headed)
        jk_page_listing(out->page, &out->listing);
    out->headed = false;
}

void jk_outlet_warnings(jk_outlet *out, const jk_trace *notes)
{
    for (size_t i = 0; out->page && i < notes->warnings.count; i++)
        jk_page_warning(out->page, "%s", notes->warnings.items[i]);
    if (!out->page && notes->warnings.count) {
        fputc('\n', out->stream);
        jk_warnings_text(notes, out->stream);
    }
}
