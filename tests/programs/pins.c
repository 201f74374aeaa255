/* Preloaded, it stands for the drivers of parallel ports, GPIO chips and serial lines, on any file.
 * Each level goes into the file PINS_LOG, as "NANOSECONDS NAME LEVEL". With PINS_OLD_GPIO, the
 * kernel is one from before 5.10. The structs are the kernel's own, and not the product's. */
#include <errno.h>
#include <fcntl.h>
#include <linux/gpio.h>
#include <linux/ppdev.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static int put(const char *lines, int length)
{
    const char *path = getenv("PINS_LOG");
    int log = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644) : -1;
    bool written = log >= 0 && write(log, lines, (size_t)length) == length;
    close(log);
    return written ? 0 : -1;
}

static int note(long long time_ns, const char *name, int level)
{
    char line[64];
    return put(line, snprintf(line, sizeof line, "%lld %s %d\n", time_ns, name, level));
}

static int refuse(int number)
{
    errno = number;
    return -1;
}

/* A claim goes with the open file, as a lock and this flag do. */
static int parport(int descriptor, unsigned long request, const unsigned char *data)
{
    long long time_ns = now_ns();
    if (request == PPCLAIM)
        return flock(descriptor, LOCK_EX | LOCK_NB) ? -1 : fcntl(descriptor, F_SETFL, O_APPEND);
    if (!(fcntl(descriptor, F_GETFL) & O_APPEND))
        return refuse(EINVAL);
    if (request == PPRELEASE)
        return flock(descriptor, LOCK_UN) ? -1 : fcntl(descriptor, F_SETFL, 0);
    char lines[512];
    int length = 0;
    for (int bit = 0; request == PPWDATA && bit < 8; bit++)
        length += snprintf(lines + length, sizeof lines - (size_t)length, "%lld pin%d %d\n",
                           time_ns, bit + 2, *data >> bit & 1);
    return put(lines, length);
}

typedef struct line {
    unsigned number;
    unsigned active_low;
} line;

static int set_line(int descriptor, bool active)
{
    long long time_ns = now_ns();
    line own;
    char name[32];
    if (pread(descriptor, &own, sizeof own, 0) != sizeof own)
        return refuse(ENOTTY);
    snprintf(name, sizeof name, "line%u", own.number);
    return note(time_ns, name, active != (own.active_low != 0));
}

static int open_line(line wanted, bool valid, int *descriptor)
{
    if (!valid || wanted.number >= 32)
        return refuse(EINVAL);
    *descriptor = memfd_create("line", MFD_CLOEXEC);
    return write(*descriptor, &wanted, sizeof wanted) < 0 ? -1 : set_line(*descriptor, false);
}

static int gpio(int descriptor, unsigned long request, void *argument)
{
    struct gpiohandle_request *older = argument;
    if (request == GPIO_GET_LINEHANDLE_IOCTL)
        return open_line(
            (line){older->lineoffsets[0], older->flags & GPIOHANDLE_REQUEST_ACTIVE_LOW},
            older->lines == 1 && older->flags & GPIOHANDLE_REQUEST_OUTPUT, &older->fd);
    if (request == GPIOHANDLE_SET_LINE_VALUES_IOCTL)
        return set_line(descriptor, ((struct gpiohandle_data *)argument)->values[0]);
#ifdef GPIO_V2_GET_LINE_IOCTL
    struct gpio_v2_line_request *newer = argument;
    struct gpio_v2_line_values *values = argument;
    if (request == GPIO_V2_GET_LINE_IOCTL && !getenv("PINS_OLD_GPIO"))
        return open_line(
            (line){newer->offsets[0], newer->config.flags & GPIO_V2_LINE_FLAG_ACTIVE_LOW},
            newer->num_lines == 1 && newer->config.flags & GPIO_V2_LINE_FLAG_OUTPUT, &newer->fd);
    if (request == GPIO_V2_LINE_SET_VALUES_IOCTL && values->mask == 1)
        return set_line(descriptor, values->bits & 1);
#endif
    return refuse(EINVAL);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) == PP_IOCTL)
        return parport(descriptor, request, argument);
    if (_IOC_TYPE(request) == _IOC_TYPE(GPIO_GET_LINEHANDLE_IOCTL))
        return gpio(descriptor, request, argument);
    if (request != TIOCMBIS && request != TIOCMBIC)
        return (int)syscall(SYS_ioctl, descriptor, request, argument);
    long long time_ns = now_ns();
    int lines = *(int *)argument;
    return (lines & TIOCM_RTS ? note(time_ns, "rts", request == TIOCMBIS) : 0) |
           (lines & TIOCM_DTR ? note(time_ns, "dtr", request == TIOCMBIS) : 0);
}
