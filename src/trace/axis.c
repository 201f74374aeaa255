#include "trace/axis.h"

#include <math.h>

void jk_axis_start(jk_trace *trace, const jk_moment_column *column)
{
    const jk_moment *first = &column->first;
    trace->calendar = (jk_calendar){.known = true, .utc = first->has_zone};
    trace->calendar.cycle_ns = first->cycle_ns;
    for (unsigned order = 0; order < 2; order++) {
        int32_t day = first->day[column->order_known ? column->order : order];
        trace->calendar.epoch_ns[order] = day * JK_NS_PER_DAY + first->time_ns;
    }
}

static int64_t local_offset_ns(int64_t utc_ns)
{
    time_t seconds = utc_ns / JK_NS_PER_S;
    struct tm local;
    return localtime_r(&seconds, &local) ? local.tm_gmtoff * JK_NS_PER_S : 0;
}

/* What turns a moment near `epoch_ns` into the trace's kind of time, local or UTC. */
static int64_t zone_shift_ns(const jk_calendar *calendar, bool has_zone, int64_t epoch_ns)
{
    if (has_zone == calendar->utc)
        return 0;
    return has_zone ? local_offset_ns(epoch_ns) : -local_offset_ns(epoch_ns);
}

static int64_t clamped(int64_t time_ns)
{
    if (time_ns >= JK_TIME_LIMIT_NS)
        return JK_TIME_LIMIT_NS;
    return time_ns > -JK_TIME_LIMIT_NS ? time_ns : -JK_TIME_LIMIT_NS;
}

bool jk_axis_from_moment(const jk_trace *trace, const jk_moment *moment, int64_t *time_ns)
{
    const jk_calendar *calendar = &trace->calendar;
    if (!calendar->known)
        return false;
    int64_t first = 0;
    int64_t last = 0;
    jk_trace_extent(trace, &first, &last);
    int64_t middle = first + (last - first) / 2;
    int64_t cycle = moment->cycle_ns;
    if (!cycle || (calendar->cycle_ns && calendar->cycle_ns < cycle))
        cycle = calendar->cycle_ns;

    double least = INFINITY;
    for (int reading = 0; reading < 4; reading++) {
        int32_t day = moment->day[reading / 2];
        int64_t epoch = calendar->epoch_ns[reading % 2];
        if (day == JK_NO_DAY)
            continue;
        int64_t wall = day * JK_NS_PER_DAY + moment->time_ns;
        int64_t dated = moment->cycle_ns ? epoch + middle : wall;
        int64_t time = clamped(wall + zone_shift_ns(calendar, moment->has_zone, dated) - epoch);
        if (cycle)
            time -= cycle * llround(((double)time - (double)middle) / (double)cycle);
        if (fabs((double)time - (double)middle) < least) {
            least = fabs((double)time - (double)middle);
            *time_ns = time;
        }
    }
    return true;
}

bool jk_axis_from_calendar(const jk_trace *trace, const jk_calendar *other, int64_t other_ns,
                           int64_t *time_ns)
{
    jk_moment moment = {.cycle_ns = other->cycle_ns, .has_zone = other->utc};
    for (int order = 0; order < 2; order++) {
        moment.day[order] = (int32_t)((other->epoch_ns[order] + other_ns) / JK_NS_PER_DAY);
        moment.time_ns = (other->epoch_ns[order] + other_ns) % JK_NS_PER_DAY;
    }
    return other->known && jk_axis_from_moment(trace, &moment, time_ns);
}

int64_t jk_axis_from_seconds(const jk_trace *trace, double seconds)
{
    int64_t time_ns = jk_nanoseconds(seconds);
    /* As for a log's rows: a double holds Unix time to a quarter of a microsecond, and no finer. */
    if (seconds >= JK_FIRST_UNIX_S)
        time_ns = (time_ns + 500) / 1000 * 1000;
    jk_moment moment = {.time_ns = time_ns, .has_zone = true};
    if (seconds >= JK_FIRST_UNIX_S && jk_axis_from_moment(trace, &moment, &time_ns))
        return time_ns;
    return clamped(trace->zero_ns + time_ns);
}
