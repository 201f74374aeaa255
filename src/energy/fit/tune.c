/* Chooses the model's spreads by marginal likelihood. */
#include <math.h>
#include <stdlib.h>

#include "base/thread.h"
#include "energy/fit/model.h"

/* About what one excerpt may cost to solve, in multiplications. */
static const double excerpt_work = 1.5e6;

typedef struct stretch {
    size_t first;
    double activity;
} stretch;

static int busiest_first(const void *a, const void *b)
{
    return JK_COMPARE(((const stretch *)b)->activity, ((const stretch *)a)->activity);
}

static size_t excerpt_length(const jk_model *whole)
{
    const jk_mesh *mesh = &whole->mesh;
    double cells = (double)mesh->cell_count;
    double duration_s = mesh->cell_edge_s.items[mesh->cell_count] - mesh->cell_edge_s.items[0];
    double width = whole->response.kind == JK_RESPONSE_BOXCAR
                       ? cells * whole->response.constant_s / duration_s
                       : 0;
    width += whole->input->markers->kinds;
    /* The constants stand for the logarithms and the like that each row takes. */
    double work =
        cells * (300 + width * width) + 100 * (double)(whole->reading_count + mesh->piece_count);
    return (size_t)fmax(100, (double)whole->reading_count * excerpt_work / work);
}

bool jk_excerpts_open(jk_excerpts *excerpts, const jk_model *whole)
{
    /* Leaning to the busy side: a drift chosen on idle time alone would be too stiff for the rest.
     */
    static const double ranks[JK_MOST_EXCERPTS] = {0, 0.1, 0.25, 0.4, 0.6, 0.85};
    size_t length = excerpt_length(whole);
    size_t count = whole->reading_count / length;
    *excerpts = (jk_excerpts){.count = 1};
    if (count / 2 < JK_MOST_EXCERPTS)
        return jk_model_open(excerpts->models, whole->input, 0, whole->reading_count);
    stretch *stretches = calloc(count, sizeof *stretches);
    if (!stretches)
        return false;
    for (size_t i = 0; i < count * length; i++) {
        stretches[i / length].first = i / length * length;
        stretches[i / length].activity += whole->readings[i].slope;
    }
    jk_sort(stretches, count, sizeof *stretches, busiest_first);
    bool allocated = true;
    for (excerpts->count = 0; allocated && excerpts->count < JK_MOST_EXCERPTS; excerpts->count++)
        allocated = jk_model_open(&excerpts->models[excerpts->count], whole->input,
                                  stretches[(size_t)(ranks[excerpts->count] * (double)count)].first,
                                  length);
    free(stretches);
    return allocated;
}

void jk_excerpts_close(jk_excerpts *excerpts)
{
    for (size_t i = 0; i < excerpts->count; i++)
        jk_model_close(&excerpts->models[i]);
}

typedef struct attempt {
    jk_model *models;
    double costs[JK_MOST_EXCERPTS];
} attempt;

static void solve_excerpt(void *context, size_t index)
{
    attempt *tried = context;
    tried->costs[index] = jk_model_solve(&tried->models[index]);
}

static double cost_of(jk_excerpts *excerpts, jk_response response, const double values[3])
{
    attempt tried = {.models = excerpts->models};
    for (size_t i = 0; i < excerpts->count; i++) {
        excerpts->models[i].response = response;
        excerpts->models[i].spreads = (jk_spreads){values[0], values[1], values[2]};
    }
    jk_run_parts(solve_excerpt, &tried, excerpts->count);
    double cost = 0;
    for (size_t i = 0; i < excerpts->count; i++)
        cost += tried.costs[i];
    return cost;
}

typedef struct search {
    jk_excerpts *excerpts;
    jk_response response;
    double values[3]; /* as in jk_spreads */
    double least[3];
    double cost;
} search;

/* Scales one value for as long as that helps, and says whether it did at all. */
static bool descend(search *state, size_t which, double factor)
{
    double most = 10 * state->excerpts->models->input->loosest_w;
    for (bool moved = false;; moved = true) {
        double kept = state->values[which];
        state->values[which] = fmin(fmax(kept * factor, state->least[which]), most);
        double cost = state->values[which] == kept
                          ? state->cost
                          : cost_of(state->excerpts, state->response, state->values);
        if (!(cost < state->cost - 0.01)) {
            state->values[which] = kept;
            return moved;
        }
        state->cost = cost;
    }
}

double jk_excerpts_tune(jk_excerpts *excerpts, jk_response response, jk_spreads *spreads,
                        double factor)
{
    const jk_fit_input *input = excerpts->models->input;
    /* Without floors, a clean stretch would make the fit sure of things that it cannot know. */
    search state = {excerpts,
                    response,
                    {spreads->noise_w, spreads->drift, spreads->repeat_w},
                    .least = {fmax(input->step_w / sqrt(12), 1e-4 * input->range_w),
                              1e-3 * input->range_w, 1e-2 * input->range_w}};
    for (size_t i = 0; i < 3; i++)
        state.values[i] = fmax(state.values[i], state.least[i]);
    state.cost = cost_of(excerpts, response, state.values);
    while (factor > 1.15) {
        double before = state.cost;
        for (size_t i = 0; i < (input->markers->kinds ? 3U : 2U); i++)
            if (!descend(&state, i, 1 / factor))
                descend(&state, i, factor);
        if (!(state.cost < before - 10))
            factor = sqrt(factor);
    }
    *spreads = (jk_spreads){state.values[0], state.values[1], state.values[2]};
    return state.cost;
}
