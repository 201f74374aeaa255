/* The ring in shared memory that carries marks from many writers to one reader. Programs and
 * recorders of different versions meet here, so the layout changes only with JK_RING_VERSION.
 *
 * A writer claims slots by moving `head`, fills them, and seals them last. The seal is a hash of
 * the record and its position, so the reader needs no trust: whatever is unfinished, left from the
 * lap before or scribbled on fails the check. docs/formats.md has the layout. */
#pragma once

#include <joulekit/jobs.h>
#include <joulekit/marks.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bell.h"
#include "marks/pin.h"

#define JK_RING_MAGIC UINT64_C(0x00736b72616d6b6a) /* "jkmarks" */
#define JK_RING_VARIABLE "JOULEKIT_MARKS"
#define JK_RING_FOLDER "/dev/shm"
#define JK_RING_NAME "joulekit-marks-" /* and six random characters */

enum {
    JK_RING_VERSION = 1,
    JK_RING_SLOTS = 1 << 16,
    JK_SLOT_WORDS = 8,
    JK_RING_WORDS = JK_RING_SLOTS * JK_SLOT_WORDS,
    JK_MOST_RINGS = 8, /* how deep sessions nest */
};

/* The words of a record. The name runs on into further slots where it needs them. */
enum {
    JK_WORD_SEAL,
    JK_WORD_HEADING, /* type | name length << 8 | process << 32 */
    JK_WORD_TIME,
    JK_WORD_REGION, /* thread << 32 | that thread's serial number; 0 for a mark that goes by name */
    JK_WORD_AMOUNT,
    JK_WORD_NAME,
    JK_RECORD_WORDS = JK_WORD_NAME + (JK_NAME_MAX + 7) / 8,
};

typedef struct jk_ring_identity {
    uint64_t magic;
    uint32_t version;
    int32_t recorder_pid;
    int32_t measured_pid;
    uint32_t unused;
    uint64_t recording_device;
    uint64_t recording_inode;
} jk_ring_identity;

/* Writers' and the reader's counters have a cache line each. */
typedef struct jk_ring { // NOLINT(clang-analyzer-optin.performance.Padding)
    jk_ring_identity identity;
    jk_pin frame_pin;                   /* for jk_frame to pulse; zero for none */
    _Alignas(64) _Atomic uint64_t head; /* slots claimed, ever */
    _Atomic uint64_t dropped;           /* marks that found no room */
    _Alignas(64) _Atomic uint64_t tail; /* slots that the reader has passed */
    jk_bell bell;                       /* wakes the reader early */
    _Alignas(64) _Atomic uint64_t words[JK_RING_WORDS];
} jk_ring;

/* False unless the file is a ring of this version. */
static inline bool jk_ring_identify(int descriptor, jk_ring_identity *identity)
{
    struct stat file;
    return fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
           file.st_size == sizeof(jk_ring) &&
           pread(descriptor, identity, sizeof *identity, 0) == sizeof *identity &&
           identity->magic == JK_RING_MAGIC && identity->version == JK_RING_VERSION;
}

static inline size_t jk_record_words(uint64_t heading)
{
    return JK_WORD_NAME + ((heading >> 8 & 0xff) + 7) / 8;
}

static inline uint64_t jk_record_slots(size_t words)
{
    return (words + JK_SLOT_WORDS - 1) / JK_SLOT_WORDS;
}

static inline _Atomic uint64_t *jk_ring_word(jk_ring *ring, uint64_t slot, size_t word)
{
    return &ring->words[(slot * JK_SLOT_WORDS + word) % JK_RING_WORDS];
}

static inline uint64_t jk_record_seal(const uint64_t *record, size_t words, uint64_t slot)
{
    uint64_t seal = slot + 1;
    for (size_t i = JK_WORD_HEADING; i < words; i++)
        seal = (seal << 23 | seal >> 41) * UINT64_C(0x9e3779b97f4a7c15) + record[i];
    return seal;
}

/* Fills in a record that is stamped now. `name` may be NULL. */
static inline void jk_record_fill(uint64_t *record, jk_mark_type type, uint32_t process,
                                  jk_region region, const char *name, double amount)
{
    size_t length = name ? strnlen(name, JK_NAME_MAX) : 0;
    /* A name that is too long is cut between characters. */
    for (int back = 0; back < 3 && length >= JK_NAME_MAX - 2 && (name[length] & 0xc0) == 0x80;
         back++)
        length--;
    if (length) {
        record[JK_WORD_NAME + (length - 1) / 8] = 0;
        memcpy(&record[JK_WORD_NAME], name, length);
    }
    record[JK_WORD_HEADING] = (uint64_t)type | length << 8 | (uint64_t)process << 32;
    record[JK_WORD_REGION] = region;
    memcpy(&record[JK_WORD_AMOUNT], &amount, sizeof amount);
    record[JK_WORD_TIME] = (uint64_t)jk_now_ns();
}

/* False, and counted, if the ring is full. */
static inline bool jk_ring_write(jk_ring *ring, const uint64_t *record)
{
    size_t words = jk_record_words(record[JK_WORD_HEADING]);
    uint64_t slots = jk_record_slots(words);
    /* The last eighth is kept for ends, so that an overflow loses whole regions. */
    bool ends = (record[JK_WORD_HEADING] & 0xff) == JK_MARK_END;
    int64_t room = ends ? JK_RING_SLOTS : JK_RING_SLOTS / 8 * 7;
    uint64_t slot = atomic_load_explicit(&ring->head, memory_order_relaxed);
    do {
        /* Acquire: the reader has finished with the slots before `tail`. The difference is signed
         * because `slot` may be stale, and so behind it. */
        uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
        if ((int64_t)(slot + slots - tail) > room) {
            atomic_fetch_add_explicit(&ring->dropped, 1, memory_order_relaxed);
            return false;
        }
    } while (!atomic_compare_exchange_weak_explicit(&ring->head, &slot, slot + slots,
                                                    memory_order_relaxed, memory_order_relaxed));
    for (size_t i = JK_WORD_HEADING; i < words; i++)
        atomic_store_explicit(jk_ring_word(ring, slot, i), record[i], memory_order_relaxed);
    /* Release: whoever sees the seal sees the words above. */
    atomic_store_explicit(jk_ring_word(ring, slot, JK_WORD_SEAL),
                          jk_record_seal(record, words, slot), memory_order_release);
    /* A burst wakes the reader with every eighth of a lap; otherwise it comes by itself. */
    if ((slot ^ (slot + slots)) >= JK_RING_SLOTS / 8)
        jk_bell_ring(&ring->bell);
    return true;
}
