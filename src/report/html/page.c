#include "report/html/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/document.h"
#include "report/html/assets.h"

static void end_list(jk_page *page)
{
    if (page->closing)
        fputs(page->closing, page->stream);
    page->closing = NULL;
}

static void enter_list(jk_page *page, const char *opening, const char *closing)
{
    if (jk_text_equal(page->closing, closing))
        return;
    end_list(page);
    fputs(opening, page->stream);
    page->closing = closing;
}

void jk_page_markup(jk_page *page, const char *format, ...)
{
    end_list(page);
    va_list arguments;
    va_start(arguments, format);
    locale_t before = uselocale(jk_c_locale());
    vfprintf(page->stream, format, arguments);
    uselocale(before);
    va_end(arguments);
}

void jk_page_text(jk_page *page, const char *text)
{
    size_t size = 4 * strlen(text) + 1;
    char *printable = malloc(size);
    page->failed |= !printable;
    if (!printable)
        return;
    for (const char *at = jk_text_printable(printable, size, text); *at; at++) {
        if (strchr("<>&\"'", *at)) {
            fprintf(page->stream, "&#%d;", *at);
        } else if (jk_text_starts(at, "\xef\xbf\xbe") || jk_text_starts(at, "\xef\xbf\xbf")) {
            fputs("\xef\xbf\xbd", page->stream); /* XML has no way to write U+FFFE and U+FFFF */
            at += 2;
        } else {
            fputc(*at, page->stream);
        }
    }
    free(printable);
}

static void write_element(jk_page *page, const char *tag, const char *text)
{
    fprintf(page->stream, "<%s>", tag);
    jk_page_text(page, text);
    fprintf(page->stream, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void jk_page_element(jk_page *page, const char *tag, const char *text)
{
    end_list(page);
    write_element(page, tag, text);
}

__attribute__((format(printf, 3, 0))) static void
write_formatted(jk_page *page, const char *tag, const char *format, va_list arguments)
{
    char *text = NULL;
    locale_t before = uselocale(jk_c_locale());
    int length = vasprintf(&text, format, arguments);
    uselocale(before);
    page->failed |= length < 0;
    if (length < 0)
        return;
    write_element(page, tag, text);
    fputc('\n', page->stream);
    free(text);
}

#define WRITE_FORMATTED(page, tag, format)             \
    do {                                               \
        va_list arguments;                             \
        va_start(arguments, format);                   \
        write_formatted(page, tag, format, arguments); \
        va_end(arguments);                             \
    } while (0)

void jk_page_heading(jk_page *page, const char *format, ...)
{
    end_list(page);
    WRITE_FORMATTED(page, "h2", format);
}

void jk_page_subheading(jk_page *page, const char *format, ...)
{
    end_list(page);
    WRITE_FORMATTED(page, "h3", format);
}

void jk_page_paragraph(jk_page *page, const char *format, ...)
{
    end_list(page);
    WRITE_FORMATTED(page, "p", format);
}

void jk_page_note(jk_page *page, const char *format, ...)
{
    end_list(page);
    WRITE_FORMATTED(page, "p class=\"note\"", format);
}

void jk_page_warning(jk_page *page, const char *format, ...)
{
    enter_list(page, "<ul class=\"warnings\">\n", "</ul>\n");
    WRITE_FORMATTED(page, "li", format);
}

void jk_page_fact(jk_page *page, const char *name, const char *format, ...)
{
    enter_list(page, "<dl class=\"facts\">\n", "</dl>\n");
    write_element(page, "dt", name);
    WRITE_FORMATTED(page, "dd", format);
}

void jk_page_card(jk_page *page, const char *name, const char *figure, const char *detail)
{
    enter_list(page, "<div class=\"cards\">\n", "</div>\n");
    fputs("<div>", page->stream);
    write_element(page, "span", name);
    write_element(page, "strong", figure);
    char *lines = strdup(detail ? detail : "");
    page->failed |= !lines;
    for (char *rest = lines; rest && *rest;)
        write_element(page, "small", strsep(&rest, "\n"));
    free(lines);
    fputs("</div>\n", page->stream);
}

void jk_page_begin(jk_page *page, FILE *stream, const char *title, const char *subtitle)
{
    *page = (jk_page){.stream = stream};
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
          stream);
    write_element(page, "title", title);
    fprintf(stream, "\n<style>\n%s</style>\n</head>\n<body>\n<header>\n", jk_asset_page_css);
    write_element(page, "h1", title);
    if (subtitle)
        write_element(page, "p", subtitle);
    fputs("\n</header>\n<main>\n", stream);
}

jk_status jk_page_end(jk_page *page, jk_error **error)
{
    jk_page_markup(page,
                   "</main>\n<footer>Made by joulekit " JK_VERSION_TEXT "</footer>\n"
                   "<script>\n%s</script>\n</body>\n</html>\n",
                   jk_asset_page_js);
    return jk_finish_report(!page->failed, page->stream, error);
}
