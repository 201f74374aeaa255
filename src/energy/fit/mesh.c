#include "energy/fit/mesh.h"

#include <math.h>
#include <stdlib.h>

typedef struct cutter {
    jk_mesh *mesh;
    double longest_s; /* of a cell */
    double finest_s;  /* shorter segments in a row are gathered until they are this long */
    double least_s;   /* of a cell: below it, the sums lose their precision */
    bool gathering;   /* the last cell can take more */
    bool failed;
} cutter;

static void add_piece(cutter *state, double start_s, jk_piece piece)
{
    state->failed |=
        !JK_PUSH(state->mesh->pieces, piece) || !JK_PUSH(state->mesh->piece_edge_s, start_s);
}

static void add_cell(cutter *state, double start_s, jk_mesh_cell cell)
{
    cell.first_piece = state->mesh->pieces.count;
    state->failed |=
        !JK_PUSH(state->mesh->cells, cell) || !JK_PUSH(state->mesh->cell_edge_s, start_s);
}

static double gathered_s(const cutter *state, double until_s)
{
    const jk_mesh *mesh = state->mesh;
    return state->gathering ? until_s - mesh->cell_edge_s.items[mesh->cells.count - 1] : INFINITY;
}

/* Turns what was gathered into slivers, if it is too short to be a cell. */
static bool ends_in_slivers(cutter *state, double until_s)
{
    jk_mesh *mesh = state->mesh;
    if (gathered_s(state, until_s) >= state->least_s)
        return false;
    for (size_t i = mesh->cells.items[mesh->cells.count - 1].first_piece; i < mesh->pieces.count;
         i++)
        mesh->pieces.items[i].sliver = true;
    return true;
}

static void add_segment(cutter *state, jk_interval time, jk_piece piece)
{
    double length_s = time.end_s - time.start_s;
    if (length_s < state->finest_s) {
        if (gathered_s(state, time.start_s) >= state->finest_s)
            add_cell(state, time.start_s, (jk_mesh_cell){.anchor = true});
        add_piece(state, time.start_s, piece);
        state->gathering = true;
        return;
    }
    size_t cells = (size_t)fmin(ceil(length_s / state->longest_s), piece.gap ? 8 : INFINITY);
    bool has_first_cell = ends_in_slivers(state, time.start_s);
    if (has_first_cell)
        state->mesh->cells.items[state->mesh->cells.count - 1].anchor = cells == 1;
    for (size_t i = 0; i < cells && !state->failed; i++, piece.marked = false) {
        double start_s = time.start_s + length_s * (double)i / (double)cells;
        if (i > 0 || !has_first_cell)
            add_cell(state, start_s, (jk_mesh_cell){.continues = i > 0, .anchor = i == cells / 2});
        add_piece(state, start_s, piece);
    }
    state->gathering = false;
}

/* The first gap that ends after a time, searching on from `*point`. */
static jk_interval next_gap(const jk_curve *polls, size_t *point, jk_interval time)
{
    for (; *point < polls->count && (*point == 0 || polls->time_s[*point - 1] < time.end_s);
         ++*point)
        if (*point > 0 && jk_curve_gap_before(polls, *point) &&
            polls->time_s[*point] > time.start_s)
            return (jk_interval){polls->time_s[*point - 1], polls->time_s[*point]};
    return (jk_interval){INFINITY, INFINITY};
}

static void cut(cutter *state, jk_interval time, const jk_markers *markers, const jk_curve *polls)
{
    size_t point = jk_curve_find(polls, time.start_s);
    size_t next = jk_markers_after(markers, time.start_s);
    while (time.start_s < time.end_s && !state->failed) {
        jk_marker last = next ? markers->all.items[next - 1] : (jk_marker){.kind = JK_NO_KIND};

        jk_interval gap = next_gap(polls, &point, time);
        jk_piece piece = {.gap = gap.start_s <= time.start_s};
        piece.kind = piece.gap ? JK_NO_KIND : last.kind;
        piece.marked = last.of_region && last.time_s == time.start_s;
        double end_s = fmin(time.end_s, piece.gap ? gap.end_s : gap.start_s);
        if (!piece.gap && next < markers->all.count)
            end_s = fmin(end_s, markers->all.items[next].time_s);
        add_segment(state, (jk_interval){time.start_s, end_s}, piece);
        time.start_s = end_s;
        while (next < markers->all.count && markers->all.items[next].time_s <= end_s)
            next++;
    }
}

bool jk_mesh_make(jk_mesh *mesh, jk_interval time, const jk_markers *markers, const jk_curve *polls,
                  jk_response response, const jk_readings *readings)
{
    *mesh = (jk_mesh){0};
    double spacing_s = readings->spacing_s;
    cutter state = {.mesh = mesh, .longest_s = fmax(spacing_s, fmin(0.1, response.constant_s))};
    /* A boxcar's work grows with the square of the cells in its window. */
    if (response.kind == JK_RESPONSE_BOXCAR) {
        state.finest_s = response.constant_s / 40;
        state.longest_s = fmax(state.longest_s, state.finest_s);
    } else if (response.kind == JK_RESPONSE_LAG) {
        state.finest_s =
            fmin(response.constant_s / 8, fmax(spacing_s / 4, response.constant_s / 100));
    } else {
        state.finest_s = spacing_s / 8;
    }
    state.finest_s = fmax(state.finest_s, readings->blur_s / 40);
    state.least_s = state.finest_s / 50;
    cut(&state, time, markers, polls);
    if (!state.failed && mesh->cells.count > 1 && ends_in_slivers(&state, time.end_s)) {
        mesh->cells.count--;
        mesh->cell_edge_s.count--;
    }
    mesh->piece_count = mesh->pieces.count;
    mesh->cell_count = mesh->cells.count;
    add_cell(&state, time.end_s, (jk_mesh_cell){0});
    add_piece(&state, time.end_s, (jk_piece){0});
    return !state.failed;
}

void jk_mesh_free(jk_mesh *mesh)
{
    free(mesh->pieces.items);
    free(mesh->piece_edge_s.items);
    free(mesh->cells.items);
    free(mesh->cell_edge_s.items);
    *mesh = (jk_mesh){0};
}
