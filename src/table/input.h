/* A file or standard input, unpacked if it is gzip, as bytes or as lines. */
#pragma once

#include <joulekit/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JK_LONGEST_LINE = 1 << 20
};

typedef struct jk_input jk_input;

JK_MUST_CHECK jk_status jk_input_open(const char *path, jk_input **input, jk_error **error);
/* The descriptor stays the caller's. */
JK_MUST_CHECK jk_status jk_input_from(int descriptor, const char *name, jk_input **input,
                                      jk_error **error);
void jk_input_close(jk_input *input);

/* From here on, `progress` (or NULL) hears how many of the file's bytes have been read. */
void jk_input_watch(jk_input *input, void (*progress)(uint64_t done, uint64_t total, void *context),
                    void *context);

/* What messages call it. */
const char *jk_input_name(const jk_input *input);

/* The bytes that come next, then a NUL, without taking them. Before any read they are the first
 * megabyte or more; later there may be none. Seven bytes past the NUL may be read too. */
const char *jk_input_head(const jk_input *input, size_t *size);

/* Takes that much of the head, which must be so many whole lines. Returns the last one's number. */
size_t jk_input_pass(jk_input *input, size_t size, size_t lines);

/* Reads what follows the head, for a later call to find, and to fail on if need be. Other threads
 * may read the head's bytes meanwhile. */
void jk_input_read_ahead(jk_input *input);

/* From here on the input is text in `encoding` (NULL for UTF-8), given as UTF-8 without a BOM. */
JK_MUST_CHECK jk_status jk_input_as_text(jk_input *input, const char *encoding, jk_error **error);

/* `*got` is less than `size` only at the end. */
JK_MUST_CHECK jk_status jk_input_read(jk_input *input, void *out, size_t size, size_t *got,
                                      jk_error **error);

typedef struct jk_line {
    char *text; /* NULL at the end; the caller may change it, until the next call */
    size_t length;
    size_t number;
    bool whole; /* it ended with a line break */
} jk_line;

/* Text copied from a page has no-break spaces, and text from a terminal has colour codes. Takes
 * them out, and returns the new length. */
size_t jk_line_make_plain(char *text);

/* Lines are made plain. They end with LF, CRLF or CR, or at the NUL bytes that a crash leaves. */
JK_MUST_CHECK jk_status jk_input_line(jk_input *input, jk_line *line, jk_error **error);

/* Roughly what part of the file has been taken, above 0 and up to 1. It is 1 for a pipe. */
double jk_input_part_taken(const jk_input *input);

/* Whether a compressed stream ended too soon. */
bool jk_input_is_cut(const jk_input *input);
