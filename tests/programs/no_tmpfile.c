/* Preloaded, it makes every file system one without O_TMPFILE, as NFS is. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int openat(int folder, const char *path, int flags, ...)
{
    if ((flags & O_TMPFILE) == O_TMPFILE) {
        fputs("refused O_TMPFILE\n", stderr);
        errno = EOPNOTSUPP;
        return -1;
    }
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return (int)syscall(SYS_openat, folder, path, flags, mode);
}
