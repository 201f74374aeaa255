/* What libjoulekit needs from libjoulekit-marks. Exported, but no part of the public interface. */
#pragma once

#include "marks/ring.h"

/* Sends this process's marks to the ring in that file as well. Returns a number for
 * jk_marks_detach, or -1 if the file is no ring or JK_MOST_RINGS are attached already. */
JK_API int jk_marks_attach(int descriptor);
JK_API void jk_marks_detach(int attachment);

/* Writes a record to every attached ring. */
JK_API void jk_marks_send(const uint64_t *record);

/* The same for a tracer, whose marks come in bursts: it waits while a ring is half full, for as
 * long as that ring's recorder keeps emptying it. */
JK_API void jk_marks_send_patiently(const uint64_t *record);

/* Attaches the rings of the sessions that are running in the parent, and detaches those that have
 * ended. It costs one system call while nothing changes. The Python package calls it in workers. */
JK_API void jk_marks_follow(int parent);

/* The attachments of the ring with that inode, a bit for each. */
unsigned jk_marks_places_of(ino_t inode);

/* Detaches that recorder's rings, other than those in the bits of `kept`. False if it had none. */
bool jk_marks_detach_others(pid_t recorder, unsigned kept);
