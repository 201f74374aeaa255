/* A marked program that may do anything to the ring. A piece's first byte says what it does. */
#include <stdlib.h>
#include <string.h>

#include "capture/inbox.h"
#include "fuzz.h"
#include "recorded.h"

static jk_ring ring;

static void act(jk_inbox *inbox, fuzz_piece piece, jk_recording *recording)
{
    uint64_t record[JK_RECORD_WORDS] = {0};
    size_t size = piece.size - 1 < sizeof record - 8 ? piece.size - 1 : sizeof record - 8;
    memcpy(&record[JK_WORD_HEADING], piece.bytes + 1, size);
    uint64_t number = record[JK_WORD_HEADING];
    switch (*piece.bytes) {
    case 'w': /* writes a record, sealed as it should be */
        jk_ring_write(&ring, record);
        break;
    case 's': /* scribbles where the head is */
        for (size_t i = 0; i < size / 8; i++)
            *jk_ring_word(&ring, ring.head, i) = record[JK_WORD_HEADING + i];
        break;
    case 'h':
        ring.head += number;
        break;
    case 't':
        ring.tail = ring.dropped = number;
        break;
    default:
        jk_inbox_drain(inbox, recording, false);
    }
}

bool fuzz_ring(const fuzz_input *input)
{
    static jk_inbox inbox;
    memset(&ring, 0, sizeof ring);
    inbox = (jk_inbox){.ring = &ring};
    jk_trace *head = jk_trace_new();
    jk_trace_add_track(head, &(jk_track){.channel = {.id = "power", .response = "none"},
                                         .series = jk_trace_add_series(head)});
    jk_recording recording = fuzz_recording_begin(head);
    jk_trace_free(head);
    for (int64_t second = 0; second < 12; second++) {
        struct {
            int64_t time_ns;
            double power_w;
        } row = {second * JK_NS_PER_S, 10};
        jk_recording_add_samples(&recording, (jk_samples_start){0, 1}, &row, 1);
    }
    jk_recording_add_span(&recording,
                          &(jk_span){JK_SPAN_RUN, JK_NS_PER_S, 10 * JK_NS_PER_S, .finished = true});
    for (size_t i = 0; i < input->count; i++)
        if (input->pieces[i].size)
            act(&inbox, input->pieces[i], &recording);
    jk_inbox_drain(&inbox, &recording, true);
    return fuzz_recording_use(input, &recording);
}
