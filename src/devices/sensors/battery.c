/* A laptop's batteries, which give the whole system's power, but only while it runs on them. */
#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "devices/files.h"

enum {
    MOST_BATTERIES = 8
};

/* ACPI keeps a reading for a second. */
#define PERIOD_NS (500 * JK_NS_PER_MS)

typedef struct battery {
    int status;
    int power; /* or, if that is -1, the next two */
    int voltage;
    int current;
} battery;

typedef struct batteries {
    battery items[MOST_BATTERIES];
    size_t count;
} batteries;

static bool is_discharging(const battery *one)
{
    char status[16] = "";
    return pread(one->status, status, sizeof status - 1, 0) > 0 &&
           jk_text_starts(status, "Discharging");
}

/* The sign depends on the driver. */
static double power_of(const battery *one)
{
    if (one->power >= 0)
        return fabs(jk_sysfs_reread(one->power)) / 1e6;
    return fabs(jk_sysfs_reread(one->voltage) * jk_sysfs_reread(one->current)) / 1e12;
}

/* While one battery feeds the machine, an idle one gives 0 W. On mains, nothing is known. */
static void read_batteries(void *state, int64_t now_ns, double *values)
{
    const batteries *all = state;
    bool on_battery = false;
    (void)now_ns;
    for (size_t i = 0; i < all->count; i++) {
        bool discharging = is_discharging(&all->items[i]);
        values[i] = discharging ? power_of(&all->items[i]) : 0;
        on_battery |= discharging;
    }
    for (size_t i = 0; !on_battery && i < all->count; i++)
        values[i] = NAN;
}

static bool open_battery(jk_sensors *sensors, const char *folder, battery *one)
{
    /* A wireless mouse has a battery too. */
    if (!jk_text_is(jk_sysfs_text(folder, "type").text, "Battery") ||
        jk_text_is(jk_sysfs_text(folder, "scope").text, "Device"))
        return false;
    one->status = jk_sensors_open_file(sensors, jk_path_in(folder, "status").text);
    one->power = jk_sensors_open_file(sensors, jk_path_in(folder, "power_now").text);
    one->voltage = jk_sensors_open_file(sensors, jk_path_in(folder, "voltage_now").text);
    one->current = jk_sensors_open_file(sensors, jk_path_in(folder, "current_now").text);
    return one->status >= 0 && (one->power >= 0 || (one->voltage >= 0 && one->current >= 0));
}

static jk_status battery_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    batteries *all = jk_sensors_allocate(sensors, sizeof *all, NULL);
    const char *names[MOST_BATTERIES] = {NULL};
    (void)argument;
    glob_t supplies = jk_sysfs_find("/sys/class/power_supply/*");
    bool on_battery = false;
    for (size_t i = 0; all && i < supplies.gl_pathc; i++) {
        battery one = {0};
        if (!open_battery(sensors, supplies.gl_pathv[i], &one))
            continue;
        if (all->count == MOST_BATTERIES) {
            jk_trace_warn(sensors->trace, "only the first %d batteries are read", MOST_BATTERIES);
            break;
        }
        on_battery |= is_discharging(&one);
        all->items[all->count] = one;
        names[all->count++] = jk_path_last(supplies.gl_pathv[i]);
    }
    if (on_battery) {
        size_t series =
            jk_sensors_add_probe(sensors, (jk_probe){read_batteries, all, .period_ns = PERIOD_NS});
        for (size_t i = 0; i < all->count; i++)
            jk_sensors_add(sensors, series,
                           (jk_channel){.id = jk_sensors_text(sensors, "battery/%s", names[i]),
                                        .label = names[i],
                                        .device = names[i],
                                        .role = JK_ROLE_SYSTEM,
                                        .counting = JK_COUNTING_WHOLE});
    } else if (all && all->count) {
        /* Being plugged in is no fault, so it is not reported after every run. */
        jk_trace_add_unavailable(sensors->trace,
                                 (jk_unavailable){"battery", "it is not discharging",
                                                  "Unplug the charger to measure the whole system.",
                                                  true});
    } else {
        jk_sensors_absent(sensors, "battery", "no battery");
    }
    globfree(&supplies);
    return jk_trace_check(sensors->trace, error);
}

const jk_device_ops jk_device_battery = {
    .name = "battery", .automatic = true, .open = battery_open};
