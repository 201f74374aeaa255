#include "energy/ledger.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "trace/axis.h"

/* Less than this is rounding, and no gap. */
static const double instant_s = 1e-6;

static void restart(jk_account *account)
{
    jk_live_reading *reading = &account->reading;
    reading->mean = reading->peak = reading->energy_j = NAN;
    reading->unmeasured_s = account->energy_j = 0;
    account->interval = account->overall = (jk_sum){0};
}

void jk_ledger_restart(jk_ledger *ledger)
{
    ledger->start_ns = ledger->end_ns;
    ledger->interval_end_ns = ledger->end_ns + ledger->interval_ns;
    for (size_t i = 0; i < ledger->accounts.count; i++)
        restart(&ledger->accounts.items[i]);
}

/* `track` is NULL for the total. */
static bool open_account(jk_ledger *ledger, const jk_track *track)
{
    jk_account account = {
        .reading = {.size = sizeof account.reading, .status = JK_ENERGY_MISSING, .value = NAN}};
    if (track) {
        account.track = (size_t)(track - ledger->sensors->tracks.items);
        account.reading.channel = &track->channel;
        account.reading.origin = track->channel.origin;
        account.reading.shared = track->channel.shared;
    }
    restart(&account);
    return JK_PUSH(ledger->accounts, account);
}

static bool open_accounts(jk_ledger *ledger, const jk_result *result)
{
    const jk_trace *sensors = ledger->sensors;
    bool allocated = open_account(ledger, NULL);
    ledger->channel_count = result->channel_count;
    for (size_t i = 0; allocated && i < result->channel_count; i++)
        allocated =
            open_account(ledger, jk_trace_find(sensors, jk_trace_channel(result->about, i)->id));
    for (size_t i = 0; allocated && i < sensors->tracks.count; i++) {
        const jk_track *track = &sensors->tracks.items[i];
        /* Nothing is other people's where the whole machine is watched. */
        if (!jk_channel_is_energy(&track->channel) && track->series != JK_NO_INDEX &&
            !jk_text_equal(strrchr(track->channel.id, '/'), JK_OTHER_LOAD))
            allocated = open_account(ledger, track);
    }
    return allocated;
}

static void book(jk_account *account, jk_sum sum, double unseen_s)
{
    account->interval.amount += sum.amount;
    account->interval.seen_s += sum.seen_s;
    account->overall.amount += sum.amount;
    account->overall.seen_s += sum.seen_s;
    if (account->overall.seen_s > instant_s)
        account->reading.mean = account->overall.amount / account->overall.seen_s;
    if (unseen_s > instant_s) {
        account->reading.unmeasured_s += unseen_s;
        account->interval_has_gap = true;
    }
}

/* Prometheus takes a counter that falls to have been reset, and would count it all again. */
static void book_energy(jk_account *account, double energy_j)
{
    account->energy_j += energy_j;
    account->reading.energy_j = fmax(account->reading.energy_j, fmax(0, account->energy_j));
}

/* A reading stands for the step that leads to it, and a counter gives its rate. */
static jk_sum sum_condition(const jk_trace *tail, const jk_track *track, jk_interval time)
{
    const jk_series *series = &tail->series.items[track->series];
    jk_sum sum = {0};
    for (size_t i = 1; i < jk_series_count(series); i++) {
        jk_interval step = {jk_axis_seconds(tail, jk_series_time(series, i - 1)),
                            jk_axis_seconds(tail, jk_series_time(series, i))};
        double overlap_s = fmin(step.end_s, time.end_s) - fmax(step.start_s, time.start_s);
        double value = jk_track_value(track, i);
        if (overlap_s <= 0)
            continue;
        if (track->channel.kind == JK_KIND_CUMULATIVE) {
            double rise = value - jk_track_value(track, i - 1);
            value = rise >= 0 ? rise / (step.end_s - step.start_s) : NAN;
        }
        if (isnan(value))
            continue;
        sum.amount +=
            overlap_s * (track->channel.quantity == JK_QUANTITY_THROTTLE ? value > 0 : value);
        sum.seen_s += overlap_s;
    }
    return sum;
}

static jk_tally tally_of(const jk_result *result, size_t channel, jk_interval time)
{
    return jk_curve_tally(jk_best_curve(&result->curves[channel]), &time, 1);
}

/* Power readings of one device lag by different times, so each change from one to another would
 * lose energy or count it twice. The one that counts therefore stays for as long as it can. */
static size_t lasting_view(const jk_ledger *ledger, const jk_result *result, size_t chosen,
                           jk_interval time)
{
    const jk_account *channels = ledger->accounts.items + 1;
    const jk_channel *wanted = channels[chosen].reading.channel;
    for (size_t i = 0; wanted->kind != JK_KIND_CUMULATIVE && i < ledger->channel_count; i++) {
        const jk_live_reading *view = &channels[i].reading;
        if (view->in_total && view->channel->kind != JK_KIND_CUMULATIVE &&
            jk_same_device(view->channel, wanted) &&
            tally_of(result, i, time).seen_s > time.end_s - time.start_s - instant_s)
            return i;
    }
    return chosen;
}

static bool choose_total(jk_ledger *ledger, const jk_result *result, jk_interval time)
{
    const jk_figures *run = result->sheet.figures;
    bool *counted = calloc(ledger->channel_count + 1, sizeof *counted);
    if (!counted)
        return false;
    for (size_t i = 0; i < ledger->channel_count; i++)
        if (run->channels[i].in_total)
            counted[lasting_view(ledger, result, i, time)] = true;
    for (size_t i = 0; i < ledger->channel_count; i++)
        ledger->accounts.items[1 + i].reading.in_total = counted[i];
    free(counted);
    ledger->has_total = run->has_total;
    jk_live_reading *total = &ledger->accounts.items[0].reading;
    total->in_total = true;
    total->origin = run->total.origin;
    total->shared = run->total.shared;
    total->covers = run->total.covers;
    total->lacks = run->total.lacks;
    return true;
}

static void add_stretch(jk_ledger *ledger, const jk_trace *tail, const jk_result *result,
                        jk_interval time)
{
    jk_account *total = ledger->accounts.items;
    double length_s = time.end_s - time.start_s;
    jk_sum of_total = {0};
    double total_unseen_s = 0;
    for (size_t i = 0; i < ledger->channel_count; i++) {
        jk_account *account = total + 1 + i;
        jk_tally tally = tally_of(result, i, time);
        book(account, (jk_sum){tally.energy_j, tally.seen_s}, length_s - tally.seen_s);
        if (account->reading.in_total)
            total_unseen_s = fmax(total_unseen_s, length_s - tally.seen_s);
        if (tally.seen_s < fmin(instant_s, length_s / 2))
            continue;
        book_energy(account, tally.energy_j);
        if (account->reading.in_total) {
            book_energy(total, tally.energy_j);
            of_total =
                (jk_sum){of_total.amount + tally.energy_j / tally.seen_s * length_s, length_s};
        }
    }
    book(total, of_total, total_unseen_s);
    for (size_t i = 1 + ledger->channel_count; i < ledger->accounts.count; i++) {
        jk_account *account = &ledger->accounts.items[i];
        jk_sum sum = sum_condition(tail, &tail->tracks.items[account->track], time);
        book(account, sum, length_s - sum.seen_s);
    }
}

static void end_interval(jk_account *account)
{
    jk_live_reading *reading = &account->reading;
    bool seen = account->interval.seen_s > instant_s;
    reading->value = seen ? account->interval.amount / account->interval.seen_s : NAN;
    /* The kernel counts load in ticks, one more of which may fall into an interval than fits. */
    if (reading->channel && reading->channel->quantity == JK_QUANTITY_LOAD && reading->value > 1)
        reading->value = 1;
    reading->peak = fmax(reading->peak, reading->value);
    reading->status = account->interval_has_gap ? JK_ENERGY_PARTIAL : JK_ENERGY_OK;
    reading->status = seen ? reading->status : JK_ENERGY_MISSING;
    if (reading->history_count == JK_HISTORY)
        memmove(account->history, account->history + 1, --reading->history_count * sizeof(double));
    account->history[reading->history_count++] = reading->value;
    account->interval = (jk_sum){0};
    account->interval_has_gap = false;
}

static bool keep_warnings(jk_ledger *ledger, const jk_trace *notes)
{
    jk_trace_free(ledger->notes);
    ledger->notes = jk_trace_new();
    const char *warning = NULL;
    char text[2048];
    /* Advice to measure for longer is for runs. */
    for (size_t i = 0; ledger->notes && (warning = jk_trace_warning(notes, i)); i++)
        if (!jk_text_starts(warning, "the run is unresolved"))
            jk_trace_warn(ledger->notes, "%s", jk_text_printable(text, sizeof text, warning));
    return jk_trace_check(ledger->notes, NULL) == JK_OK;
}

bool jk_ledger_add(jk_ledger *ledger, const jk_trace *tail, const jk_result *result, int64_t end_ns)
{
    jk_interval all = {jk_axis_seconds(tail, ledger->end_ns), jk_axis_seconds(tail, end_ns)};
    if ((!ledger->accounts.count && !open_accounts(ledger, result)) ||
        !choose_total(ledger, result, all))
        return false;
    /* After a long suspend, the intervals that no history would keep are taken as one. */
    int64_t surplus = (end_ns - ledger->interval_end_ns) / ledger->interval_ns - JK_HISTORY;
    ledger->interval_end_ns += surplus > 0 ? surplus * ledger->interval_ns : 0;
    while (ledger->end_ns < end_ns) {
        int64_t until_ns = end_ns < ledger->interval_end_ns ? end_ns : ledger->interval_end_ns;
        add_stretch(
            ledger, tail, result,
            (jk_interval){jk_axis_seconds(tail, ledger->end_ns), jk_axis_seconds(tail, until_ns)});
        ledger->end_ns = until_ns;
        if (until_ns < ledger->interval_end_ns)
            break;
        for (size_t i = 0; i < ledger->accounts.count; i++)
            end_interval(&ledger->accounts.items[i]);
        ledger->interval_end_ns += ledger->interval_ns;
        ledger->intervals++;
    }
    return keep_warnings(ledger, result->about);
}

jk_live_view *jk_ledger_copy(const jk_ledger *ledger)
{
    jk_live_view *view = malloc(sizeof *view);
    if (!view)
        return NULL;
    *view = *ledger;
    view->notes = NULL;
    view->accounts.items = calloc(ledger->accounts.count + 1, sizeof(jk_account));
    if (!view->accounts.items ||
        !keep_warnings(view, ledger->notes ? ledger->notes : ledger->sensors)) {
        jk_live_view_free(view);
        return NULL;
    }
    for (size_t i = 0; i < ledger->accounts.count; i++) {
        view->accounts.items[i] = ledger->accounts.items[i];
        view->accounts.items[i].reading.history = view->accounts.items[i].history;
    }
    return view;
}
