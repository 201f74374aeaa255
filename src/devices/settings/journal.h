/* The journal: what an experiment holds, and how each setting stood before it changed. It is lines
 * of JSON, described in docs/control.md. Its writer keeps it locked, so one that can be locked
 * belongs to an experiment that has died. It names settings and never files, so that it can lead
 * to no other change than an experiment could make. */
#pragma once

#include "devices/settings/knob.h"

/* The folder of journals, locked: only one process at a time reads it or claims a device. */
typedef struct jk_journals {
    jk_path path;
    int folder; /* -1 if there is none */
    int lock;
} jk_journals;

/* Close it even after a failure. */
JK_MUST_CHECK jk_status jk_journals_open(jk_journals *journals, bool create, jk_error **error);
void jk_journals_close(jk_journals *journals);

/* The paths of those in a folder. Give it to globfree. */
glob_t jk_journals_in(const char *folder);

/* Where root keeps its journals. */
jk_path jk_journals_of_root(void);

typedef struct jk_journal {
    jk_path path;
    int descriptor; /* -1 until it is opened */
} jk_journal;

/* An empty one. Close it even after a failure. */
JK_MUST_CHECK jk_status jk_journal_create(jk_journal *journal, const jk_journals *journals,
                                          jk_error **error);

/* Opens another experiment's, unless it is gone. `running` tells whether that is still alive. */
JK_MUST_CHECK jk_status jk_journal_open(jk_journal *journal, const char *path, bool *running,
                                        jk_error **error);
void jk_journal_close(jk_journal *journal, bool remove);

/* These add a line. It is sure to outlast a power cut only after jk_journal_sync. */
JK_MUST_CHECK jk_status jk_journal_begin(const jk_journal *journal, jk_error **error);
JK_MUST_CHECK jk_status jk_journal_hold(const jk_journal *journal, const char *hardware,
                                        jk_error **error);
JK_MUST_CHECK jk_status jk_journal_change(const jk_journal *journal, const jk_knob *knob,
                                          jk_error **error);
JK_MUST_CHECK jk_status jk_journal_settle(const jk_journal *journal, const char *device,
                                          const char *name, jk_error **error);
JK_MUST_CHECK jk_status jk_journal_sync(const jk_journal *journal, jk_error **error);

typedef struct jk_journal_entry {
    const char *hardware;
    const char *device;
    const char *name;
    jk_knob_state was;
} jk_journal_entry;

typedef struct jk_journal_content {
    long pid;
    JK_ARRAY(const char *) held;
    JK_ARRAY(jk_journal_entry) changes; /* that have not been put back, oldest first */
} jk_journal_content;

/* Free the content even after a failure. Its strings go into `names`. */
JK_MUST_CHECK jk_status jk_journal_read(const jk_journal *journal, jk_names *names,
                                        jk_journal_content *content, jk_error **error);
void jk_journal_content_free(jk_journal_content *content);
