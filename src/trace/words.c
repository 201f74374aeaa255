#include "trace/words.h"

#include "base/text.h"

const jk_words jk_quantities = JK_WORDS("power", "energy", "voltage", "current", "frequency",
                                        "temperature", "load", "count", "time", "throttle");
const jk_words jk_kinds = JK_WORDS("instant", "mean", "amount", "cumulative");
const jk_words jk_roles = JK_WORDS("other", "cpu", "gpu", "dram", "soc", "module", "system");
const jk_words jk_origins = JK_WORDS("measured", "estimated", "simulated");
const jk_words jk_countings = JK_WORDS("unknown", "part", "whole", "never");
const jk_words jk_formula_kinds = JK_WORDS("none", "product", "load-line", "sum", "model");
const jk_words jk_span_kinds = JK_WORDS("run", "warm-up", "baseline");

const char *jk_word(const jk_words *words, unsigned value)
{
    return value < words->count ? words->names[value] : NULL;
}

int jk_word_value(const jk_words *words, const char *name)
{
    for (size_t i = 0; i < words->count; i++)
        if (jk_text_equal(words->names[i], name))
            return (int)i;
    return -1;
}
