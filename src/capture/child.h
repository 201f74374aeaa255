/* The measured command as a child process. */
#pragma once

#include <joulekit/error.h>
#include <limits.h>

#include "base/array.h"
#include "base/user.h"

/* All that starting it takes, worked out beforehand: after fork, a program with threads may do
 * almost nothing. */
typedef struct jk_command {
    char path[PATH_MAX];
    const char *const *arguments;
    JK_ARRAY(char *) environment; /* owned */
    jk_user user;
    JK_ARRAY(gid_t) groups;
    int inherited; /* a descriptor that it keeps, or -1 */
} jk_command;

/* Finds the program as execvp would. Free the command even after a failure. */
JK_MUST_CHECK jk_status jk_command_prepare(jk_command *command, const char *const *arguments,
                                           jk_user user, jk_error **error);

/* Sets "NAME=VALUE" in its environment. False without memory. */
bool jk_command_set(jk_command *command, const char *variable);
void jk_command_free(jk_command *command);

/* `outputs` become its standard output and error; -1 leaves one as it is. */
JK_MUST_CHECK jk_status jk_command_start(const jk_command *command, const int outputs[2],
                                         pid_t *child, jk_error **error);

/* Waits until it has ended, but leaves it unreaped, so that its id cannot be reused yet. Other
 * children that end meanwhile are reaped if `reap_others`. */
void jk_child_await(pid_t child, bool reap_others);

/* Its exit status, or 128 + n after signal n. Fails if someone else has reaped it. */
JK_MUST_CHECK jk_status jk_child_reap(pid_t child, int *exit_status, jk_error **error);
