/* Files that cmake/parts/report.cmake builds into the library, as text. */
#pragma once

extern const unsigned char jk_asset_page_css[];
extern const unsigned char jk_asset_page_js[];
extern const unsigned char jk_asset_timeline_js[];

/* With its licence. Empty if the build did not find it. */
extern const unsigned char jk_asset_dygraphs_js[];
