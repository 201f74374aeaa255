#include "table/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "table/input_state.h"

enum {
    LONGEST_CHARACTER = 8,
    /* Logs pack to a tenth or a fiftieth. gzip can reach a thousandth, which would fill memory. */
    MOST_PACKING = 200,
    UNCHECKED_MIB = 32
};

static void compact(jk_input_buffer *held)
{
    memmove(held->bytes, held->bytes + held->start, held->end - held->start);
    held->end -= held->start;
    held->start = 0;
}

static void tell_progress(const jk_input *input)
{
    if (!input->progress)
        return;
    z_off_t offset = input->size ? gzoffset(input->file) : -1;
    uint64_t done = offset < 0 ? input->unpacked : (uint64_t)offset;
    /* A log that is still being written outgrows the size that it had. */
    input->progress(done, input->size && done > input->size ? done : input->size,
                    input->progress_context);
}

static jk_read_attempt try_reading(jk_input *input, char *into, size_t wanted)
{
    int got = gzread(input->file, into, (unsigned)wanted);
    return (jk_read_attempt){(unsigned)wanted, got, errno};
}

static jk_status check_packing(const jk_input *input, jk_error **error)
{
    uint64_t unchecked = (uint64_t)UNCHECKED_MIB << 20;
    z_off_t packed = input->size && input->unpacked > unchecked ? gzoffset(input->file) : -1;
    if (packed < 0 || input->unpacked - unchecked <= MOST_PACKING * (uint64_t)packed)
        return JK_OK;
    return jk_fail(error, JK_ERROR_INPUT, "If that is meant, unpack it first.",
                   "%s: it unpacks to more than %d MiB and %d times its size", input->name,
                   UNCHECKED_MIB, MOST_PACKING);
}

static jk_status accept_bytes(jk_input *input, jk_input_buffer *into, jk_read_attempt read,
                              jk_error **error)
{
    int code = Z_OK;
    gzerror(input->file, &code);
    if (code == Z_ERRNO)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot read it: %s", input->name,
                       jk_errno_text(read.failure));
    if (read.got < 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: its gzip data is damaged", input->name);
    input->cut = code == Z_BUF_ERROR;
    input->file_ended = (unsigned)read.got < read.wanted;
    into->end += (size_t)read.got;
    input->unpacked += (uint64_t)read.got;
    tell_progress(input);
    return check_packing(input, error);
}

static jk_status read_file(jk_input *input, jk_input_buffer *into, jk_error **error)
{
    compact(into);
    if (input->file_ended || into->end >= JK_INPUT_CAPACITY)
        return JK_OK;
    return accept_bytes(input, into,
                        try_reading(input, into->bytes + into->end, JK_INPUT_CAPACITY - into->end),
                        error);
}

void jk_input_read_ahead(jk_input *input)
{
    if (input->encoded || input->file_ended || input->ahead.wanted)
        return;
    if (input->spare || (input->spare = calloc(1, sizeof *input->spare)))
        input->ahead = try_reading(input, input->spare->bytes + JK_INPUT_LEAD, JK_INPUT_CAPACITY);
}

/* The two buffers change places, and only the few bytes that were left are copied. */
static jk_status take_ahead(jk_input *input, jk_error **error)
{
    jk_input_buffer *old = input->ready;
    jk_input_buffer *next = input->spare;
    jk_read_attempt read = input->ahead;
    size_t left = old->end - old->start;
    if (left > JK_INPUT_LEAD)
        return JK_OK; /* that line is too long already */
    next->start = JK_INPUT_LEAD - left;
    next->end = JK_INPUT_LEAD;
    memcpy(next->bytes + next->start, old->bytes + old->start, left);
    input->ready = next;
    input->spare = old;
    input->ahead = (jk_read_attempt){0};
    return accept_bytes(input, next, read, error);
}

static jk_status convert(jk_input *input, jk_error **error)
{
    jk_input_buffer *from = input->encoded;
    jk_input_buffer *to = input->ready;
    compact(to);
    do {
        JK_TRY(read_file(input, from, error));
        char *in = from->bytes;
        char *out = to->bytes + to->end;
        size_t in_left = from->end;
        size_t out_left = JK_INPUT_CAPACITY - to->end;
        if (iconv(input->converter, &in, &in_left, &out, &out_left) == (size_t)-1 &&
            errno == EILSEQ)
            return jk_fail(error, JK_ERROR_INPUT, "Name the right one with --encoding.",
                           "%s: it is not in the encoding that was named", input->name);
        from->start = from->end - in_left;
        to->end = JK_INPUT_CAPACITY - out_left;
    } while (!input->file_ended && JK_INPUT_CAPACITY - to->end >= LONGEST_CHARACTER);
    return JK_OK;
}

jk_status jk_input_refill(jk_input *input, jk_error **error)
{
    jk_status status = input->encoded        ? convert(input, error)
                       : input->ahead.wanted ? take_ahead(input, error)
                                             : read_file(input, input->ready, error);
    input->ready->bytes[input->ready->end] = '\0';
    return status;
}

static jk_status start_reading(jk_input *input, int descriptor, jk_error **error)
{
    int own = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (own < 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot read it: %s", input->name,
                       jk_errno_text(errno));
    struct stat file;
    if (fstat(own, &file) == 0 && S_ISREG(file.st_mode))
        input->size = (uint64_t)file.st_size;
    input->file = gzdopen(own, "rb");
    if (!input->file) {
        close(own);
        return jk_fail_memory(error);
    }
    JK_TRY(jk_input_refill(input, error));
    if (input->ready->end == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: it is empty", input->name);
    return JK_OK;
}

jk_status jk_input_from(int descriptor, const char *name, jk_input **input, jk_error **error)
{
    jk_input *made = calloc(1, sizeof *made);
    bool allocated =
        made && (made->name = strdup(name)) && (made->ready = calloc(1, sizeof *made->ready));
    jk_status status = allocated ? start_reading(made, descriptor, error) : jk_fail_memory(error);
    *input = status == JK_OK ? made : NULL;
    if (status != JK_OK)
        jk_input_close(made);
    return status;
}

jk_status jk_input_open(const char *path, jk_input **input, jk_error **error)
{
    if (strcmp(path, "-") == 0)
        return jk_input_from(STDIN_FILENO, "standard input", input, error);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot open it: %s", path,
                       jk_errno_text(errno));
    jk_status status = jk_input_from(descriptor, path, input, error);
    close(descriptor);
    return status;
}

void jk_input_close(jk_input *input)
{
    if (!input)
        return;
    if (input->file)
        gzclose(input->file);
    if (input->converter)
        iconv_close(input->converter);
    free(input->spare);
    free(input->encoded);
    free(input->ready);
    free(input->name);
    free(input);
}

void jk_input_watch(jk_input *input, void (*progress)(uint64_t done, uint64_t total, void *context),
                    void *context)
{
    input->progress = progress;
    input->progress_context = context;
    tell_progress(input);
}

const char *jk_input_name(const jk_input *input)
{
    return input->name;
}

const char *jk_input_head(const jk_input *input, size_t *size)
{
    *size = input->ready->end - input->ready->start;
    return input->ready->bytes + input->ready->start;
}

size_t jk_input_pass(jk_input *input, size_t size, size_t lines)
{
    input->ready->start += size;
    return input->lines += lines;
}

double jk_input_part_taken(const jk_input *input)
{
    double read = input->size ? (double)gzoffset(input->file) / (double)input->size : 1;
    double held = (double)(input->ready->end - input->ready->start);
    double taken =
        read * ((double)input->unpacked - held) / ((double)input->unpacked + input->ahead.got);
    return input->size && taken > 0 && taken < 1 ? taken : 1;
}

bool jk_input_is_cut(const jk_input *input)
{
    return input->cut;
}

static jk_status start_converting(jk_input *input, const char *encoding, jk_error **error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return jk_fail(error, JK_ERROR_ARGUMENT, "`iconv --list` gives the names.",
                       "there is no encoding called '%s'", encoding);
    input->converter = converter;
    jk_input_buffer *converted = calloc(1, sizeof *converted);
    if (!converted)
        return jk_fail_memory(error);
    input->encoded = input->ready;
    input->ready = converted;
    return jk_input_refill(input, error);
}

jk_status jk_input_as_text(jk_input *input, const char *encoding, jk_error **error)
{
    if (encoding)
        JK_TRY(start_converting(input, encoding, error));
    if (strncmp(input->ready->bytes, "\xef\xbb\xbf", 3) == 0)
        input->ready->start = 3;
    return JK_OK;
}

jk_status jk_input_read(jk_input *input, void *out, size_t size, size_t *got, jk_error **error)
{
    for (*got = 0; *got < size;) {
        if (input->ready->start == input->ready->end)
            JK_TRY(jk_input_refill(input, error));
        jk_input_buffer *ready = input->ready;
        size_t held = ready->end - ready->start;
        size_t taken = held < size - *got ? held : size - *got;
        if (taken == 0)
            break;
        memcpy((char *)out + *got, ready->bytes + ready->start, taken);
        ready->start += taken;
        *got += taken;
    }
    return JK_OK;
}
