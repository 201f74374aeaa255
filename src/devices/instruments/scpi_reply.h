/* What scpi.c shares with scpi_block.c. Those that return text return NULL, or why they failed. */
#pragma once

#include "devices/instruments/scpi.h"
#include "devices/instruments/transport.h"

enum {
    JK_LONGEST_REPLY = 4096 /* that is a line, with its end */
};

struct jk_scpi {
    jk_link link;
    const char *name;
    jk_identity identity;
    bool opened_before;
    char failure[1024]; /* or "" */
    char command[256];  /* the latest, for messages */
    char line[JK_LONGEST_REPLY];
    char buffer[JK_LONGEST_REPLY]; /* what has been received of the reply in hand */
    size_t used;
    size_t filled;
    bool ended;
};

/* Up to `size` bytes of the reply; none only at its end. */
const char *jk_scpi_take(jk_scpi *scpi, char *bytes, size_t size, size_t *got);

/* Reads into `line` up to `last`, which is dropped, or to the reply's end. */
const char *jk_scpi_take_until(jk_scpi *scpi, char last);

/* Records the failure, and closes the link. */
void jk_scpi_give_up(jk_scpi *scpi, const char *cause);
