/* An output pin that is open and set up. Header only: jk_frame pulses one too. */
#pragma once

#include <errno.h>
#include <linux/ppdev.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"

/* From linux/gpio.h, which has the second only since Linux 5.10. */
#define JK_GPIO_V1_SET_VALUES 0xc040b409UL
#define JK_GPIO_V2_SET_VALUES 0xc010b40fUL

enum {
    JK_PIN_NONE,
    JK_PIN_PARPORT,
    JK_PIN_GPIO_V1,
    JK_PIN_GPIO_V2,
    JK_PIN_SERIAL,
    JK_PIN_SERIAL_INVERTED
};

/* It lies in the ring, so its layout is fixed. */
typedef struct jk_pin {
    uint8_t kind;
    uint8_t bits; /* of a parallel port's data, or of a serial port's lines */
    uint16_t width_us;
    int32_t descriptor;
    uint64_t device; /* with the inode, tells its file from another that has taken the descriptor */
    uint64_t inode;
} jk_pin;

/* False, with errno set, if it fails. */
static inline bool jk_pin_set(jk_pin pin, bool high)
{
    unsigned char data = high ? pin.bits : 0;
    int lines = pin.bits;
    switch (pin.kind) {
    case JK_PIN_PARPORT:
        return ioctl(pin.descriptor, PPWDATA, &data) == 0;
    case JK_PIN_GPIO_V1:
        return ioctl(pin.descriptor, JK_GPIO_V1_SET_VALUES, (uint8_t[64]){high}) == 0;
    case JK_PIN_GPIO_V2:
        return ioctl(pin.descriptor, JK_GPIO_V2_SET_VALUES, (uint64_t[2]){high, 1}) == 0;
    case JK_PIN_SERIAL:
    case JK_PIN_SERIAL_INVERTED:
        return ioctl(pin.descriptor, high == (pin.kind == JK_PIN_SERIAL) ? TIOCMBIS : TIOCMBIC,
                     &lines) == 0;
    default:
        errno = EINVAL;
        return false;
    }
}

/* Does nothing in a process that no longer has the descriptor. The wait is a spin, since a sleep
 * this short would last several times as long. */
static inline void jk_pin_pulse_inherited(jk_pin pin)
{
    int saved = errno;
    struct stat file;
    if (fstat(pin.descriptor, &file) == 0 && file.st_dev == pin.device &&
        file.st_ino == pin.inode && jk_pin_set(pin, true)) {
        int64_t until_ns = jk_now_ns() + pin.width_us * INT64_C(1000);
        while (jk_now_ns() < until_ns)
            continue;
        jk_pin_set(pin, false);
    }
    errno = saved;
}
