#include "catalog/jetson.h"

#include "base/text.h"

#define CPU JK_ROLE_BIT(JK_ROLE_CPU)
#define GPU JK_ROLE_BIT(JK_ROLE_GPU)
#define DRAM JK_ROLE_BIT(JK_ROLE_DRAM)
#define SOC JK_ROLE_BIT(JK_ROLE_SOC)
#define MODULE_INPUTS "VDD_IN POM_5V_IN VIN"

typedef struct rail {
    const char *names;
    const char *parents; /* the first of these that the board has contains it */
    jk_counting counting;
    jk_role role;
    unsigned also_covers;
} rail;

static const rail rails[] = {
    {"VDD_IN POM_5V_IN", "", JK_COUNTING_PART, JK_ROLE_MODULE, 0},
    {"VIN", "", JK_COUNTING_WHOLE, JK_ROLE_SYSTEM, 0}, /* Thor: the module and the carrier */
    {"VDD_GPU POM_5V_GPU VDD_SYS_GPU GPU", MODULE_INPUTS, JK_COUNTING_PART, JK_ROLE_GPU, 0},
    {"VDD_CPU POM_5V_CPU VDD_SYS_CPU CPU VDD_CPU_CV", MODULE_INPUTS, JK_COUNTING_PART, JK_ROLE_CPU,
     0},
    {"VDD_SOC VDD_SYS_SOC SOC", MODULE_INPUTS, JK_COUNTING_PART, JK_ROLE_SOC, 0},
    {"VDD_SYS_DDR VDD_5V0_DDR VDDRQ", MODULE_INPUTS, JK_COUNTING_PART, JK_ROLE_DRAM, 0},
    {"VDD_4V0_WIFI VDD_3V8_WIFI CV SYS5V", MODULE_INPUTS, JK_COUNTING_PART, JK_ROLE_OTHER, 0},
    {"VDD_CPU_GPU VDD_CPU_GPU_CV", MODULE_INPUTS, JK_COUNTING_PART, JK_ROLE_SOC, CPU | GPU},
    {"VDD_GPU_SOC", MODULE_INPUTS, JK_COUNTING_PART, JK_ROLE_GPU, SOC},
    {"VDD_CPU_SOC_MSS", MODULE_INPUTS, JK_COUNTING_PART, JK_ROLE_CPU, SOC},
    /* Despite its name this is not the board's input. It feeds the memory, among other things. */
    {"VIN_SYS_5V0", MODULE_INPUTS, JK_COUNTING_PART, JK_ROLE_OTHER, DRAM},
    {"VDDQ_VDD2_1V8AO", "VIN_SYS_5V0", JK_COUNTING_PART, JK_ROLE_DRAM, 0},
    /* The carrier board of the TX1 and TX2 kits, fed in parallel with the module. */
    {"VDD_MUX", "", JK_COUNTING_NEVER, JK_ROLE_OTHER, 0},
    {"VDD_5V_IO_SYS VDD_5V0_IO_SYS VDD_3V3_SYS VDD_3V3_IO VDD_3V3_IO_SLP VDD_1V8_IO VDD_M2_IN "
     "VDD_3V3_SYS_M2",
     "VDD_MUX", JK_COUNTING_NEVER, JK_ROLE_OTHER, 0},
};

static const rail *find_rail(const char *name)
{
    for (size_t i = 0; i < JK_LENGTH(rails); i++)
        if (jk_text_is_one_of(name, rails[i].names))
            return &rails[i];
    return NULL;
}

bool jk_jetson_knows_rail(const char *name)
{
    return find_rail(name) != NULL;
}

static const char *id_of_rail(const jk_trace *trace, size_t first_track, const char *names)
{
    for (size_t i = first_track; i < trace->tracks.count; i++) {
        const jk_channel *channel = &trace->tracks.items[i].channel;
        if (jk_channel_is_energy(channel) && jk_text_is_one_of(channel->label, names))
            return channel->id;
    }
    return NULL;
}

void jk_jetson_describe_rails(jk_trace *trace, size_t first_track)
{
    bool has_input = id_of_rail(trace, first_track, "VDD_IN POM_5V_IN") != NULL;
    for (size_t i = first_track; i < trace->tracks.count; i++) {
        jk_channel *channel = &trace->tracks.items[i].channel;
        const rail *known = find_rail(channel->label);
        if (!jk_channel_is_energy(channel))
            continue;
        if (!known && !has_input)
            jk_trace_warn(trace,
                          "%s: it is not known how this rail overlaps the others, so it "
                          "counts only if --total names it",
                          channel->id);
        if (!known)
            continue;
        channel->role = known->role;
        channel->also_covers = known->also_covers;
        channel->counting = known->counting;
        channel->parent = id_of_rail(trace, first_track, known->parents);
    }
}

jk_response jk_ina3221_response(double samples, double cycle_s)
{
    if (samples <= 1)
        return (jk_response){.kind = JK_RESPONSE_NONE};
    return (jk_response){.kind = JK_RESPONSE_LAG, .constant_s = samples * cycle_s};
}

void jk_jetson_assume_response(jk_trace *trace, size_t first_track)
{
    const double cycle_s = 3 * 2 * 140e-6;
    double samples = 0;
    if (id_of_rail(trace, first_track, "POM_5V_IN POM_5V_GPU POM_5V_CPU"))
        samples = 64; /* Nano */
    else if (id_of_rail(trace, first_track,
                        "VDD_SYS_GPU VDD_SYS_CPU VDD_CPU_GPU VDD_CPU_GPU_CV "
                        "VDD_GPU_SOC SYS5V VDDRQ"))
        samples = 512; /* TX2, Xavier and Orin */
    jk_response response = jk_ina3221_response(samples, cycle_s);
    for (size_t i = first_track; i < trace->tracks.count; i++) {
        jk_channel *channel = &trace->tracks.items[i].channel;
        if (!jk_channel_is_energy(channel) || channel->response)
            continue;
        if (samples == 0) {
            jk_trace_warn(trace, "this board's sensor response is not known, so readings are not "
                                 "corrected; --response gives one");
            channel->response_stdev_s = 512 * cycle_s;
            continue;
        }
        channel->response = jk_names_keep(&trace->names, jk_response_format(response).text);
        channel->response_stdev_s = JK_INA3221_RELATIVE_STDEV * response.constant_s;
    }
}
