/* A GPU runs its work after the call that queued it, so a host's markers can miss it. */
#include <math.h>

#include "base/statistics.h"
#include "energy/fit/fitting.h"

/* A step of this part of the whole range is an edge. */
static const double edge_part = 0.4;

static bool is_known(const jk_fitting *fit, size_t i, double range_w)
{
    return !fit->model.mesh.pieces.items[i].gap && 4 * sqrt(fit->variance[i]) < range_w;
}

static bool is_in_region(const jk_fitting *fit, size_t piece)
{
    const jk_markers *markers = fit->input.markers;
    size_t next = jk_markers_after(markers, fit->model.mesh.piece_edge_s.items[piece]);
    return next > 0 && markers->all.items[next - 1].in_region;
}

static bool has_unmarked_edges(const jk_fitting *fit)
{
    const jk_mesh *mesh = &fit->model.mesh;
    jk_moments all = {0};
    for (size_t i = 0; i < mesh->piece_count; i++)
        if (is_known(fit, i, fit->top_w) &&
            jk_piece_length_s(mesh, i) >= fit->input.readings.spacing_s / 2)
            jk_moments_add(&all, fit->power_w[i]);
    double edge_w = edge_part * (all.max - all.min);
    size_t marked = 0;
    size_t unmarked = 0;
    size_t last_unmarked = 0; /* a piece of its segment */
    jk_moments segment = {0};
    bool near_region = false;
    for (size_t c = 0; c <= mesh->cell_count; c++) {
        size_t i = mesh->cells.items[c].first_piece;
        bool at_region = c < mesh->cell_count && mesh->pieces.items[i].marked;
        if (!mesh->cells.items[c].continues) {
            if ((near_region || at_region) && segment.max - segment.min > edge_w) {
                unmarked++;
                last_unmarked = i - 1;
            }
            marked += at_region && i > 0 && fabs(fit->power_w[i] - fit->power_w[i - 1]) > edge_w;
            segment = (jk_moments){0};
            near_region = at_region;
        }
        if (c < mesh->cell_count &&
            is_known(fit, mesh->cells.items[c + 1].first_piece - 1, 2 * edge_w))
            jk_moments_add(&segment, fit->power_w[mesh->cells.items[c + 1].first_piece - 1]);
    }
    /* A single step within a region is more likely the work's own. */
    return edge_w > 0.05 * fit->top_w && 3 * unmarked > marked &&
           (unmarked > 1 || !is_in_region(fit, last_unmarked));
}

static double cost_with_delay(jk_fitting *fit, double extra_s)
{
    jk_response response = fit->input.response;
    jk_spreads spreads = fit->model.spreads;
    response.delay_s += extra_s;
    return jk_excerpts_tune(&fit->excerpts, response, &spreads, 1);
}

static double misfit_of(const jk_excerpts *excerpts)
{
    double squares = 0;
    for (size_t i = 0; i < excerpts->count; i++)
        squares += jk_band_squares(&excerpts->models[i].band);
    return squares;
}

/* A shift too small to show as an edge of its own still makes the readings far more probable. It
 * must fit them better too: readings with no edge favour whatever shift lets them see least. */
static bool find_lateness(jk_fitting *fit, double *late_s)
{
    double cost = cost_with_delay(fit, 0);
    double squares = misfit_of(&fit->excerpts);
    double readings = 0;
    for (size_t i = 0; i < fit->excerpts.count; i++)
        readings += (double)fit->excerpts.models[i].reading_count;
    double margin = fmax(30, 0.1 * readings);
    double best = cost - margin;
    double least_s = fmax(0.01, 3 * fit->request->channel->delay_stdev_s);
    for (int doubling = 0; doubling < 4 && !isnan(cost); doubling++) {
        cost = cost_with_delay(fit, ldexp(least_s, doubling));
        if (cost < best && misfit_of(&fit->excerpts) < squares - margin / 2) {
            best = cost;
            *late_s = ldexp(least_s, doubling);
        }
    }
    return !isnan(cost);
}

bool jk_fitting_check_markers(jk_fitting *fit, jk_misalignment *found)
{
    bool has_regions = false;
    for (size_t i = 0; i < fit->model.mesh.piece_count; i++)
        has_regions |= fit->model.mesh.pieces.items[i].marked;
    found->unmarked_edges = has_regions && has_unmarked_edges(fit);
    return !has_regions || find_lateness(fit, &found->late_s);
}
