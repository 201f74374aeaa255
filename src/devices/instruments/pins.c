/* Opening a pin of a parallel port, of a GPIO chip or of a serial port as an output. */
#include <fcntl.h>
#include <math.h>
#include <termios.h>
#include <unistd.h>

#include "base/error.h"
#include "devices/instruments/trigger.h"

/* The requests of linux/gpio.h, which lacks the newer before Linux 5.10. */
#define GPIO_V1_GET_HANDLE 0xc16cb403UL
#define GPIO_V2_GET_LINE 0xc250b407UL

typedef struct gpio_v1_request {
    uint32_t lines[64];
    uint32_t flags;
    uint8_t defaults[64];
    char consumer[32];
    uint32_t count;
    int32_t descriptor;
} gpio_v1_request;

typedef struct gpio_v2_request {
    uint32_t lines[64];
    char consumer[32];
    uint64_t flags;
    uint32_t rest_of_configuration[66];
    uint32_t count;
    uint32_t unused[6];
    int32_t descriptor;
} gpio_v2_request;

_Static_assert(sizeof(gpio_v1_request) == _IOC_SIZE(GPIO_V1_GET_HANDLE), "the kernel's layout");
_Static_assert(sizeof(gpio_v2_request) == _IOC_SIZE(GPIO_V2_GET_LINE), "the kernel's layout");

enum {
    GPIO_V1_OUTPUT = 2,
    GPIO_V1_ACTIVE_LOW = 4,
    GPIO_V2_ACTIVE_LOW = 2,
    GPIO_V2_OUTPUT = 8,
    FIRST_DATA_PIN = 2,
    LAST_DATA_PIN = 9
};

static jk_status refused(const jk_spec *spec, const char *what, jk_error **error)
{
    return jk_fail(error, JK_ERROR_SENSOR,
                   errno == EACCES ? "Join the group that owns the device, or use sudo." : NULL,
                   "%s: cannot %s: %s", spec->whole, what, jk_errno_text(errno));
}

static jk_status open_device(jk_sensors *sensors, const jk_spec *spec, int *descriptor,
                             jk_error **error)
{
    *descriptor = open(jk_trigger_device(spec), O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (*descriptor < 0)
        return refused(spec, "open it", error);
    jk_sensors_keep_descriptor(sensors, *descriptor);
    return jk_trace_check(sensors->trace, error);
}

static jk_status read_whole_number(const jk_spec *spec, const char *key, double least, double most,
                                   double *number, jk_error **error)
{
    JK_TRY(jk_spec_quantity(spec, key, JK_QUANTITY_COUNT, number, error));
    if (!(*number >= least && *number <= most) || *number != floor(*number))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s: give %s=N, from %.0f to %.0f",
                       spec->whole, key, least, most);
    return JK_OK;
}

jk_status jk_trigger_polarity(const jk_spec *spec, unsigned *inverted, jk_error **error)
{
    return jk_spec_choice(spec, "polarity", (const char *[]){"normal", "inverted", NULL}, inverted,
                          error);
}

typedef struct jk_parport {
    int descriptor;
    struct stat file;
    struct jk_parport *next;
} parport;

/* A program that still has the descriptor must not keep the port. */
static void release_port(void *state)
{
    ioctl(((parport *)state)->descriptor, PPRELEASE);
}

/* A second claim would wait for the first for ever, so the pins of a port share one. */
static jk_status claim_port(jk_sensors *sensors, const jk_spec *spec, int *descriptor,
                            jk_error **error)
{
    struct stat file;
    if (stat(jk_trigger_device(spec), &file) != 0)
        return refused(spec, "open it", error);
    for (const parport *port = sensors->parports; port; port = port->next)
        if (port->file.st_dev == file.st_dev && port->file.st_ino == file.st_ino) {
            *descriptor = port->descriptor;
            return JK_OK;
        }
    JK_TRY(open_device(sensors, spec, descriptor, error));
    if (ioctl(*descriptor, PPCLAIM) != 0)
        return refused(spec, "claim it as a parallel port", error);
    parport *port = jk_sensors_allocate(sensors, sizeof *port, release_port);
    if (!port)
        return jk_fail_memory(error);
    *port = (parport){*descriptor, file, sensors->parports};
    sensors->parports = port;
    return ioctl(*descriptor, PPDATADIR, &(int){0}) == 0 ? JK_OK : refused(spec, "drive it", error);
}

jk_status jk_open_parport(jk_sensors *sensors, const jk_spec *spec, jk_trigger *trigger,
                          jk_error **error)
{
    double number = FIRST_DATA_PIN;
    JK_TRY(read_whole_number(spec, "pin", FIRST_DATA_PIN, LAST_DATA_PIN, &number, error));
    trigger->pin =
        (jk_pin){JK_PIN_PARPORT, .bits = (uint8_t)(1U << ((unsigned)number - FIRST_DATA_PIN))};
    JK_TRY(claim_port(sensors, spec, &trigger->pin.descriptor, error));
    return jk_pin_set(trigger->pin, false) ? JK_OK : refused(spec, "drive it", error);
}

jk_status jk_open_gpio(jk_sensors *sensors, const jk_spec *spec, jk_trigger *trigger,
                       jk_error **error)
{
    double line = NAN;
    unsigned inverted = 0;
    int chip = -1;
    JK_TRY(read_whole_number(spec, "line", 0, UINT16_MAX, &line, error));
    JK_TRY(jk_trigger_polarity(spec, &inverted, error));
    JK_TRY(open_device(sensors, spec, &chip, error));
    gpio_v2_request newer = {{(uint32_t)line}, "joulekit", .count = 1};
    gpio_v1_request older = {{(uint32_t)line}, .consumer = "joulekit", .count = 1};
    newer.flags = GPIO_V2_OUTPUT | (inverted ? GPIO_V2_ACTIVE_LOW : 0);
    older.flags = GPIO_V1_OUTPUT | (inverted ? GPIO_V1_ACTIVE_LOW : 0);
    if (ioctl(chip, GPIO_V2_GET_LINE, &newer) == 0)
        trigger->pin = (jk_pin){JK_PIN_GPIO_V2, .descriptor = newer.descriptor};
    else if ((errno == EINVAL || errno == ENOTTY) && ioctl(chip, GPIO_V1_GET_HANDLE, &older) == 0)
        trigger->pin = (jk_pin){JK_PIN_GPIO_V1, .descriptor = older.descriptor};
    else
        return refused(spec, "have the line as an output", error);
    jk_sensors_keep_descriptor(sensors, trigger->pin.descriptor);
    return jk_trace_check(sensors->trace, error);
}

jk_status jk_open_serial(jk_sensors *sensors, const jk_spec *spec, jk_trigger *trigger,
                         jk_error **error)
{
    unsigned line = 0;
    unsigned inverted = 0;
    int descriptor = -1;
    struct termios mode;
    JK_TRY(jk_spec_choice(spec, "line", (const char *[]){"rts", "dtr", NULL}, &line, error));
    JK_TRY(jk_trigger_polarity(spec, &inverted, error));
    JK_TRY(open_device(sensors, spec, &descriptor, error));
    if (tcgetattr(descriptor, &mode) != 0)
        return refused(spec, "use it as a serial port", error);
    mode.c_cflag = (mode.c_cflag & ~(tcflag_t)CRTSCTS) | CLOCAL;
    /* Opening has raised both lines, and the other may be another trigger's. */
    trigger->pin = (jk_pin){inverted ? JK_PIN_SERIAL_INVERTED : JK_PIN_SERIAL,
                            TIOCM_RTS | TIOCM_DTR, .descriptor = descriptor};
    if (tcsetattr(descriptor, TCSANOW, &mode) != 0 || !jk_pin_set(trigger->pin, false))
        return refused(spec, "set its lines", error);
    trigger->pin.bits = line ? TIOCM_DTR : TIOCM_RTS;
    return JK_OK;
}
