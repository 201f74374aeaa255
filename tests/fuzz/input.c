/* Takes an input apart into its options and its pieces. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "fuzz.h"

void fuzz_input_split(fuzz_input *input, const char *bytes, size_t size)
{
    const char *end = bytes + size;
    const char *line_end = NULL;
    input->option_count = input->count = 0;
    while (input->option_count < FUZZ_MOST_OPTIONS && end - bytes > 2 && bytes[0] == '-' &&
           bytes[1] == '-' && (line_end = memchr(bytes, '\n', (size_t)(end - bytes)))) {
        char *option = input->options[input->option_count++];
        size_t length = (size_t)(line_end - bytes - 2);
        length = length < sizeof *input->options ? length : sizeof *input->options - 1;
        *(char *)mempcpy(option, bytes + 2, length) = '\0';
        bytes = line_end + 1;
    }
    for (bool more = true; more && input->count < FUZZ_MOST_PIECES;) {
        const char *next =
            memmem(bytes, (size_t)(end - bytes), FUZZ_SEPARATOR, strlen(FUZZ_SEPARATOR));
        more = next != NULL;
        input->pieces[input->count++] = (fuzz_piece){bytes, (size_t)((more ? next : end) - bytes)};
        bytes = more ? next + strlen(FUZZ_SEPARATOR) : end;
    }
}

fuzz_list fuzz_options(const fuzz_input *input, const char *key)
{
    fuzz_list found = {{NULL}};
    size_t length = strlen(key);
    for (size_t i = 0, count = 0; i < input->option_count; i++)
        if (jk_text_starts(input->options[i], key) && input->options[i][length] == '=')
            found.items[count++] = input->options[i] + length + 1;
    return found;
}

const char *fuzz_option(const fuzz_input *input, const char *key)
{
    return fuzz_options(input, key).items[0];
}

double fuzz_number(const fuzz_input *input, const char *key)
{
    const char *text = fuzz_option(input, key);
    double value = 0;
    return text && jk_number_parse(text, &value) ? value : 0;
}

unsigned fuzz_choice(const fuzz_input *input, const char *key, const char *const *choices)
{
    const char *text = fuzz_option(input, key);
    for (unsigned i = 0; choices[i]; i++)
        if (jk_text_equal(text, choices[i]))
            return i;
    return 0;
}

jk_read_options fuzz_read_options(const fuzz_input *input, fuzz_list *columns)
{
    /* iconv loads a library by the encoding's name, so the input only chooses among these. */
    static const char *const encodings[] = {"", "UTF-16", "LATIN1", NULL};
    unsigned encoding = fuzz_choice(input, "encoding", encodings);
    *columns = fuzz_options(input, "column");
    return (jk_read_options){.size = sizeof(jk_read_options),
                             .format = fuzz_option(input, "format"),
                             .encoding = encoding ? encodings[encoding] : NULL,
                             .decimal = fuzz_option(input, "decimal"),
                             .columns = columns->items,
                             .assume_period_s = fuzz_number(input, "period"),
                             .regions_offset = fuzz_option(input, "offset")};
}

int fuzz_descriptor(size_t slot, fuzz_piece piece)
{
    static int descriptors[FUZZ_SLOTS];
    if (!descriptors[slot])
        descriptors[slot] = memfd_create("fuzz", MFD_CLOEXEC);
    int descriptor = descriptors[slot];
    FUZZ_REQUIRE(ftruncate(descriptor, 0) == 0 && lseek(descriptor, 0, SEEK_SET) == 0 &&
                 pwrite(descriptor, piece.bytes, piece.size, 0) == (ssize_t)piece.size);
    return descriptor;
}

fuzz_path fuzz_file(size_t slot, fuzz_piece piece)
{
    fuzz_path path;
    jk_format(path.text, sizeof path.text, "/proc/self/fd/%d", fuzz_descriptor(slot, piece));
    return path;
}

fuzz_path fuzz_text_file(size_t slot, const char *text)
{
    return fuzz_file(slot, (fuzz_piece){text, strlen(text)});
}

fuzz_path fuzz_scratch_file(const char *name)
{
    fuzz_path path;
    jk_format(path.text, sizeof path.text, "%s/%s", getenv(FUZZ_SCRATCH), name);
    return path;
}
