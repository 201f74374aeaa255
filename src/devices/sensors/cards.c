#include "devices/sensors/cards.h"

#include <string.h>

#include "base/text.h"

jk_channel jk_card_channel(const jk_card *card, const char *what, jk_quantity quantity)
{
    jk_sensors *sensors = card->readings.sensors;
    bool counter = quantity == JK_QUANTITY_ENERGY;
    return (jk_channel){.id = jk_sensors_text(sensors, "%s/%s", card->prefix, what),
                        .label = jk_sensors_text(sensors, "%s %s", card->name, what),
                        .device = card->address,
                        .response = counter ? "none" : NULL,
                        .quantity = quantity,
                        .kind = counter ? JK_KIND_CUMULATIVE : JK_KIND_INSTANT,
                        .role = JK_ROLE_GPU,
                        .counting = JK_COUNTING_PART};
}

void jk_card_watch(jk_card *card, const char *file, double scale, const char *what,
                   jk_quantity quantity)
{
    glob_t found = jk_sysfs_match(card->hwmon, file);
    if (found.gl_pathc)
        jk_files_watch(&card->conditions, found.gl_pathv[0], scale,
                       jk_card_channel(card, what, quantity));
    globfree(&found);
}

static int by_address(const void *a, const void *b)
{
    return strcmp(jk_hwmon_device_name(*(char *const *)a).text,
                  jk_hwmon_device_name(*(char *const *)b).text);
}

static void open_card(jk_sensors *sensors, jk_card *card, void (*add)(jk_card *))
{
    if (!sensors->named &&
        jk_text_is(jk_sysfs_text(card->hwmon, "device/power/runtime_status").text, "suspended")) {
        jk_sensors_lack(sensors, card->prefix, "it is asleep, and reading it would wake it",
                        "Name it with --sensor if the command will use it.");
        return;
    }

    for (size_t i = 0; i < sensors->trace->tracks.count; i++)
        if (jk_text_starts(sensors->trace->tracks.items[i].channel.id, card->prefix)) {
            sensors->had_it = true;
            return;
        }
    add(card);
    jk_files_watch_temperatures(&card->conditions, card->hwmon, card->prefix, card->name, 3);
}

void jk_cards_open(jk_sensors *sensors, const char *source, const char *hwmon_names,
                   const char *which, void (*add)(jk_card *card))
{
    glob_t found = jk_hwmon_find(hwmon_names);
    jk_sort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, by_address);
    size_t opened = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        jk_card card = {
            .hwmon = found.gl_pathv[i],
            .address = jk_sensors_text(sensors, "%s", jk_hwmon_device_name(found.gl_pathv[i]).text),
            .name = jk_sensors_text(sensors, "%s %zu", source, i),
            .readings = {.sensors = sensors, .period_ns = JK_USUAL_PERIOD_NS},
            .conditions = {.sensors = sensors}};
        card.prefix = jk_sensors_text(sensors, "%s/%s", source, card.address);
        if (which && !jk_text_is(which, card.address) &&
            strcmp(which, card.name + strlen(source) + 1) != 0)
            continue;
        open_card(sensors, &card, add);
        opened++;
    }
    if (opened == 0)
        jk_sensors_absent(sensors, source,
                          which ? jk_sensors_text(sensors, "no card '%s' among the %zu found",
                                                  which, found.gl_pathc)
                                : "no such graphics card with a power sensor");
    globfree(&found);
}
