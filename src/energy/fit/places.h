/* The edges of the questions' intervals on the mesh, in the order of their pieces, so that one pass
 * over the pieces answers every question. */
#pragma once

#include "energy/doubt.h"
#include "energy/fit/mesh.h"

typedef struct jk_place {
    double into_s; /* its piece */
    uint32_t question;
    bool ends;
} jk_place;

typedef struct jk_places {
    const jk_mesh *mesh;
    size_t question_count;
    jk_place *all;
    size_t *first;  /* of each piece's places; and one more, for where the last piece's end */
    double *sums_j; /* for each question */
} jk_places;

/* The mesh's time 0 is the questions' `origin_s`. False without memory; free them in any case. */
bool jk_places_find(jk_places *places, const jk_mesh *mesh, double origin_s,
                    const jk_question *questions, size_t count);
void jk_places_free(jk_places *places);

/* Integrates a power for each piece over each question's time, into `sums_j`, which it returns.
 * Gaps are left out, as they are of the energy. */
const double *jk_places_integrate(jk_places *places, const double *power_w);
