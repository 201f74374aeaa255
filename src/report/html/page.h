/* A page that needs nothing beside itself, written from top to bottom. Whatever goes in comes out
 * as text, except through jk_page_markup. No call can fail where the caller would notice: the page
 * remembers, and jk_page_end tells. */
#pragma once

#include <joulekit/error.h>
#include <stdbool.h>
#include <stdio.h>

/* With only its stream set, it serves to write a bare SVG file. */
typedef struct jk_page {
    FILE *stream;
    const char *closing; /* what ends the list that is open, or NULL */
    bool failed;         /* memory ran out */
} jk_page;

/* `subtitle` may be NULL. */
void jk_page_begin(jk_page *page, FILE *stream, const char *title, const char *subtitle);

/* Fails if memory ran out, or anything could not be written. The stream stays open. */
JK_MUST_CHECK jk_status jk_page_end(jk_page *page, jk_error **error);

#define JK_PAGE_FORMAT(at) __attribute__((format(printf, at, (at) + 1)))

JK_PAGE_FORMAT(2) void jk_page_heading(jk_page *page, const char *format, ...);
JK_PAGE_FORMAT(2) void jk_page_subheading(jk_page *page, const char *format, ...);
JK_PAGE_FORMAT(2) void jk_page_paragraph(jk_page *page, const char *format, ...);
JK_PAGE_FORMAT(2) void jk_page_note(jk_page *page, const char *format, ...); /* small print */

/* Calls of one of these three that follow each other make one list. A card is a headline figure,
 * with lines under it that may be NULL. */
JK_PAGE_FORMAT(2) void jk_page_warning(jk_page *page, const char *format, ...);
JK_PAGE_FORMAT(3) void jk_page_fact(jk_page *page, const char *name, const char *format, ...);
void jk_page_card(jk_page *page, const char *name, const char *figure, const char *detail);

/* Users' text, for the inside of an element or of a quoted attribute, in HTML or SVG. */
void jk_page_text(jk_page *page, const char *text);

/* Our own markup, with numbers as in the C locale. It ends the list that is open. */
JK_PAGE_FORMAT(2) void jk_page_markup(jk_page *page, const char *format, ...);

/* An element, whose tag may have attributes, around users' text. */
void jk_page_element(jk_page *page, const char *tag, const char *text);
