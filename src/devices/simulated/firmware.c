/* A simulated board's clock, cap and fan. While they are held, a thread does what firmware would:
 * it picks the clock that the cap allows, and lets the commands run f / fmax of the time. */
#include <math.h>
#include <unistd.h>

#include "base/bell.h"
#include "base/error.h"
#include "base/thread.h"
#include "devices/settings/knob.h"
#include "devices/simulated/boards.h"
#include "devices/simulated/brake.h"

static const double slice_s = 0.020;

typedef struct firmware {
    const jk_board *board;
    _Atomic size_t level; /* that was asked for */
    _Atomic double cap_w; /* infinite for none */
    jk_thread thread;
    jk_bell ending;
    /* The thread's own. */
    jk_brake brake;
    double owed_s; /* running time that the commands should have had; negative if they had more */
    double recent_cpu_s;
    double recent_run_s;
} firmware;

static double share_of(const jk_board *board, size_t level)
{
    return board->clocks_mhz[level] / board->clocks_mhz[board->clock_count - 1];
}

static double now_s(void)
{
    return jk_seconds(jk_clock_ns(CLOCK_MONOTONIC));
}

static void sleep_until(firmware *own, double time_s)
{
    while (!own->ending && now_s() < time_s)
        jk_bell_wait(&own->ending, 0, jk_nanoseconds(time_s));
}

static size_t allowed_level(const firmware *own)
{
    const jk_board *board = own->board;
    double cores = own->recent_run_s > 0 ? own->recent_cpu_s / own->recent_run_s : 0;
    size_t level = own->level;
    while (level > 0 &&
           board->idle_w + jk_board_core_w(board, level) * share_of(board, level) * cores >
               own->cap_w)
        level--;
    return level;
}

/* A busy machine wakes us late. What that gives or takes is made up for in the next slices. */
static void run_slice(firmware *own)
{
    size_t level = allowed_level(own);
    own->board->state->steps_down = own->board->clock_count - 1 - level;
    double share = share_of(own->board, level);
    double wanted_s = share < 1 ? fmin(slice_s, share * slice_s + own->owed_s) : slice_s;
    double before_s = own->brake.cpu.seconds;
    double start_s = now_s();
    if (wanted_s > 0)
        jk_brake_release(&own->brake);
    sleep_until(own, start_s + wanted_s);
    if (wanted_s < slice_s)
        jk_brake_stop(&own->brake);
    else
        jk_cpu_watch_read(&own->brake.cpu);
    double ran_s = wanted_s > 0 ? now_s() - start_s : 0;
    sleep_until(own, start_s + slice_s);
    own->owed_s = fmax(-0.1, fmin(0.1, own->owed_s + share * (now_s() - start_s) - ran_s));
    own->owed_s = share < 1 ? own->owed_s : 0;
    own->recent_cpu_s = 0.75 * own->recent_cpu_s + own->brake.cpu.seconds - before_s;
    own->recent_run_s = 0.75 * own->recent_run_s + ran_s;
}

static void *run(void *state)
{
    firmware *own = state;
    jk_cpu_watch_read(&own->brake.cpu);
    while (!own->ending)
        run_slice(own);
    jk_brake_free(&own->brake);
    return NULL;
}

static jk_status hold(const jk_knob *knob, jk_error **error)
{
    firmware *own = knob->driver;
    if (own->thread.running)
        return JK_OK;
    if (atomic_exchange(&own->board->state->held, true))
        return jk_fail(error, JK_ERROR_SYSTEM, NULL,
                       "%s is held by another experiment of this process", knob->hardware);
    jk_status status = jk_thread_start(&own->thread, "jk-firmware", run, own, error);
    own->board->state->held = status == JK_OK;
    return status;
}

static void shut_down(void *state)
{
    firmware *own = state;
    if (!own->thread.running)
        return;
    jk_bell_ring(&own->ending);
    jk_thread_join(&own->thread);
    own->board->state->steps_down = 0;
    own->board->state->held = false;
}

/* It is always found as it starts. */
static jk_status save(const jk_knob *knob, jk_knob_state *state, jk_error **error)
{
    (void)knob;
    (void)state;
    (void)error;
    return JK_OK;
}

static jk_status set(const jk_knob *knob, double value, jk_error **error)
{
    firmware *own = knob->driver;
    size_t level = 0;
    (void)error;
    if (knob->setting.kind == JK_SETTING_FAN) {
        own->board->state->fan_above_half = value - 0.5;
    } else if (knob->setting.kind == JK_SETTING_CAP) {
        own->cap_w = value;
    } else {
        while (level + 1 < knob->setting.value_count && knob->setting.values[level] < value)
            level++;
        own->level = level;
        if (isinf(own->cap_w))
            own->board->state->steps_down = own->board->clock_count - 1 - level;
    }
    return JK_OK;
}

static jk_status put_back(const jk_knob *knob, const jk_knob_state *state, jk_error **error)
{
    (void)state;
    return set(knob, knob->setting.kind == JK_SETTING_FAN ? 0.5 : INFINITY, error);
}

static double read_setting(const jk_knob *knob)
{
    const firmware *own = knob->driver;
    if (knob->setting.kind == JK_SETTING_FAN)
        return 0.5 + own->board->state->fan_above_half;
    if (knob->setting.kind == JK_SETTING_CAP)
        return isinf(own->cap_w) ? NAN : own->cap_w;
    return knob->setting.values[jk_board_level(own->board)];
}

static const jk_knob_ops ops = {
    .hold = hold, .save = save, .set = set, .put_back = put_back, .read = read_setting};

jk_status jk_find_simulated_knobs(jk_knobs *knobs, const char *name, jk_error **error)
{
    const jk_board *board = NULL;
    JK_TRY(jk_board_find(name, &board, error));
    firmware *own = jk_sensors_allocate(&knobs->owner, sizeof *own, shut_down);
    if (!own)
        return jk_fail_memory(error);
    own->board = board;
    own->level = board->clock_count - 1;
    own->cap_w = INFINITY;
    own->brake.cpu.subject = (jk_subject){.root = getpid()};
    double hertz[JK_MOST_SIMULATED_CLOCKS];
    for (size_t i = 0; i < board->clock_count; i++)
        hertz[i] = board->clocks_mhz[i] * 1e6;
    jk_knob knob = {.setting = {.device = jk_knobs_text(knobs, "sim/%s", board->name),
                                .group = "gpu",
                                .alias = "gpu0",
                                .simulated = true},
                    .ops = &ops,
                    .driver = own};
    jk_knobs_add(knobs, knob, hertz, board->clock_count);
    knob.setting.kind = JK_SETTING_CAP;
    jk_knobs_add_range(knobs, knob, ceil(board->idle_w + board->swing_w / 10),
                       board->idle_w + 2 * board->swing_w);
    knob.setting.kind = JK_SETTING_FAN;
    knob.setting.group = "fan";
    knob.setting.alias = "fan0";
    jk_knobs_add_range(knobs, knob, 0, 1);
    return JK_OK;
}
