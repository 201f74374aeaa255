/* Where a network's energy goes. Each node is predicted on its own, so children need not add up to
 * their parent. Shares that do add up are made here. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/network/prediction.h"

/* Leaves in `own_j` what each row spends outside its children. */
static void attribute(jk_nn_prediction *prediction, double *children_j, double *own_j)
{
    const jk_nn_row *rows = prediction->table->rows.items;
    jk_nn_estimate *estimates = prediction->estimates;
    size_t count = prediction->table->rows.count;
    /* A node without an energy of its own stands for its children. */
    for (size_t i = count; i-- > 0;) {
        own_j[i] = isnan(estimates[i].energy_j) ? children_j[i] : estimates[i].energy_j;
        if (rows[i].parent != JK_NO_INDEX)
            children_j[rows[i].parent] += own_j[i];
    }
    for (size_t i = 0; i < count; i++) {
        size_t parent = rows[i].parent;
        if (parent != JK_NO_INDEX && children_j[parent] > estimates[parent].attributed_j)
            own_j[i] *= estimates[parent].attributed_j / children_j[parent];
        estimates[i].attributed_j = own_j[i];
    }
    for (size_t i = 0; i < count; i++) {
        own_j[i] = fmax(0, own_j[i] - children_j[i]);
        if (isnan(estimates[i].energy_j) && estimates[i].attributed_j == 0)
            estimates[i].attributed_j = NAN;
    }
}

/* "layer.11.dense" gives "layer.*.dense". A last number, as in a Sequential, names the layer. */
static const char *pattern_of(jk_names *names, const char *name)
{
    char pattern[1024];
    size_t length = 0;
    for (const char *at = name; *at && length + 1 < sizeof pattern; at++) {
        size_t digits = at == name || at[-1] == '.' ? strspn(at, "0123456789") : 0;
        bool repeated = digits && at[digits] == '.';
        pattern[length++] = (char)(repeated ? '*' : *at);
        at += repeated ? digits - 1 : 0;
    }
    pattern[length] = '\0';
    return jk_names_keep(names, pattern);
}

static bool add_to(jk_nn_totals *totals, jk_map *places, const char *key, jk_nn_total part)
{
    size_t place = jk_map_get(places, (uintptr_t)key);
    if (place == JK_NO_INDEX)
        return jk_map_set(places, (uintptr_t)key, totals->count) && JK_PUSH(*totals, part);
    totals->items[place].count++;
    totals->items[place].energy_j += part.energy_j;
    return true;
}

static int by_energy(const void *first, const void *second)
{
    const jk_nn_total *a = first;
    const jk_nn_total *b = second;
    return a->energy_j != b->energy_j ? JK_COMPARE(b->energy_j, a->energy_j)
                                      : JK_COMPARE(a->first, b->first);
}

static bool add_totals(jk_nn_prediction *prediction, size_t index, const double *own_j)
{
    const jk_nn_tree *tree = &prediction->table->trees.items[index];
    jk_names *names = &prediction->table->notes->names;
    jk_nn_outcome *outcome = &prediction->outcomes[index];
    jk_map types = {0};
    jk_map patterns = {0};
    bool allocated = true;
    for (size_t i = tree->first; allocated && i < tree->first + tree->count; i++) {
        const jk_nn_row *row = &prediction->table->rows.items[i];
        if (!(own_j[i] > 0))
            continue;
        jk_nn_total part = {
            pattern_of(names, row->name), row->type, row->children > 0, 1, own_j[i], i};
        const char *key = jk_names_format(names, "%d %s %s", part.between, part.name, part.type);
        allocated = add_to(&outcome->worst, &patterns, key, part) &&
                    add_to(&outcome->types, &types, part.between ? NULL : part.type, part);
    }
    jk_map_free(&types);
    jk_map_free(&patterns);
    jk_sort(outcome->types.items, outcome->types.count, sizeof(jk_nn_total), by_energy);
    jk_sort(outcome->worst.items, outcome->worst.count, sizeof(jk_nn_total), by_energy);
    outcome->worst.count = outcome->worst.count < JK_NN_WORST ? outcome->worst.count : JK_NN_WORST;
    for (size_t i = 0; i < outcome->worst.count; i++)
        if (outcome->worst.items[i].count == 1)
            outcome->worst.items[i].name =
                prediction->estimates[outcome->worst.items[i].first].name;
    return allocated;
}

bool jk_nn_break_down(jk_nn_prediction *prediction)
{
    double *children_j = calloc(prediction->table->rows.count + 1, sizeof *children_j);
    double *own_j = calloc(prediction->table->rows.count + 1, sizeof *own_j);
    bool allocated = children_j && own_j;
    if (allocated)
        attribute(prediction, children_j, own_j);
    for (size_t i = 0; allocated && i < prediction->table->trees.count; i++)
        allocated = add_totals(prediction, i, own_j);
    free(children_j);
    free(own_j);
    return allocated;
}
