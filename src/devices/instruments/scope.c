#include "devices/instruments/scope.h"

#include <math.h>

#include "base/units.h"

enum {
    EXTERNAL_INPUT = 5,
    OPERATION_COMPLETE = 1,
    WAITING_FOR_TRIGGER = 8
};

#define POLL_NS (10 * JK_NS_PER_MS)

static void configure_input(jk_scpi *scpi, const jk_input_setup *input)
{
    unsigned n = input->number;
    if (input->attenuation > 0) {
        jk_scpi_send(scpi, "PROB%u:SET:GAIN:UNIT %s", n, jk_unit_symbol(input->quantity));
        jk_scpi_send(scpi, "PROB%u:SET:GAIN:MAN %.9g", n, 1 / input->attenuation);
    }
    jk_scpi_send(scpi, "CHAN%u:BAND %s", n, input->bandwidth_limited ? "B20" : "FULL");
    jk_scpi_send(scpi, "CHAN%u:COUP %s", n, input->fifty_ohms ? "DC" : "DCL");
    jk_scpi_send(scpi, "CHAN%u:TYPE %s", n, input->high_resolution ? "HRES" : "SAMP");
    jk_scpi_send(scpi, "CHAN%u:POL %s", n, input->inverted ? "INV" : "NORM");
    jk_scpi_send(scpi, "CHAN%u:RANG %.9g", n, input->range);
    jk_scpi_send(scpi, "CHAN%u:OFFS %.9g", n, input->offset);
    jk_scpi_send(scpi, "CHAN%u:SKEW %.9g", n, input->skew_s);
    jk_scpi_send(scpi, "CHAN%u:STAT ON", n);
    jk_scpi_send(scpi, "CHAN%u:ZOFF %.9g", n, input->zero);
}

/* Each but the first is triggered by the one before it. */
static void configure_trigger(const jk_scope *scope)
{
    const jk_chain_setup *chain = scope->chain;
    bool first = scope->setup == chain->scopes;
    unsigned input =
        first && chain->trigger_input > 0 ? (unsigned)chain->trigger_input : EXTERNAL_INPUT;
    jk_scpi_send(scope->scpi, "TRIG:A:MODE NORM");
    if (input == EXTERNAL_INPUT)
        jk_scpi_send(scope->scpi, "TRIG:A:SOUR EXT");
    else
        jk_scpi_send(scope->scpi, "TRIG:A:SOUR CH%u", input);
    jk_scpi_send(scope->scpi, "TRIG:A:TYPE EDGE");
    jk_scpi_send(scope->scpi, "TRIG:A:HOLD:MODE OFF");
    jk_scpi_send(scope->scpi, "TRIG:A:EDGE:SLOP %s", first && chain->trigger_falls ? "NEG" : "POS");
    jk_scpi_send(scope->scpi, "TRIG:A:LEV%u:VAL %.9g", input,
                 first ? chain->trigger_level_v : chain->chain_level_v);
    jk_scpi_send(scope->scpi, "TRIG:A:EDGE:COUP DC");
}

void jk_scope_configure(jk_scope *scope)
{
    jk_scpi *scpi = scope->scpi;
    const jk_scope_setup *setup = scope->setup;
    double length_s = jk_record_length_s(scope->chain);
    jk_scpi_send(scpi, "*CLS");
    jk_scpi_send(scpi, "*RST");
    jk_scpi_ask(scpi, "*OPC?");
    jk_scpi_send(scpi, "CHAN1:STAT OFF");
    for (size_t i = 0; i < setup->input_count; i++)
        configure_input(scpi, &setup->inputs[i]);
    jk_scpi_send(scpi, "TIM:ROLL:AUT OFF");
    jk_scpi_send(scpi, "TIM:RANG %.9g", length_s);
    jk_scpi_send(scpi, "TIM:REF 8.33");
    jk_scpi_send(scpi, "TIM:POS 0");
    jk_scpi_send(scpi, "TRIG:OUT:MODE TRIG");
    jk_scpi_send(scpi, "ACQ:POIN:VAL %.0f", length_s * scope->chain->rate_hz);
    jk_scpi_send(scpi, "ACQ:NSIN:COUN 1");
    /* After the channels, since the level must lie within the range. */
    configure_trigger(scope);
    jk_scpi_send(scpi, "FORM REAL,32");
    jk_scpi_send(scpi, "FORM:BORD LSBF");
    jk_scpi_send(scpi, "*ESE 1");
    jk_scpi_send(scpi, "*SRE 0");
    jk_scpi_confirm(scpi);
    for (size_t i = 0; i < setup->input_count; i++) {
        double range = jk_scpi_number(scpi, "CHAN%u:RANG?", setup->inputs[i].number);
        double offset = jk_scpi_number(scpi, "CHAN%u:OFFS?", setup->inputs[i].number);
        if (!(range > 0) || isnan(offset))
            jk_scpi_fail(scpi, "it does not tell the range of input %u", setup->inputs[i].number);
        scope->lowest[i] = offset - range / 2;
        scope->highest[i] = offset + range / 2;
    }
}

static bool has_bit(jk_scpi *scpi, const char *query, unsigned bit)
{
    double bits = jk_scpi_number(scpi, "%s", query);
    return bits >= 0 && bits <= UINT16_MAX && (unsigned)bits & bit;
}

static bool is_waiting(const jk_scope *scope)
{
    return has_bit(scope->scpi, "STAT:OPER:COND?", WAITING_FOR_TRIGGER);
}

void jk_scope_arm(jk_scope *scope)
{
    jk_scpi_wake(scope->scpi);
    jk_scpi_send(scope->scpi, "*CLS");
    jk_scpi_send(scope->scpi, "SING");
    jk_scpi_send(scope->scpi, "*OPC");
    scope->armed = !jk_scpi_failed(scope->scpi);
    /* It has to record what goes before the trigger first. */
    int64_t deadline_ns = jk_now_ns() + jk_nanoseconds(scope->chain->duration_s / 4) +
                          jk_scpi_timeout_ns(scope->scpi);
    while (!is_waiting(scope) && !jk_scpi_failed(scope->scpi)) {
        if (jk_now_ns() > deadline_ns)
            jk_scpi_fail(scope->scpi, "it timed out before it was ready for a trigger");
        jk_sleep_until(jk_now_ns() + POLL_NS);
    }
}

void jk_scope_check_waiting(jk_scope *scope)
{
    if (!is_waiting(scope))
        jk_scpi_fail(scope->scpi, "something triggered it too soon");
}

void jk_scope_await_record(jk_scope *scope, int64_t trigger_ns)
{
    jk_scpi *scpi = scope->scpi;
    int64_t duration_ns = jk_nanoseconds(scope->chain->duration_s);
    jk_scpi_wake(scpi);
    /* It may have rounded its time base up to the next of 1, 2 and 5. */
    int64_t deadline_ns = trigger_ns + 3 * duration_ns + jk_scpi_timeout_ns(scpi);
    while (!has_bit(scpi, "*ESR?", OPERATION_COMPLETE) && !jk_scpi_failed(scpi)) {
        if (jk_now_ns() > trigger_ns + jk_scpi_timeout_ns(scpi) / 4 && is_waiting(scope))
            jk_scpi_fail(scpi, "its trigger never came, so check that cable and its level");
        else if (jk_now_ns() > deadline_ns)
            jk_scpi_fail(scpi, "it timed out before its record was complete");
        jk_sleep_until(jk_now_ns() + POLL_NS);
    }
    scope->armed = jk_scpi_failed(scpi);
}

void jk_scope_disarm(jk_scope *scope)
{
    if (scope->armed && jk_scpi_connected(scope->scpi))
        jk_scpi_send(scope->scpi, "ACQ:STAT BRE");
    scope->armed = false;
    jk_status told_by_now = jk_scpi_status(scope->scpi, NULL);
    (void)told_by_now;
}
