/* Draws of the fit's error. The factor turns independent noise into one, from the last unknown back
 * to the first, so a batch of draws goes through the mesh side by side and is never stored. */
#include <stdlib.h>

#include "base/random.h"
#include "base/thread.h"
#include "base/vector.h"
#include "energy/fit/fitting.h"

enum {
    GROUPS = 8,
    BATCHES = 4,
    DRAWS = BATCHES * GROUPS * JK_BAND_PAD
};

/* One quantity in each draw of a batch. */
typedef struct lanes {
    jk_group of[GROUPS];
} lanes;

typedef struct batch {
    const jk_model *model;
    const jk_places *places;
    uint64_t seed;
    lanes levels_w[JK_MOST_KINDS];
    lanes *recent;   /* a ring of the unknowns that were drawn last */
    size_t mask;     /* for an index into it */
    lanes after_j;   /* from the start of the piece that was drawn last to the end of the mesh */
    lanes *errors_j; /* of each question */
    double *squares; /* summed over the lanes: of each piece's error, then of each question's */
} batch;

static inline void add_scaled(lanes *restrict to, const lanes *restrict from, double scale)
{
#pragma GCC unroll 8
    for (int i = 0; i < GROUPS; i++)
        to->of[i] += scale * from->of[i];
}

/* Only variances are taken from the draws, so random signs do as well as normal numbers. */
static inline void add_noise(lanes *to, double stdev, uint64_t *seed)
{
    static const jk_group signs[16] = {
        {1, 1, 1, 1},   {-1, 1, 1, 1},   {1, -1, 1, 1},   {-1, -1, 1, 1},
        {1, 1, -1, 1},  {-1, 1, -1, 1},  {1, -1, -1, 1},  {-1, -1, -1, 1},
        {1, 1, 1, -1},  {-1, 1, 1, -1},  {1, -1, 1, -1},  {-1, -1, 1, -1},
        {1, 1, -1, -1}, {-1, 1, -1, -1}, {1, -1, -1, -1}, {-1, -1, -1, -1}};
    uint64_t bits = (uint64_t)(int64_t)(jk_random(seed) * 0x1p32);
#pragma GCC unroll 8
    for (int i = 0; i < GROUPS; i++)
        to->of[i] += stdev * signs[bits >> 4 * i & 15];
}

static inline double squares_of(const lanes *values)
{
    jk_group sums = {0};
    for (int i = 0; i < GROUPS; i++)
        sums += values->of[i] * values->of[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void draw_levels(batch *own)
{
    const jk_band *band = &own->model->band;
    for (size_t k = band->shared; k-- > 0;) {
        add_noise(&own->levels_w[k], band->corner[k][k], &own->seed);
        for (size_t j = k + 1; j < band->shared; j++)
            add_scaled(&own->levels_w[k], &own->levels_w[j],
                       -band->corner[j][k] * band->corner[k][k]);
    }
}

JK_VECTORISED static void draw_unknown(batch *own, size_t i)
{
    const jk_band *band = &own->model->band;
    const double *column = band->lower + band->start[i];
    const double *far = band->border + i * band->stride;
    lanes drawn = {0};
    add_noise(&drawn, column[0], &own->seed);
    for (size_t k = 0; k < band->shared; k++)
        add_scaled(&drawn, &own->levels_w[k], -far[k] * column[0]);
    for (size_t j = band->height[i]; j-- > 1;)
        add_scaled(&drawn, &own->recent[(i + j) & own->mask], -column[j] * column[0]);
    own->recent[i & own->mask] = drawn;
}

/* Pieces come last first. Gaps are left out, as they are of the energy. */
JK_VECTORISED static void note_piece(batch *own, size_t i, const lanes *error_w)
{
    const jk_mesh *mesh = &own->model->mesh;
    double counts = mesh->pieces.items[i].gap ? 0 : 1;
    own->squares[i] = counts * squares_of(error_w);
    add_scaled(&own->after_j, error_w, counts * jk_piece_length_s(mesh, i));
    for (size_t k = own->places->first[i]; k < own->places->first[i + 1]; k++) {
        const jk_place *at = &own->places->all[k];
        lanes beyond_j = own->after_j;
        add_scaled(&beyond_j, error_w, -counts * at->into_s);
        add_scaled(&own->errors_j[at->question], &beyond_j, at->ends ? -1 : 1);
    }
}

static inline lanes draw_piece(batch *own, const jk_piece *piece, const lanes *cell_w)
{
    lanes error_w = {0};
    if (piece->sliver || piece->kind != JK_NO_KIND)
        error_w = piece->sliver ? *cell_w : own->levels_w[piece->kind];
    add_noise(&error_w, jk_model_piece_stdev_w(own->model, piece), &own->seed);
    return error_w;
}

/* As jk_model_powers does. A cell may have any number of pieces, so they are drawn twice from one
 * seed, and not kept. */
JK_VECTORISED static void share_out(batch *own, size_t first, size_t end, const lanes *cell_w)
{
    const jk_mesh *mesh = &own->model->mesh;
    uint64_t seed = own->seed;
    lanes excess_j = {0};
    double freedom = 0;
    for (size_t i = end; i-- > first;) {
        lanes error_w = draw_piece(own, &mesh->pieces.items[i], cell_w);
        add_scaled(&error_w, cell_w, -1);
        add_scaled(&excess_j, &error_w, -jk_piece_modelled_s(mesh, i));
        freedom += jk_model_freedom(own->model, i) * jk_piece_modelled_s(mesh, i);
    }
    own->seed = seed;
    for (size_t i = end; i-- > first;) {
        lanes error_w = draw_piece(own, &mesh->pieces.items[i], cell_w);
        if (!mesh->pieces.items[i].sliver)
            add_scaled(&error_w, &excess_j, jk_model_freedom(own->model, i) / freedom);
        note_piece(own, i, &error_w);
    }
}

JK_VECTORISED static void draw_cell(batch *own, size_t cell)
{
    const jk_mesh_cell *cells = own->model->mesh.cells.items;
    double weights[2];
    size_t count = jk_model_cell_weights(own->model, cell, weights);
    lanes cell_w = {0};
    for (size_t k = 0; k < count; k++)
        add_scaled(&cell_w, &own->recent[(cell + k) & own->mask], weights[k]);
    if (cells[cell + 1].first_piece - cells[cell].first_piece == 1)
        note_piece(own, cells[cell].first_piece, &cell_w);
    else
        share_out(own, cells[cell].first_piece, cells[cell + 1].first_piece, &cell_w);
}

/* Leaves `squares` NULL without memory. */
static void draw_batch(void *batches, size_t index)
{
    batch *own = (batch *)batches + index;
    const jk_mesh *mesh = &own->model->mesh;
    size_t questions = own->places->question_count;
    own->recent = calloc(own->mask + 1, sizeof *own->recent);
    own->errors_j = calloc(questions + 1, sizeof *own->errors_j);
    if (own->recent && own->errors_j)
        own->squares = calloc(mesh->piece_count + questions + 1, sizeof *own->squares);
    draw_levels(own);
    for (size_t i = own->model->unknowns; own->squares && i-- > 0;) {
        draw_unknown(own, i);
        if (i < mesh->cell_count)
            draw_cell(own, i);
    }
    for (size_t q = 0; own->squares && q < questions; q++)
        own->squares[mesh->piece_count + q] = squares_of(&own->errors_j[q]);
    free(own->recent);
    free(own->errors_j);
}

static void add_batch(jk_fitting *fit, const batch *drawn)
{
    size_t pieces = fit->model.mesh.piece_count;
    for (size_t i = 0; i < pieces; i++)
        fit->variance[i] += drawn->squares[i] / DRAWS;
    for (size_t k = 0; k < fit->model.band.shared; k++)
        fit->level_variance[k] += squares_of(&drawn->levels_w[k]) / DRAWS;
    for (size_t q = 0; q < fit->request->question_count; q++)
        fit->request->questions[q].doubt.noise_j2 += drawn->squares[pieces + q] / DRAWS;
}

bool jk_fitting_draw(jk_fitting *fit, const jk_places *places)
{
    size_t mask = 1;
    for (size_t i = 0; i < fit->model.unknowns; i++)
        while (mask < fit->model.band.height[i])
            mask = 2 * mask + 1;
    batch batches[BATCHES];
    for (size_t i = 0; i < BATCHES; i++)
        batches[i] =
            (batch){&fit->model, places, (i + 1) * UINT64_C(0x9e3779b97f4a7c15), .mask = mask};
    jk_run_parts(draw_batch, batches, BATCHES);
    bool allocated = true;
    for (size_t i = 0; i < BATCHES; i++) {
        allocated = allocated && batches[i].squares;
        if (allocated)
            add_batch(fit, &batches[i]);
        free(batches[i].squares);
    }
    return allocated;
}
