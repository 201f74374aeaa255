/* Time, cut up for the fit. A cell has one unknown power. A segment between two markers is cut into
 * cells; segments too short for the sensor to tell apart share one cell, as its pieces. */
#pragma once

#include "energy/fit/markers.h"
#include "energy/fit/readings.h"

typedef struct jk_piece {
    int kind;
    bool gap;          /* no reading covers it */
    bool sliver;       /* so short that it is left out of the model, and rides on its cell */
    bool marked;       /* it begins at a region's marker */
    double expected_w; /* without a kind: what is assumed until the readings say otherwise */
    double stdev_w;
} jk_piece;

typedef struct jk_mesh_cell {
    size_t first_piece;
    bool continues; /* the segment of the cell before it */
    bool anchor;    /* the one cell of its segment whose level is tied to anything */
    bool pinned;    /* to zero, since it came out negative */
    double jump_w;  /* a change from the cell before that is allowed beyond the usual drift */
} jk_mesh_cell;

/* Each list ends with one more entry than it counts, for where the last one ends. */
typedef struct jk_mesh {
    size_t piece_count;
    JK_ARRAY(jk_piece) pieces;
    JK_ARRAY(double) piece_edge_s;
    size_t cell_count;
    JK_ARRAY(jk_mesh_cell) cells;
    JK_ARRAY(double) cell_edge_s;
} jk_mesh;

/* `polls` gives the gaps. False without memory; free it in any case. */
bool jk_mesh_make(jk_mesh *mesh, jk_interval time, const jk_markers *markers, const jk_curve *polls,
                  jk_response response, const jk_readings *readings);
void jk_mesh_free(jk_mesh *mesh);

static inline double jk_piece_length_s(const jk_mesh *mesh, size_t piece)
{
    return mesh->piece_edge_s.items[piece + 1] - mesh->piece_edge_s.items[piece];
}

/* The part of that which is in the model. */
static inline double jk_piece_modelled_s(const jk_mesh *mesh, size_t piece)
{
    return mesh->pieces.items[piece].sliver ? 0 : jk_piece_length_s(mesh, piece);
}

static inline double jk_cell_length_s(const jk_mesh *mesh, size_t cell)
{
    return mesh->cell_edge_s.items[cell + 1] - mesh->cell_edge_s.items[cell];
}
