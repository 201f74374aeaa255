#include "devices/simulated/boards.h"

#include <math.h>

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"

static jk_board_state states[3];

// clang-format off
static const jk_board boards[JK_LENGTH(states)] = {
    {"tx2", JK_ROLE_MODULE, 2, 8, 0.415, 0, 0, 0.075, "lag:415ms", 4, 0.65, 1.10, 13,
     {114.75, 216.75, 318.75, 420.75, 522.75, 624.75, 726.75, 854.25, 930.75, 1032.75, 1122,
      1236.75, 1300.5}, &states[0]},
    {"rtx3090", JK_ROLE_GPU, 125, 300, 0, 1.08, 0.1, 0.01, "boxcar:1.08s@100ms", 10, 0.72, 1.05, 10,
     {210, 375, 540, 705, 870, 1035, 1200, 1365, 1530, 1695}, &states[1]},
    {"a100", JK_ROLE_GPU, 56, 140, 0, 0.025, 0.1, 0.01, "boxcar:25ms@100ms", 10, 0.70, 0.95, 11,
     {210, 330, 450, 570, 690, 810, 930, 1050, 1170, 1290, 1410}, &states[2]},
};
// clang-format on

jk_status jk_board_find(const char *name, const jk_board **board, jk_error **error)
{
    for (size_t i = 0; i < JK_LENGTH(boards); i++)
        if (jk_text_equal(boards[i].name, name)) {
            *board = &boards[i];
            return JK_OK;
        }
    return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                   "name one simulated board: sim:tx2, sim:rtx3090 or sim:a100");
}

size_t jk_board_level(const jk_board *board)
{
    return board->clock_count - 1 - board->state->steps_down;
}

double jk_board_volts(const jk_board *board, size_t level)
{
    const double *clocks = board->clocks_mhz;
    double top = clocks[board->clock_count - 1];
    return board->most_v -
           (board->most_v - board->least_v) * (top - clocks[level]) / (top - clocks[0]);
}

double jk_board_core_w(const jk_board *board, size_t level)
{
    return board->swing_w * pow(jk_board_volts(board, level) / board->most_v, 2);
}
