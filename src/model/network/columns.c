#include "model/network/columns.h"

#define COUNT JK_QUANTITY_COUNT
#define LOAD JK_QUANTITY_LOAD
#define CLOCK JK_QUANTITY_FREQUENCY
#define ENERGY JK_QUANTITY_ENERGY

// clang-format off
const jk_nn_column_facts jk_nn_columns[JK_NN_COLUMNS] = {
    [JK_NN_BATCH] = {"batch", COUNT, {"batch", 1, false}, {"batch_size", 1, true}},
    [JK_NN_SEQUENCE] = {"sequence", COUNT, {"sequence", 1, false}, {"seq_len", 1, true}},
    [JK_NN_FLOPS] = {"flops", COUNT, {"flops", 1, false}, {"flops", 1e6, false}},
    [JK_NN_BYTES] = {"bytes", COUNT, {"bytes", 1, false}, {"mem_bytes", 1 << 20, false}},
    [JK_NN_LATENCY] = {"latency_s", JK_QUANTITY_TIME, {"latency_s", 1, false},
                       {"times_mean", 1, false}},
    [JK_NN_CPU_LOAD] = {"cpu_load", LOAD, {"cpu_load_pct", 0.01, false}, {"cpu", 0.01, false}},
    [JK_NN_MEMORY_LOAD] = {"memory_load", LOAD, {"memory_load_pct", 0.01, false},
                           {"mem", 0.01, false}},
    [JK_NN_GPU_LOAD] = {"gpu_load", LOAD, {"gpu_load_pct", 0.01, false}, {"gpu", 0.01, false}},
    [JK_NN_GPU_MEMORY_LOAD] = {"gpu_memory_load", LOAD, {"gpu_memory_load_pct", 0.01, false},
                               {"gpu_mem", 0.01, false}},
    [JK_NN_GPU_CLOCK] = {"gpu_clock_hz", CLOCK, {"gpu_clock_mhz", 1e6, false},
                         {"gpu_clk", 1e6, false}},
    [JK_NN_GPU_MEMORY_CLOCK] = {"gpu_memory_clock_hz", CLOCK, {"gpu_memory_clock_mhz", 1e6, false},
                                {"gpu_mem_clk", 1e6, false}},
    [JK_NN_GPU_ENERGY] = {"gpu_energy_j", ENERGY, {"gpu_energy_j", 1, false},
                          {"gpu_energy_mean", 1, false}},
    [JK_NN_ENERGY] = {"energy_j", ENERGY, {"energy_j", 1, false}, {"energy_mean", 1, false}},
    [JK_NN_INTERVAL] = {.quantity = LOAD, .own = {"interval_pct", 0.01, false}},
    [JK_NN_VERSION] = {.quantity = COUNT, .own = {"version", 1, false}},
    [JK_NN_TOKENS] = {.quantity = COUNT, .own = {"tokens", 1, false}},
    [JK_NN_STEPS] = {.quantity = COUNT, .own = {"steps", 1, false}},
    [JK_NN_PUE] = {.quantity = COUNT, .own = {"pue", 1, false}},
    [JK_NN_NETWORK] = {.own = {"network", 0, true}, .irene = {"model_name", 0, true}},
    [JK_NN_MODE] = {.own.heading = "mode"},
    [JK_NN_DEVICE] = {.own.heading = "device"},
    [JK_NN_INPUT] = {.own.heading = "input"},
    [JK_NN_NODE] = {.own = {"node", 0, true}, .irene = {"level_name", 0, true}},
    [JK_NN_PARENT] = {.own = {"parent", 0, true}},
    [JK_NN_TYPE] = {.own = {"type", 0, true}},
    [JK_NN_LEVEL] = {.own = {"level", 0, true}},
    [JK_NN_ORIGIN] = {.own.heading = "origin"},
    [JK_NN_COVERS] = {.own.heading = "covers"},
    [JK_NN_SIGNATURE] = {.own.heading = "signature"},
};
// clang-format on
