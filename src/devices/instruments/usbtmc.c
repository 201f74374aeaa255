/* SCPI over USB, through the kernel's usbtmc driver. One write is one message. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "devices/instruments/transport.h"
#include "devices/sysfs.h"

/* From linux/usb/tmc.h. The last two need Linux 4.20, and one can do without them. */
#define USBTMC_CLEAR 0x5b02UL
#define USBTMC_SET_TIMEOUT 0x40045b0aUL
#define USBTMC_MESSAGE_ATTRIBUTES 0x80015b18UL

static bool is_named(const jk_link *link, const char *folder)
{
    return strtoul(jk_sysfs_text(folder, "device/../idVendor").text, NULL, 16) ==
               link->usb_ids[0] &&
           strtoul(jk_sysfs_text(folder, "device/../idProduct").text, NULL, 16) ==
               link->usb_ids[1] &&
           strcmp(jk_sysfs_text(folder, "device/../serial").text, link->device) == 0;
}

static const char *open_device(jk_link *link, bool again)
{
    jk_path path = {""};
    glob_t devices = jk_sysfs_find("/sys/class/usbmisc/usbtmc*");
    for (size_t i = 0; i < devices.gl_pathc; i++)
        if (is_named(link, devices.gl_pathv[i]))
            path = jk_path_in(jk_path_rooted("/dev").text, "%s", jk_path_last(devices.gl_pathv[i]));
    globfree(&devices);
    if (!*path.text)
        return "no such device is plugged in and set to USB TMC";
    link->descriptor = open(path.text, O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (link->descriptor < 0)
        return jk_errno_text(errno);
    uint32_t timeout_ms = (uint32_t)(link->timeout_ns / JK_NS_PER_MS);
    ioctl(link->descriptor, USBTMC_SET_TIMEOUT, &(uint32_t){timeout_ms > 100 ? timeout_ms : 100});
    if (again)
        ioctl(link->descriptor, USBTMC_CLEAR);
    return NULL;
}

static const char *cause_of_failure(void)
{
    return errno == ETIMEDOUT ? jk_wire_timed_out : jk_errno_text(errno);
}

static const char *send_message(jk_link *link, const char *message, size_t size)
{
    ssize_t written = write(link->descriptor, message, size);
    if (written < 0)
        return cause_of_failure();
    return (size_t)written == size ? NULL : "it took only a part of the message";
}

static const char *receive(jk_link *link, char *bytes, size_t size, size_t *got, bool *ended)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(link->descriptor, bytes, size));
    *got = count > 0 ? (size_t)count : 0;
    if (count < 0)
        return cause_of_failure();
    uint8_t attributes = 0;
    ioctl(link->descriptor, USBTMC_MESSAGE_ATTRIBUTES, &attributes);
    *ended = attributes & 1;
    return count || *ended ? NULL : "it sent nothing";
}

const jk_transport jk_transport_usbtmc = {open_device, send_message, receive, NULL};
