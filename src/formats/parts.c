#include "formats/parts.h"

#include <string.h>

#include "base/text.h"

/* A GPU's reading may be an average over a second. */
#define GPU_LAG .most_lag_s = 0.6
#define PART .counting = JK_COUNTING_PART

const jk_part jk_part_package = {"package-#", JK_ROLE_CPU, PART, .response = "none"};
const jk_part jk_part_cores = {"package-#/core", JK_ROLE_CPU, PART, .inside = &jk_part_package,
                               .response = "none"};
const jk_part jk_part_one_core = {NULL, JK_ROLE_CPU, PART, .inside = &jk_part_cores,
                                  .response = "none"};
const jk_part jk_part_integrated_gpu = {"package-#/uncore", JK_ROLE_GPU, PART,
                                        .inside = &jk_part_package, .response = "none"};
const jk_part jk_part_dram = {"package-#/dram", JK_ROLE_DRAM, PART, .response = "none"};
const jk_part jk_part_platform = {"psys", JK_ROLE_SYSTEM, .counting = JK_COUNTING_WHOLE};
const jk_part jk_part_gpu = {"gpu#", JK_ROLE_GPU, PART, GPU_LAG};
const jk_part jk_part_gpu_chip = {"gpu#/chip", JK_ROLE_GPU, PART, .inside = &jk_part_gpu, GPU_LAG};
const jk_part jk_part_gpu_rail = {NULL, JK_ROLE_GPU, JK_COUNTING_NEVER, .inside = &jk_part_gpu,
                                  GPU_LAG};

static const char *device_of(jk_trace *trace, const jk_part *part, long number)
{
    const char *mark = part->device ? strchr(part->device, '#') : NULL;
    if (!mark)
        return jk_names_keep(&trace->names, part->device);
    int length = (int)(mark - part->device);
    if (number == JK_ALL_SOCKETS)
        return jk_names_format(&trace->names, "%.*ss%s", length - 1, part->device, mark + 1);
    return jk_names_format(&trace->names, "%.*s%ld%s", length, part->device, number, mark + 1);
}

void jk_part_describe(jk_trace *trace, size_t track, const jk_part *part, long number)
{
    jk_channel *channel = &trace->tracks.items[track].channel;
    if (part->device)
        channel->device = device_of(trace, part, number);
    channel->role = part->role;
    channel->counting = part->counting;
    channel->response = jk_names_keep(&trace->names, part->response);
    channel->response_stdev_s = part->most_lag_s;
}

/* Of its several views, a counter stands for a device best. */
static const char *id_of_device(const jk_trace *trace, const char *device)
{
    const char *id = NULL;
    for (size_t i = 0; device && i < trace->tracks.count; i++) {
        const jk_channel *channel = &trace->tracks.items[i].channel;
        if (jk_channel_is_energy(channel) && jk_text_equal(channel->device, device) &&
            (!id || channel->kind == JK_KIND_CUMULATIVE))
            id = channel->id;
    }
    return id;
}

void jk_part_nest(jk_trace *trace, size_t track, const jk_part *part, long number)
{
    jk_channel *channel = &trace->tracks.items[track].channel;
    for (const jk_part *outer = part->inside; outer && !channel->parent; outer = outer->inside)
        channel->parent = id_of_device(trace, device_of(trace, outer, number));
}
