/* Changes that keep an input's form, so that most get past its checksums and its syntax. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/random.h"
#include "base/text.h"
#include "fuzz.h"
#include "trace/recording.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

typedef struct draft {
    char *bytes;
    size_t size;
    size_t room;
} draft;

typedef struct stretch {
    size_t start;
    size_t size;
} stretch;

static const char extremes[] =
    "0 -1 1 2 0.5 255 256 65536 2147483648 4294967296 1e9 1e12 1e18 1e30 1e37 1e300 -1e300 1e-9 "
    "1e-30 1e-300 5e-324 1.7e308 4611686018 -2305843009 4611686018427387902 -4611686018427387902 "
    "9223372036854775807 -9223372036854775807 99999999999999999999 null true [] {} \"\" "
    "\"\\u001b[2J\"";

static uint64_t seed;

static size_t below(size_t count)
{
    return (size_t)(jk_random(&seed) * (double)count);
}

/* `with` may lie within the draft. Nothing changes if there is no room. */
static void replace(draft *in, stretch old, const void *with, size_t size)
{
    char *copy = in->size - old.size + size <= in->room ? malloc(size + 1) : NULL;
    if (!copy)
        return;
    memcpy(copy, with, size);
    memmove(in->bytes + old.start + size, in->bytes + old.start + old.size,
            in->size - old.start - old.size);
    memcpy(in->bytes + old.start, copy, size);
    in->size += size - old.size;
    free(copy);
}

static fuzz_piece any_word(const char *words)
{
    const char *at = words + below(strlen(words));
    while (at > words && at[-1] != ' ')
        at--;
    return (fuzz_piece){at, strcspn(at, " ")};
}

/* A number, a quoted text, a line, or what stands between two brackets, from a random place on. */
static stretch any_stretch(const draft *in, const char *openers)
{
    const char *bytes = in->bytes;
    size_t start = below(in->size);
    while (start < in->size && (!bytes[start] || !strchr(openers, bytes[start])))
        start++;
    if (start == in->size)
        return (stretch){start, 0};
    char opener = bytes[start];
    while (jk_is_digit(opener) && start && strchr("0123456789.-", bytes[start - 1]))
        start--;
    size_t end = start + 1;
    for (int depth = 1; end < in->size && depth; end++) {
        char c = bytes[end];
        if ((jk_is_digit(opener) && !strchr("0123456789.e", c)) || (opener == '\n' && c == '\n'))
            break;
        if (opener == '"')
            depth = c != '"';
        else if (opener == '{' || opener == '[')
            depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    }
    return (stretch){start, end - start};
}

static void mutate_text(draft *in)
{
    static const char *const kinds[] = {"0123456789", "0123456789", "\"", "\n", "{", "["};
    const char *kind = kinds[below(JK_LENGTH(kinds))];
    stretch old = any_stretch(in, kind);
    stretch other = any_stretch(in, kind);
    fuzz_piece extreme = any_word(extremes);
    size_t way = below(3);
    if (way == 0 || (way == 1 && jk_is_digit(*kind))) {
        replace(in, old, extreme.bytes, *kind == '\n' ? 0 : extreme.size);
    } else if (way == 1 && *kind != '"') {
        replace(in, (stretch){old.start, 0}, ",", *kind != '\n');
        replace(in, (stretch){old.start, 0}, in->bytes + old.start + (*kind != '\n'),
                old.size - (old.start + old.size == in->size && old.size));
    } else {
        replace(in, old, in->bytes + other.start, other.size);
    }
}

/* As a whole number, a double or a float. */
static void mutate_number(draft *in)
{
    fuzz_piece extreme = any_word(extremes);
    bool special = below(8) == 0;
    double number = special ? strtod(below(2) ? "nan" : "inf", NULL) : strtod(extreme.bytes, NULL);
    long long whole = strtoll(extreme.bytes, NULL, 10);
    size_t way = below(3);
    size_t size = way == 2 ? sizeof(float) : sizeof(double);
    const void *forms[] = {&whole, &number, &(float){(float)number}};
    if (in->size >= size)
        replace(in, (stretch){below(in->size / size) * size, size}, forms[way], size);
}

static void mutate_plainly(draft *in)
{
    size_t way = below(8);
    if (way < 3 && in->room)
        in->size = LLVMFuzzerMutate((uint8_t *)in->bytes, in->size, in->room);
    else if (memchr(in->bytes, '\0', in->size))
        mutate_number(in);
    else
        mutate_text(in);
}

/* Hands a stretch to `mutate` as a draft of its own. Returns its new size. */
static size_t mutate_within(draft *in, stretch part, void (*mutate)(draft *))
{
    draft inner = {.size = part.size, .room = in->room - in->size + part.size};
    inner.bytes = malloc(inner.room + 1);
    if (!inner.bytes)
        return part.size;
    memcpy(inner.bytes, in->bytes + part.start, part.size);
    mutate(&inner);
    replace(in, part, inner.bytes, inner.size);
    free(inner.bytes);
    return inner.size;
}

/* Any block of a recording, with its checksum. The head is chosen most, since it says the most. */
static stretch any_block(const draft *in)
{
    const size_t frame = sizeof(jk_block_start) + sizeof(uint32_t);
    bool head = below(4) == 0;
    stretch chosen = {0};
    jk_block_start start;
    for (size_t at = JK_SIGNATURE_SIZE + sizeof(uint32_t), seen = 0;
         at + frame <= in->size && !(head && seen); at += frame + start.size) {
        memcpy(&start, in->bytes + at, sizeof start);
        if (at + frame + start.size <= in->size && below(++seen) == 0)
            chosen = (stretch){at, frame + start.size};
    }
    return chosen;
}

static void mutate_recording(draft *in)
{
    stretch block = any_block(in);
    stretch other = any_block(in);
    size_t way = block.size ? below(16) : 0;
    if (way == 0) {
        mutate_plainly(in);
    } else if (way < 3) {
        replace(in, (stretch){block.start, way == 1 ? block.size : 0}, in->bytes + other.start,
                way == 1 ? 0 : other.size);
    } else {
        char *start = in->bytes + block.start;
        const size_t before = sizeof(jk_block_start);
        stretch content = {block.start + before, block.size - before - sizeof(uint32_t)};
        uint32_t size = (uint32_t)mutate_within(in, content, mutate_plainly);
        memcpy(start + offsetof(jk_block_start, size), &size, sizeof size);
        uint32_t checksum = (uint32_t)crc32_z(0, (const Bytef *)start, before + size);
        memcpy(start + before + size, &checksum, sizeof checksum);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned given_seed)
{
    static fuzz_input input;
    draft whole = {(char *)bytes, size, room};
    seed = given_seed;
    fuzz_input_split(&input, whole.bytes, size);
    fuzz_piece piece = input.pieces[below(input.count)];
    stretch part = {(size_t)(piece.bytes - whole.bytes), piece.size};
    stretch options = {0, (size_t)(input.pieces->bytes - whole.bytes)};
    size_t way = below(24);
    if (way < 2 && *fuzz_chosen->options) {
        char line[128];
        fuzz_piece option = any_word(fuzz_chosen->options);
        jk_format(line, sizeof line, "--%.*s\n", (int)option.size, option.bytes);
        replace(&whole, (stretch){0, way ? 0 : options.size}, line, strlen(line));
    } else if (way == 2 && options.size) {
        mutate_within(&whole, options, mutate_plainly);
    } else if (way == 3 && input.count > 1) {
        piece = input.pieces[below(input.count)];
        size_t kept = below(2) ? piece.size : 0;
        replace(&whole, (stretch){part.start, 0}, piece.bytes, kept);
        replace(&whole, (stretch){whole.size > size ? part.start + kept : part.start, 0},
                FUZZ_SEPARATOR, strlen(FUZZ_SEPARATOR));
    } else if (way == 4 && input.count > 1) {
        mutate_plainly(&whole);
    } else {
        mutate_within(&whole, part,
                      jk_is_recording(piece.bytes, piece.size) ? mutate_recording : mutate_plainly);
    }
    return whole.size;
}
