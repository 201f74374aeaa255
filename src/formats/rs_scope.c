/* A waveform that a Rohde & Schwarz oscilloscope saved: "in s,C1 in V,C2 in A", or on older ones
 * "[s],CH1[V]". Its headings give their units, and time 0 is the trigger. */
#include "formats/rows.h"

static const jk_tool scope = {
    .name = "rs-scope",
    .header = "in s*C# in *|in s*MA# in *|in s*RE# in *|[s]*CH#[*",
    .times = "in s|[s]",
    .remedy = "Name the channels: --column voltage=C1 --column current=C2:100A, where 1 V on C2 "
              "stands for 100 A.",
};

JK_TOOL_FORMAT(jk_format_rs_scope, "rs-scope", scope);
