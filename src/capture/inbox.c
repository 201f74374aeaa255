#include "capture/inbox.h"

/* Returns the slots of the record there, or 0 if there is no whole one. */
static uint64_t take(jk_inbox *inbox, uint64_t slot, jk_recording *recording)
{
    uint64_t record[JK_RECORD_WORDS];
    /* Acquire: pairs with the writer's release of the seal. */
    uint64_t seal =
        atomic_load_explicit(jk_ring_word(inbox->ring, slot, JK_WORD_SEAL), memory_order_acquire);
    size_t words = JK_WORD_HEADING + 1;
    for (size_t i = JK_WORD_HEADING; i < words; i++) {
        record[i] = atomic_load_explicit(jk_ring_word(inbox->ring, slot, i), memory_order_relaxed);
        words = jk_record_words(record[JK_WORD_HEADING]);
    }
    if (seal != jk_record_seal(record, words, slot))
        return 0;
    jk_recording_add_mark(recording, record);
    return jk_record_slots(words);
}

/* A writer that was slow gets further chances until the ring comes round. One that was killed holds
 * nobody up meanwhile. */
static void retry_unsealed(jk_inbox *inbox, jk_recording *recording, bool last)
{
    size_t kept = 0;
    uint64_t taken_until = 0;
    uint64_t lost_until = 0;
    for (size_t i = 0; i < inbox->unsealed_count; i++) {
        uint64_t slot = inbox->unsealed[i];
        if (slot < taken_until)
            continue;
        taken_until = slot + take(inbox, slot, recording);
        if (taken_until > slot)
            continue;
        if (!last && inbox->tail - slot < JK_RING_SLOTS) {
            inbox->unsealed[kept++] = slot;
            continue;
        }
        /* Neighbouring slots are most likely one mark with a long name. */
        inbox->given_up += slot != lost_until || slot == 0;
        lost_until = slot + 1;
    }
    inbox->unsealed_count = kept;
}

static void take_new(jk_inbox *inbox, uint64_t head, jk_recording *recording)
{
    enum {
        BATCH = 1024
    };
    while ((int64_t)(head - inbox->tail) > 0) {
        for (int i = 0; i < BATCH && (int64_t)(head - inbox->tail) > 0; i++) {
            uint64_t slots = take(inbox, inbox->tail, recording);
            if (slots == 0 && inbox->unsealed_count < JK_MOST_UNSEALED)
                inbox->unsealed[inbox->unsealed_count++] = inbox->tail;
            else if (slots == 0)
                inbox->given_up++;
            inbox->tail += slots ? slots : 1;
        }
        retry_unsealed(inbox, recording, false);
        /* Release: we have finished with these slots. */
        atomic_store_explicit(&inbox->ring->tail, inbox->tail, memory_order_release);
    }
}

void jk_inbox_drain(jk_inbox *inbox, jk_recording *recording, bool last)
{
    uint64_t head = atomic_load_explicit(&inbox->ring->head, memory_order_relaxed);
    /* Only a program that scribbles on the ring moves the head so. Go on from wherever it is. */
    if (head - inbox->tail > JK_RING_SLOTS) {
        retry_unsealed(inbox, recording, true);
        inbox->given_up++;
        inbox->tail = head;
    }
    take_new(inbox, head, recording);
    retry_unsealed(inbox, recording, last);
    atomic_store_explicit(&inbox->ring->tail, inbox->tail, memory_order_release);
    uint64_t dropped = atomic_load_explicit(&inbox->ring->dropped, memory_order_relaxed);
    uint64_t lost = (dropped + inbox->given_up) & INT64_MAX;
    if (lost > inbox->lost_recorded) {
        jk_recording_add_lost_marks(recording, lost);
        inbox->lost_recorded = lost;
    }
}
