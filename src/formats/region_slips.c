/* What goes wrong in a table of regions that was typed, or kept in a spreadsheet. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "formats/regions.h"
#include "trace/axis.h"

bool jk_is_serial_date(const jk_trace *trace, double number)
{
    enum {
        DAY_OF_1970 = 25569
    };
    int64_t first_ns = 0;
    int64_t last_ns = 0;
    double day = DAY_OF_1970 + (double)trace->calendar.epoch_ns[0] / (double)JK_NS_PER_DAY +
                 (double)trace->zero_ns / (double)JK_NS_PER_DAY;
    return trace->calendar.known && fabs(number - day) < 2 &&
           jk_trace_extent(trace, &first_ns, &last_ns) && number > jk_axis_seconds(trace, last_ns);
}

/* A region may be called "total" too, but its times are then not the sums of the others'. */
static void drop_sums(jk_region_file *file)
{
    jk_trace *trace = file->trace;
    size_t last = trace->regions.count - 1;
    const jk_trace_region *regions = trace->regions.items;
    if (last < file->first + 2 ||
        !(jk_text_has(regions[last].name, "total") || jk_text_is(regions[last].name, "sum")))
        return;
    double starts_s = -jk_axis_seconds(trace, regions[last].start_ns);
    double ends_s = -jk_axis_seconds(trace, regions[last].end_ns);
    double tolerance_s = 1e-3 * fabs(ends_s);
    for (size_t i = file->first; i < last; i++) {
        starts_s += jk_axis_seconds(trace, regions[i].start_ns);
        ends_s += jk_axis_seconds(trace, regions[i].end_ns);
    }
    if (fabs(starts_s) > tolerance_s || fabs(ends_s) > tolerance_s)
        return;
    jk_trace_warn(trace, "%s: its last row, '%s', adds up the others' times, and is no region",
                  jk_input_name(file->input), regions[last].name);
    trace->regions.count--;
}

/* Without its case and a full stop. */
static const char *plain_form(jk_names *forms, const char *name)
{
    char form[256];
    size_t length = strlen(name);
    if (length >= sizeof form)
        return name;
    length -= length && name[length - 1] == '.';
    for (size_t i = 0; i < length; i++)
        form[i] = (char)(jk_is_letter(name[i]) ? name[i] | 0x20 : name[i]);
    form[length] = '\0';
    return jk_names_keep(forms, form);
}

static void warn_about_names(jk_region_file *file)
{
    jk_trace *trace = file->trace;
    const jk_trace_region *regions = trace->regions.items;
    jk_names forms = {0};
    jk_map by_form = {0};
    bool warned = false;
    size_t nameless = 0;
    for (size_t i = file->first; i < trace->regions.count && !trace->failed; i++) {
        uint64_t form = (uintptr_t)plain_form(&forms, regions[i].name);
        size_t other = jk_map_get(&by_form, form);
        nameless += !*regions[i].name;
        trace->failed |= forms.failed || !jk_map_set(&by_form, form, i);
        if (warned || other == JK_NO_INDEX || regions[other].name == regions[i].name)
            continue;
        warned = true;
        jk_trace_warn(trace, "%s: '%s' and '%s' are spelt differently, and count as two regions",
                      jk_input_name(file->input), regions[other].name, regions[i].name);
    }
    if (nameless)
        jk_trace_warn(trace, "%s: %zu row(s) have no name, and count as one region",
                      jk_input_name(file->input), nameless);
    jk_map_free(&by_form);
    jk_names_free(&forms);
}

void jk_check_typed_regions(jk_region_file *file)
{
    drop_sums(file);
    warn_about_names(file);
}
