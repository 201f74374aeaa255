/* The curve is cut into pieces within which the power stays in a band, and of each piece the first,
 * lowest, highest and last points are kept. The band is the narrowest that the budget allows. So a
 * spike that leaves it keeps its time, height and width, however near it is to the next. */
#include "report/html/outline.h"

#include <math.h>
#include <stdlib.h>

/* The bands that are tried: the curve's whole range, half of it, a quarter, and so on. */
enum {
    BANDS = 15
};

typedef struct piece {
    size_t first;
    size_t count;
    size_t lowest;
    size_t highest;
    double low_w;
    double high_w;
} piece;

typedef struct thinner {
    const jk_curve *curve;
    jk_interval time;
    size_t first;
    size_t end;
    size_t longest; /* piece, in points */
    jk_outline *outline;
    double last_s; /* the point before, which may lie outside the stretch */
    double last_w;
    bool failed;
    double block_w[JK_CURVE_BLOCK];
} thinner;

/* For points that are asked for one after the other, from the first on. */
static double next_power(thinner *state, size_t point)
{
    size_t place = (point - state->first) % JK_CURVE_BLOCK;
    if (place == 0)
        jk_curve_read(state->curve, point, jk_block_of(point, state->end), NULL, state->block_w);
    return state->block_w[place];
}

/* False, with the piece as it was, if the point does not belong to it. */
static bool extend(piece *open, size_t point, double power_w, double band_w, size_t longest)
{
    if (!open->count)
        *open = (piece){point, 0, point, point, power_w, power_w};
    else if (open->count >= longest ||
             !(power_w - open->low_w <= band_w && open->high_w - power_w <= band_w))
        return false;
    if (power_w < open->low_w) {
        open->low_w = power_w;
        open->lowest = point;
    } else if (power_w > open->high_w) {
        open->high_w = power_w;
        open->highest = point;
    }
    open->count++;
    return true;
}

static double range_of(thinner *state)
{
    double low_w = INFINITY;
    double high_w = -INFINITY;
    for (size_t i = state->first; i < state->end; i++) {
        double power_w = next_power(state, i);
        low_w = power_w < low_w ? power_w : low_w;
        high_w = power_w > high_w ? power_w : high_w;
    }
    return fmax(0, high_w - low_w);
}

/* Tries all the bands in one pass, giving each up once it has spent the budget. */
static double choose_band(thinner *state, size_t budget)
{
    piece pieces[BANDS] = {{0}};
    size_t kept[BANDS] = {0};
    double bands_w[BANDS] = {range_of(state)};
    for (size_t band = 1; band < BANDS; band++)
        bands_w[band] = bands_w[band - 1] / 2;
    size_t narrowest = BANDS - 1;
    for (size_t i = state->first; i < state->end && narrowest; i++) {
        double power_w = next_power(state, i);
        for (size_t band = 1; band <= narrowest; band++) {
            piece *open = &pieces[band];
            if (extend(open, i, power_w, bands_w[band], state->longest))
                continue;
            kept[band] += open->count < 4 ? open->count : 4;
            *open = (piece){i, 1, i, i, power_w, power_w};
            if (kept[band] > budget)
                narrowest = band - 1;
        }
    }
    return bands_w[narrowest];
}

static void push(thinner *state, double time_s, double power_w)
{
    jk_outline *outline = state->outline;
    state->failed |= !JK_PUSH(outline->time_s, time_s) || !JK_PUSH(outline->power_w, power_w);
}

/* The curve's first and last points lie outside the stretch, so their lines are cut at its ends. */
static void line_to(thinner *state, double time_s, double power_w)
{
    const double ends_s[] = {state->time.start_s, state->time.end_s};
    for (size_t i = 0; i < 2; i++) {
        double share = (ends_s[i] - state->last_s) / (time_s - state->last_s);
        if (state->last_s < ends_s[i] && ends_s[i] < time_s)
            push(state, ends_s[i], state->last_w + share * (power_w - state->last_w));
    }
    if (time_s >= ends_s[0] && time_s <= ends_s[1])
        push(state, time_s, power_w);
    state->last_s = time_s;
    state->last_w = power_w;
}

static void keep(thinner *state, size_t point)
{
    double power_w = jk_curve_power(state->curve, point);
    if (point > state->first && jk_curve_gap_before(state->curve, point))
        line_to(state, state->last_s, NAN);
    else if (point > state->first && state->curve->stepped && power_w != state->last_w)
        line_to(state, state->last_s, power_w);
    line_to(state, jk_curve_time(state->curve, point), power_w);
}

static void keep_piece(thinner *state, const piece *done)
{
    bool rising = done->lowest < done->highest;
    const size_t points[] = {done->first, rising ? done->lowest : done->highest,
                             rising ? done->highest : done->lowest, done->first + done->count - 1};
    size_t kept = 0;
    for (size_t i = 0; done->count && i < JK_LENGTH(points); i++) {
        if (i == 0 || points[i] != points[i - 1]) {
            keep(state, points[i]);
            kept++;
        }
    }
    if (kept < done->count)
        state->outline->error_w = fmax(state->outline->error_w, done->high_w - done->low_w);
}

bool jk_outline_make(jk_outline *outline, const jk_curve *curve, jk_interval time, size_t budget)
{
    thinner state = {curve, time, .longest = 1, .outline = outline, .last_s = NAN, .last_w = NAN};
    *outline = (jk_outline){0};
    if (!curve->count)
        return true;
    size_t first = jk_curve_find(curve, time.start_s);
    size_t end = jk_curve_find(curve, nextafter(time.end_s, INFINITY));
    outline->samples = end - first;
    state.first = first - (first > 0);
    state.end = end + (end < curve->count);
    budget /= curve->stepped ? 2 : 1;
    double band_w = 0;
    if (outline->samples > budget) {
        /* Half the budget is spread evenly, and the rest goes to where the power moves. */
        state.longest = 8 * outline->samples / (budget + 1) + 1;
        band_w = choose_band(&state, budget);
    }
    piece open = {0};
    for (size_t i = state.first; i < state.end; i++) {
        double power_w = next_power(&state, i);
        bool alone = i == first || i == end || jk_curve_gap_before(curve, i);
        if (alone || !extend(&open, i, power_w, band_w, state.longest)) {
            keep_piece(&state, &open);
            open = (piece){i, 1, i, i, power_w, power_w};
        }
    }
    keep_piece(&state, &open);
    if (state.failed)
        jk_outline_free(outline);
    return !state.failed;
}

void jk_outline_shift(jk_outline *outline, double zero_s)
{
    for (size_t i = 0; i < outline->time_s.count; i++)
        outline->time_s.items[i] -= zero_s;
}

void jk_outline_free(jk_outline *outline)
{
    free(outline->time_s.items);
    free(outline->power_w.items);
    *outline = (jk_outline){0};
}
