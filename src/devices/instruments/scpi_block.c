/* The binary blocks of IEEE 488.2, in which SCPI instruments send waveforms and files. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/text.h"
#include "devices/instruments/scpi_reply.h"

static const char *take_all(jk_scpi *scpi, char *bytes, size_t size, size_t *done)
{
    const char *cause = NULL;
    size_t got = 0;
    for (*done = 0; *done < size && !cause; *done += got)
        if (!(cause = jk_scpi_take(scpi, bytes + *done, size - *done, &got)) && !got)
            return "its reply ended too soon";
    return cause;
}

/* "#", a digit, and that many digits; or R&S's "#(COUNT)". SIZE_MAX for "#0", which has no count.
 */
static const char *take_count(jk_scpi *scpi, size_t *count)
{
    static const char no_block[] = "its reply is not a binary block";
    char start[2] = "";
    size_t got = 0;
    const char *cause = take_all(scpi, start, sizeof start, &got);
    if (cause || start[0] != '#' || (start[1] != '(' && !jk_is_digit(start[1])))
        return cause ? cause : no_block;
    *count = SIZE_MAX;
    if (start[1] == '0')
        return NULL;
    if (start[1] == '(') {
        cause = jk_scpi_take_until(scpi, ')');
    } else {
        cause = take_all(scpi, scpi->line, (size_t)(start[1] - '0'), &got);
        scpi->line[got] = '\0';
    }
    size_t digits = strspn(scpi->line, "0123456789");
    if (cause || digits == 0 || digits > 18 || scpi->line[digits])
        return cause ? cause : no_block;
    *count = strtoull(scpi->line, NULL, 10);
    return NULL;
}

static const char too_long[] = "its block is longer than it can be";

/* It runs to the end of the message, which raw TCP does not mark. */
static const char *take_open_block(jk_scpi *scpi, jk_scpi_block *block)
{
    char *bytes = block->bytes;
    const char *cause = NULL;
    size_t got = 0;
    do {
        cause = jk_scpi_take(scpi, bytes + block->size, block->room - block->size, &got);
        block->size += got;
    } while (got && !cause && block->size < block->room);
    if (block->size == block->room) {
        block->size = 0;
        return too_long;
    }
    block->size -= !cause && block->size && bytes[block->size - 1] == '\n';
    return cause;
}

static const char *take_block(jk_scpi *scpi, size_t limit, jk_scpi_block *block)
{
    size_t count = 0;
    const char *cause = take_count(scpi, &count);
    if (cause || count == SIZE_MAX)
        return cause ? cause : take_open_block(scpi, block);
    if (count > limit)
        return too_long;
    if ((cause = take_all(scpi, block->bytes, count, &block->size)))
        return cause;
    cause = jk_scpi_take_until(scpi, '\n');
    if (cause || !*jk_text_trim(scpi->line))
        return cause;
    block->size = 0;
    return "its block is longer than it says";
}

jk_scpi_block jk_scpi_download(jk_scpi *scpi, const char *query, size_t limit)
{
    /* Mapped, so that only what is used costs memory and all of it goes back to the system: malloc
     * would keep it, and add to the peak of the analysis that follows. */
    jk_scpi_block block = {.room = limit + 2};
    block.bytes = mmap(NULL, block.room, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block.bytes == MAP_FAILED) {
        jk_scpi_fail(scpi, "%s: out of memory", query);
        return (jk_scpi_block){0};
    }
    jk_scpi_send(scpi, "%s", query);
    const char *cause = *scpi->failure ? NULL : take_block(scpi, limit, &block);
    if (cause)
        jk_scpi_give_up(scpi, cause);
    return block;
}

void jk_scpi_block_free(jk_scpi_block block)
{
    if (block.bytes)
        munmap(block.bytes, block.room);
}
