/* Preloaded, it makes the system misbehave below the product.
 *
 * For reads of the file FAULT_FILE:
 *   FAULT_SLOW_MS=N            each takes that long
 *   FAULT_FAIL=FIRST:COUNT     those reads, counted from 1, fail with EIO
 *   FAULT_EMPTY=FIRST:COUNT    those give nothing
 *   FAULT_GONE=FILE            they fail with ENODEV while that file exists
 *   FAULT_COUNTER=WATTS:RANGE  it is a counter in microjoules that runs, and wraps at RANGE joules
 * Once the file FAULT_TRIGGER exists:
 *   FAULT_WALL_S=N             the wall clock is off by that much
 *   FAULT_SLEPT_S=N            the machine has been suspended that long */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool read_pair(const char *name, double *first, double *second)
{
    char *at = getenv(name);
    if (!at)
        return false;
    *first = strtod(at, &at);
    *second = *at ? strtod(at + 1, NULL) : 0;
    return true;
}

static bool is_faulty(int descriptor)
{
    struct stat wanted;
    struct stat file;
    const char *path = getenv("FAULT_FILE");
    return path && stat(path, &wanted) == 0 && fstat(descriptor, &file) == 0 &&
           file.st_ino == wanted.st_ino && file.st_dev == wanted.st_dev;
}

static bool among(const char *name, int number)
{
    double first = 0;
    double count = 0;
    return read_pair(name, &first, &count) && number >= first && number < first + count;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t pread(int descriptor, void *buffer, size_t size, off_t offset)
{
    static atomic_int reads;
    double first = 0;
    double second = 0;
    if (!is_faulty(descriptor))
        return syscall(SYS_pread64, descriptor, buffer, size, offset);
    int number = ++reads;
    if (read_pair("FAULT_SLOW_MS", &first, &second))
        usleep((useconds_t)(1000 * first));
    const char *gone = getenv("FAULT_GONE");
    if (gone && access(gone, F_OK) == 0) {
        errno = ENODEV;
        return -1;
    }
    errno = EIO;
    if (among("FAULT_FAIL", number))
        return -1;
    if (among("FAULT_EMPTY", number))
        return 0;
    if (!read_pair("FAULT_COUNTER", &first, &second))
        return syscall(SYS_pread64, descriptor, buffer, size, offset);
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    long long microjoules = (long long)first * (now.tv_sec * 1000000 + now.tv_nsec / 1000);
    return snprintf(buffer, size, "%lld\n", microjoules % (long long)(second * 1e6));
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int status = (int)syscall(SYS_clock_gettime, clock, time);
    const char *trigger = getenv("FAULT_TRIGGER");
    const char *shift = getenv(clock == CLOCK_REALTIME ? "FAULT_WALL_S" : "FAULT_SLEPT_S");
    if (trigger && shift && (clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME) &&
        access(trigger, F_OK) == 0)
        time->tv_sec += strtol(shift, NULL, 10);
    return status;
}
