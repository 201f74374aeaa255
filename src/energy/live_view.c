/* The public way into a copy of the ledger. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "energy/ledger.h"

void jk_live_view_free(jk_live_view *view)
{
    if (!view)
        return;
    free(view->accounts.items);
    jk_trace_free(view->notes);
    free(view);
}

double jk_live_view_duration_s(const jk_live_view *view)
{
    return view ? jk_seconds(view->end_ns - view->start_ns) : NAN;
}

const jk_live_reading *jk_live_view_total(const jk_live_view *view)
{
    return view && view->has_total ? &view->accounts.items[0].reading : NULL;
}

const jk_live_reading *jk_live_view_channel(const jk_live_view *view, size_t index)
{
    return view && index < view->channel_count ? &view->accounts.items[1 + index].reading : NULL;
}

const jk_live_reading *jk_live_view_condition(const jk_live_view *view, size_t index)
{
    if (!view || !view->accounts.count || index >= view->accounts.count - 1 - view->channel_count)
        return NULL;
    return &view->accounts.items[1 + view->channel_count + index].reading;
}

const char *jk_live_view_warning(const jk_live_view *view, size_t index)
{
    return view ? jk_trace_warning(view->notes, index) : NULL;
}
