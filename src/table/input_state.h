/* What input.c shares with lines.c. */
#pragma once

#include <iconv.h>
#include <zlib.h>

#include "table/input.h"

enum {
    JK_INPUT_CAPACITY = 2 * JK_LONGEST_LINE,
    JK_INPUT_LEAD = JK_LONGEST_LINE + 1 /* room for a begun line, before what is read ahead */
};

typedef struct jk_input_buffer {
    size_t start;
    size_t end;
    char bytes[JK_INPUT_LEAD + JK_INPUT_CAPACITY + sizeof(uint64_t)];
} jk_input_buffer;

/* One read of the file. */
typedef struct jk_read_attempt {
    unsigned wanted;
    int got;
    int failure; /* errno */
} jk_read_attempt;

struct jk_input {
    char *name;
    gzFile file;
    bool file_ended;
    bool cut;
    size_t lines;
    jk_input_buffer *ready;
    jk_input_buffer *encoded; /* only while converting */
    jk_input_buffer *spare;
    jk_read_attempt ahead; /* into the spare; zeroed when that holds nothing */
    iconv_t converter;
    uint64_t size; /* as it is stored; 0 for a pipe */
    uint64_t unpacked;
    void (*progress)(uint64_t done, uint64_t total, void *context);
    void *progress_context;
};

/* Adds to what `ready` still holds, which may then be another buffer. */
JK_MUST_CHECK jk_status jk_input_refill(jk_input *input, jk_error **error);
