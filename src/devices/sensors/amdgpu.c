/* AMD's GPUs and APUs: power from hwmon, and energy and throttling from the gpu_metrics table. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "devices/sensors/cards.h"

enum {
    HEADER_SIZE = 4,
    TABLE_SIZE = 512
};

static const double energy_unit_j = 1.0 / 65536;

/* Offsets in the table; 0 where it has no such field. Versions not listed here are not read. */
typedef struct table_layout {
    uint8_t format;
    uint8_t first_content;
    uint8_t last_content;
    size_t energy;
    size_t energy_size;
    size_t throttle;
} table_layout;

static const table_layout layouts[] = {
    {1, 0, 0, 36, 4, 68},  {1, 1, 3, 24, 8, 68}, {1, 4, 4, 24, 8, 40},
    {1, 5, 5, 88, 8, 104}, {2, 0, 0, 0, 0, 112}, {2, 1, 4, 0, 0, 108},
};

typedef struct metrics {
    int descriptor;
    const table_layout *layout;
} metrics;

/* NaN where the read fails, or the field is all ones, which means absent. */
static double read_field(const metrics *table, size_t offset, size_t size)
{
    unsigned char bytes[TABLE_SIZE];
    uint64_t value = 0;
    if (offset == 0 || pread(table->descriptor, bytes, sizeof bytes, 0) < (ssize_t)(offset + size))
        return NAN;
    memcpy(&value, bytes + offset, size);
    return value == UINT64_MAX >> (64 - 8 * size) ? NAN : (double)value;
}

static void read_energy(void *state, int64_t now_ns, double *values)
{
    const metrics *table = state;
    (void)now_ns;
    values[0] =
        read_field(table, table->layout->energy, table->layout->energy_size) * energy_unit_j;
}

static void read_throttle(void *state, int64_t now_ns, double *values)
{
    const metrics *table = state;
    double status = read_field(table, table->layout->throttle, 4);
    (void)now_ns;
    values[0] = isnan(status) ? NAN : (double)(status != 0);
}

/* An APU's reading has the CPU in it, so it is one more view of RAPL's package. */
static jk_channel power_channel(const jk_card *card, const char *what, jk_quantity quantity,
                                bool apu)
{
    jk_channel channel = jk_card_channel(card, what, quantity);
    if (apu) {
        channel.device = "package-0";
        channel.role = JK_ROLE_CPU;
        channel.also_covers = JK_ROLE_BIT(JK_ROLE_GPU);
    }
    return channel;
}

static void add_metrics(jk_card *card, metrics *table, const uint8_t *header)
{
    jk_sensors *sensors = card->readings.sensors;
    for (const table_layout *one = layouts; one < layouts + JK_LENGTH(layouts); one++)
        if (one->format == header[2] && header[3] >= one->first_content &&
            header[3] <= one->last_content)
            table->layout = one;
    if (!table->layout)
        return;
    double value = 0;
    /* Some chips, and the second die of an MI200, leave the counter at zero. */
    read_energy(table, 0, &value);
    if (value > 0) {
        jk_channel counter = jk_card_channel(card, "counter", JK_QUANTITY_ENERGY);
        counter.wrap = ldexp(energy_unit_j, 32); /* many fill only 32 bits of it */
        jk_sensors_add(sensors,
                       jk_sensors_add_probe(sensors, (jk_probe){read_energy, table,
                                                                .period_ns = JK_USUAL_PERIOD_NS}),
                       counter);
    }
    read_throttle(table, 0, &value);
    if (!isnan(value))
        jk_sensors_add(sensors, jk_sensors_add_slow_probe(sensors, read_throttle, table),
                       jk_card_channel(card, "limit", JK_QUANTITY_THROTTLE));
}

static void add_card(jk_card *card)
{
    static const char *const views[][2] = {{"power1_input", "instant"},
                                           {"power1_average", "average"}};
    jk_sensors *sensors = card->readings.sensors;
    metrics *table = jk_sensors_allocate(sensors, sizeof *table, NULL);
    uint8_t header[HEADER_SIZE] = {0};
    if (!table)
        return;
    table->descriptor =
        jk_sensors_open_file(sensors, jk_path_in(card->hwmon, "device/gpu_metrics").text);
    bool has_table = table->descriptor >= 0 &&
                     pread(table->descriptor, header, sizeof header, 0) == sizeof header;
    /* Only APUs have these table formats, or the north bridge's voltage. */
    bool apu = header[2] >= 2 || strcmp(jk_sysfs_text(card->hwmon, "in1_label").text, "vddnb") == 0;
    for (size_t i = 0; i < JK_LENGTH(views); i++) {
        jk_path path = jk_path_in(card->hwmon, "%s", views[i][0]);
        if (jk_path_exists(path.text))
            jk_files_add(
                &card->readings, path.text, 1e-6,
                (jk_track){.channel = power_channel(card, views[i][1], JK_QUANTITY_POWER, apu)});
    }
    if (has_table)
        add_metrics(card, table, header);
    jk_card_watch(card, "freq1_input", 1, "clock", JK_QUANTITY_FREQUENCY);
    jk_card_watch(card, "freq2_input", 1, "memory-clock", JK_QUANTITY_FREQUENCY);
    jk_card_watch(card, "in0_input", 1e-3, "voltage", JK_QUANTITY_VOLTAGE);
    jk_card_watch(card, "device/gpu_busy_percent", 0.01, "load", JK_QUANTITY_LOAD);
    jk_trace_set_metadata(
        sensors->trace, jk_sensors_text(sensors, "%s/performance_level", card->prefix),
        jk_sysfs_text(card->hwmon, "device/power_dpm_force_performance_level").text);
}

static jk_status amdgpu_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    jk_cards_open(sensors, "amdgpu", "amdgpu", argument, add_card);
    return jk_trace_check(sensors->trace, error);
}

const jk_device_ops jk_device_amdgpu = {
    .name = "amdgpu", .automatic = true, .takes_argument = true, .open = amdgpu_open};
