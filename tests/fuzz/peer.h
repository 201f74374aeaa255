/* An instrument that says whatever the input's pieces say, one each time that it is waited for. An
 * empty piece is a silence, and "close" hangs up.
 *
 * While it lasts, every connection is a socket pair whatever its address, the samples' clock is one
 * that never has to be waited for, and the product's threads run in turn. The linker's --wrap does
 * that, so the product has no branch for it. */
#pragma once

#include "fuzz.h"

typedef struct fuzz_peer {
    /* May be NULL. Lets a reply match the request before it, as a checksum is mended. */
    void (*match)(char *reply, size_t size, const char *request, size_t request_size);
    /* May be NULL. Called at the piece "stop" and at the end, to end a thread that streams. Without
     * it, a thread's work is put off until it is joined. */
    void (*stop)(void *state);
    void *state;
} fuzz_peer;

/* `peer` may be changed until the end. */
void fuzz_peer_begin(const fuzz_input *input, const fuzz_peer *peer);
void fuzz_peer_end(void);

/* The path of a new pseudo-terminal, at whose other end the peer then is. */
fuzz_path fuzz_peer_terminal(void);
