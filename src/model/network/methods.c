#include "model/network/methods.h"

#include "base/error.h"
#include "base/text.h"
#include "model/network/columns.h"

#define BIT(name) JK_NN_BIT(JK_NN_##name)
#define WHILE(name) (BIT(LATENCY) | BIT(name))
#define ALL_TWELVE                                                                         \
    {                                                                                      \
        0, BIT(BATCH), BIT(SEQUENCE), BIT(FLOPS), BIT(BYTES), BIT(LATENCY), BIT(CPU_LOAD), \
            BIT(MEMORY_LOAD), BIT(GPU_LOAD), BIT(GPU_MEMORY_LOAD), BIT(GPU_CLOCK),         \
            BIT(GPU_MEMORY_CLOCK), BIT(GPU_ENERGY)                                         \
    }

// clang-format off
static const jk_nn_method methods[] = {
    {"auto", 4, {0, BIT(LATENCY), BIT(FLOPS), BIT(BYTES)},
     .relative = true, .grouped = true, .bounded = true},
    {"loaded", 7, {BIT(LATENCY), BIT(FLOPS), BIT(BYTES), WHILE(GPU_LOAD), WHILE(GPU_MEMORY_LOAD),
                   WHILE(GPU_CLOCK), WHILE(CPU_LOAD)},
     .relative = true, .grouped = true, .bounded = true},
    {"irene-plus", 3, {0, BIT(FLOPS), BIT(LATENCY)}, .relative = false},
    {"unstructured", JK_NN_MOST_TERMS, ALL_TWELVE, .relative = false},
    {"irene", JK_NN_MOST_TERMS, ALL_TWELVE, .relative = true, .grouped = true, .recursive = true},
    {"flops", 2, {0, BIT(FLOPS)}, .relative = false},
};
// clang-format on

jk_status jk_nn_find_method(const char *name, const jk_nn_method **method, jk_error **error)
{
    char known[128] = "";
    for (size_t i = 0; i < JK_LENGTH(methods); i++) {
        *method = &methods[i];
        if (!name || jk_text_equal(name, methods[i].name))
            return JK_OK;
        jk_text_append(known, sizeof known, ", ", methods[i].name);
    }
    return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the method is one of: %s; not '%s'", known,
                   name);
}

unsigned jk_nn_method_features(const jk_nn_method *method)
{
    unsigned features = 0;
    for (size_t i = 0; i < method->term_count; i++)
        features |= method->terms[i];
    return features;
}

void jk_nn_terms(const jk_nn_method *method, unsigned features, const jk_nn_row *row, double *terms)
{
    for (size_t i = 0; i < method->term_count; i++) {
        bool used = (method->terms[i] & ~features) == 0;
        terms[i] = used;
        for (unsigned left = method->terms[i]; used && left; left &= left - 1)
            terms[i] *= row->values[__builtin_ctz(left)];
    }
}

const char *jk_nn_term_name(unsigned term, char *out, size_t size)
{
    jk_format(out, size, "%s", term ? "" : "1");
    for (size_t feature = 0; feature < JK_NN_FEATURES; feature++)
        if (term & JK_NN_BIT(feature))
            jk_text_append(out, size, "*", jk_nn_columns[feature].key);
    return out;
}
