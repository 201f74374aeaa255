/* Makes, opens and removes files where other users may be at work too, by the rules of location.h.
 * Those that give a descriptor give -1 on failure, with a cause in errno for jk_cause_text. */
#pragma once

#include "base/location.h"

/* Creates a file that belongs to `owner`. `access` is O_WRONLY or O_RDWR, and perhaps O_APPEND. */
int jk_file_create(const char *path, int access, bool replace, jk_user owner);

/* Opens a file or folder that joulekit relies on, unless it is a stranger's or is neither. */
int jk_file_open_own(const char *path, int access);

/* A file with no name, in an open folder. `fallback` is its name for a moment where the file system
 * cannot do without, as on NFS and FAT. */
int jk_file_create_nameless(int folder, const char *fallback);

/* Makes the folder and those above it, where they are missing. Returns a cause, or 0. */
int jk_folder_make(const char *path, mode_t mode, jk_user owner);

/* Removes a file or an empty folder, if it is there. What a link leads to is left alone. */
void jk_file_remove(const char *path);
