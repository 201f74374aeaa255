/* Intel's discrete GPUs, under the i915 and xe drivers. They give energy, and no power. */
#include "devices/sensors/cards.h"

static void add_counter(jk_card *card, const char *file, jk_channel channel)
{
    jk_path path = jk_path_in(card->hwmon, "%s", file);
    if (jk_path_exists(path.text))
        jk_files_add(&card->readings, path.text, 1e-6, (jk_track){.channel = channel});
}

static void add_card(jk_card *card)
{
    jk_sensors *sensors = card->readings.sensors;
    /* The driver widens a 32-bit register only when it is read, and that wraps within minutes. */
    card->readings.longest_period_ns = 30 * JK_NS_PER_S;
    jk_channel whole = jk_card_channel(card, "card", JK_QUANTITY_ENERGY);
    jk_channel package = jk_card_channel(card, "package", JK_QUANTITY_ENERGY);
    if (jk_path_exists(jk_path_in(card->hwmon, "energy1_input").text)) {
        package.parent = whole.id;
        package.device = jk_sensors_text(sensors, "%s/package", card->address);
    }
    add_counter(card, "energy1_input", whole);
    add_counter(card, "energy2_input", package);
    jk_card_watch(card, "device/{drm/card*/gt_act_freq_mhz,tile0/gt0/freq0/act_freq}", 1e6, "clock",
                  JK_QUANTITY_FREQUENCY);
    jk_card_watch(
        card, "device/{drm/card*/gt/gt0/throttle_reason_status,tile0/gt0/freq0/throttle/status}", 1,
        "limit", JK_QUANTITY_THROTTLE);
    jk_card_watch(card, "in0_input", 1e-3, "voltage", JK_QUANTITY_VOLTAGE);
}

static jk_status arc_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    jk_cards_open(sensors, "arc", "i915 xe", argument, add_card);
    return jk_trace_check(sensors->trace, error);
}

const jk_device_ops jk_device_arc = {
    .name = "arc", .automatic = true, .takes_argument = true, .open = arc_open};
