#include "devices/sensors/ina.h"

#include <arpa/inet.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "catalog/jetson.h"
#include "devices/machine.h"

#define IIO_CHIPS "/sys/bus/i2c/drivers/ina3221x/*-*/{iio:device*,iio_device}"
#define HWMON_CHIPS "/sys/bus/i2c/drivers/ina3221/*-*/hwmon/hwmon*"

enum {
    CHANNELS = 3
};

static const double conversion_s[] = {140e-6,  204e-6,  332e-6,  588e-6,
                                      1100e-6, 2116e-6, 4156e-6, 8244e-6};
static const double shunt_step_v = 40e-6;

static glob_t find_hwmon_chips(void)
{
    glob_t chips = jk_sysfs_find(HWMON_CHIPS);
    return chips.gl_pathc ? chips : jk_hwmon_find("ina3221");
}

bool jk_ina_on_jetson(jk_sensors *sensors)
{
    glob_t chips = jk_sysfs_find(IIO_CHIPS); /* only NVIDIA's kernels have that driver */
    bool jetson = chips.gl_pathc > 0 || jk_text_has(jk_machine_board(sensors), "jetson");
    globfree(&chips);
    /* Carrier boards by other makers have names of their own, and containers hide the device tree.
     */
    chips = find_hwmon_chips();
    for (size_t i = 0; i < chips.gl_pathc; i++)
        for (int c = 1; c <= CHANNELS; c++) {
            jk_sysfs_line rail = jk_sysfs_text(chips.gl_pathv[i], "in%d_label", c);
            jetson |=
                jk_jetson_knows_rail(rail.text) && !jk_text_is_one_of(rail.text, "CPU GPU SOC VIN");
        }
    globfree(&chips);
    return jetson;
}

static jk_channel rail_channel(jk_sensors *sensors, const char *source, const char *rail,
                               const jk_response *response)
{
    jk_channel channel = {.id = jk_sensors_text(sensors, "%s/%s", source, rail)};
    channel.label = channel.device = channel.id + strlen(source) + 1;
    if (response) {
        channel.response = jk_sensors_text(sensors, "%s", jk_response_format(*response).text);
        channel.response_stdev_s = JK_INA3221_RELATIVE_STDEV * response->constant_s;
    }
    return channel;
}

/* The iio driver does not show the chip's settings, but the device tree has the word it writes. */
static bool iio_response(jk_sensors *sensors, const char *chip, jk_response *response)
{
    static const double averages[] = {1, 4, 16, 64, 128, 256, 512, 1024};
    *response = (jk_response){.kind = JK_RESPONSE_NONE};
    if (jk_sysfs_number(chip, "running_mode") == 0)
        return true; /* one fresh conversion for each read */
    uint32_t word = 0;
    int descriptor =
        jk_sensors_open_file(sensors, jk_path_in(chip, "../of_node/ti,continuous-config").text);
    if (descriptor < 0 || read(descriptor, &word, sizeof word) != sizeof word)
        return false;
    word = ntohl(word);
    double cycle_s = __builtin_popcount(word >> 12 & 7) *
                     (conversion_s[word >> 6 & 7] + conversion_s[word >> 3 & 7]);
    *response = jk_ina3221_response(averages[word >> 9 & 7], cycle_s);
    return cycle_s > 0;
}

static void add_iio_chip(jk_files *files, const char *source, const char *chip)
{
    jk_response response;
    bool known = iio_response(files->sensors, chip, &response);
    for (int c = 0; c < CHANNELS; c++) {
        jk_path name = jk_path_in(chip, "rail_name_%d", c);
        jk_sysfs_line rail = jk_sysfs_text(chip, "rail_name_%d", c);
        /* Late JetPack 4 lets only root read even the names. */
        if (!*rail.text && jk_path_exists(name.text) && access(name.text, R_OK) != 0) {
            jk_sensors_lack(files->sensors, source, "cannot read the rails: permission denied",
                            "Run with sudo.");
            return;
        }
        if (*rail.text && !jk_text_is(rail.text, "NC"))
            jk_files_add(files, jk_path_in(chip, "in_power%d_input", c).text, 1e-3,
                         (jk_track){.channel = rail_channel(files->sensors, source, rail.text,
                                                            known ? &response : NULL)});
    }
}

static bool is_enabled(const char *chip, int c)
{
    return jk_path_exists(jk_path_in(chip, "in%d_input", c).text) &&
           jk_sysfs_number(chip, "in%d_enable", c) != 0;
}

/* update_interval reads as one cycle over the enabled channels, rounded to a millisecond, so the
 * conversion time is the shortest that rounds to it. */
static bool hwmon_response(const char *chip, jk_response *response)
{
    double samples = jk_sysfs_number(chip, "samples");
    double interval_ms = jk_sysfs_number(chip, "update_interval");
    int enabled = 0;
    for (int c = 1; c <= CHANNELS; c++)
        enabled += is_enabled(chip, c);
    double cycle_s = interval_ms / 1000;
    for (size_t i = JK_LENGTH(conversion_s); i-- > 0;)
        if (round(1000 * enabled * 2 * conversion_s[i]) == interval_ms)
            cycle_s = enabled * 2 * conversion_s[i];
    *response = jk_ina3221_response(samples, cycle_s);
    return samples >= 1 && cycle_s > 0;
}

/* This driver gives no power, so volts and amps are recorded and multiplied at analysis. */
static void add_hwmon_rail(jk_files *files, const char *chip, int c, jk_channel power)
{
    jk_sensors *sensors = files->sensors;
    jk_track track = {.channel = power, .formula.kind = JK_FORMULA_PRODUCT, .series = JK_NO_INDEX};
    for (int amps = 0; amps < 2 && track.formula.kind != JK_FORMULA_NONE; amps++) {
        const char *what = amps ? "current" : "voltage";
        jk_channel input = {.id = jk_sensors_text(sensors, "%s/%s", power.id, what),
                            .label = jk_sensors_text(sensors, "%s %s", power.label, what),
                            .device = power.device,
                            .quantity = amps ? JK_QUANTITY_CURRENT : JK_QUANTITY_VOLTAGE};
        jk_path path = jk_path_in(chip, "%s%d_input", amps ? "curr" : "in", c);
        track.formula.inputs[amps] =
            jk_files_add(files, path.text, 1e-3, (jk_track){.channel = input});
        if (!track.formula.inputs[amps])
            track.formula = (jk_formula){0};
    }
    double step_w = shunt_step_v / (jk_sysfs_number(chip, "shunt%d_resistor", c) / 1e6) *
                    jk_sysfs_number(chip, "in%d_input", c) / 1e3;
    track.channel.step = isfinite(step_w) ? step_w : 0;
    jk_sensors_add_track(sensors, track);
}

static void add_hwmon_chip(jk_files *files, const char *source, const char *chip)
{
    jk_response response;
    bool known = hwmon_response(chip, &response);
    for (int c = 1; c <= CHANNELS; c++) {
        jk_sysfs_line rail = jk_sysfs_text(chip, "in%d_label", c);
        if (!is_enabled(chip, c) || jk_text_is(rail.text, "NC"))
            continue;
        if (!*rail.text)
            jk_format(rail.text, sizeof rail.text, "%s-%d", jk_hwmon_device_name(chip).text, c);
        add_hwmon_rail(files, chip, c,
                       rail_channel(files->sensors, source, rail.text, known ? &response : NULL));
    }
}

void jk_ina3221_add_all(jk_files *files, const char *source)
{
    glob_t chips = jk_sysfs_find(IIO_CHIPS);
    for (size_t i = 0; i < chips.gl_pathc; i++)
        add_iio_chip(files, source, chips.gl_pathv[i]);
    globfree(&chips);
    chips = find_hwmon_chips();
    for (size_t i = 0; i < chips.gl_pathc; i++)
        add_hwmon_chip(files, source, chips.gl_pathv[i]);
    globfree(&chips);
}

const char *jk_ina2xx_response(jk_sensors *sensors, const char *hwmon)
{
    jk_sysfs_line name = jk_sysfs_text(hwmon, "name");
    double window_s = jk_sysfs_number(hwmon, "update_interval") / 1000;
    /* The INA238's driver sets 16 samples of 1052 us for each of three quantities. */
    if (isnan(window_s) && jk_text_is(name.text, "ina238"))
        window_s = 16 * 3 * 1052e-6;
    if (!jk_text_starts(name.text, "ina") || !(window_s > 0))
        return NULL;
    jk_response response = {JK_RESPONSE_BOXCAR, window_s, window_s, 0};
    return jk_sensors_text(sensors, "%s", jk_response_format(response).text);
}
