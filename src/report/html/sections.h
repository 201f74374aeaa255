/* The parts of a report, in the order in which picture.c writes them. A part with nothing to show
 * writes nothing. */
#pragma once

#include <joulekit/picture.h>

#include "report/html/chart.h"
#include "report/html/listing.h"
#include "report/html/scene.h"
#include "report/phrases.h"

/* columns.c: names, cells and lines that many parts have. */

/* A name, with its origin unless that is measured. */
jk_phrase jk_say_named(const char *name, jk_origin origin);

/* The same for a channel, with its node where there are several. */
jk_phrase jk_say_channel(const jk_result *result, const jk_channel *channel);

jk_trail jk_trail_of(const jk_outline *outline, const char *name);

/* Two cells: the energy, over a bar that `most_j` would fill, and its interval. */
void jk_listing_energy(jk_listing *listing, const jk_energy *energy, double most_j);

/* One cell with both, and with its status. */
void jk_listing_energy_range(jk_listing *listing, const jk_energy *energy, double most_j);

/* A figure that goes with an energy: empty if it is NaN, and a dash if that is unresolved. */
void jk_listing_figure(jk_listing *listing, const jk_energy *energy, double value,
                       jk_quantity quantity);

void jk_listing_duration(jk_listing *listing, double seconds);

/* side_by_side.c */
void jk_write_side_by_side(jk_page *page, const jk_scene *scenes, size_t count);

/* totals.c: the headline figures and the warnings. */
void jk_write_totals(jk_page *page, const jk_result *result);

/* timeline.c. The scripts are written once, after the last timeline. */
void jk_write_timeline(jk_page *page, jk_scene *scene);
void jk_write_timeline_scripts(jk_page *page);

/* timeline_svg.c: one panel for each scene. It joins their regions to suit its width. */
void jk_write_timeline_svg(jk_page *page, jk_scene *scenes, size_t count, double width,
                           const char *title);

/* job.c */
void jk_write_job(jk_page *page, const jk_scene *scene);

/* By an occurrence's `member`, whether it draws on the channel, or with NULL on any: a rank's
 * regions draw only on what it recorded. NULL without memory; the caller frees it. */
bool *jk_members_served(const jk_result *result, const jk_channel *channel);

/* details.c */
void jk_write_sensors(jk_page *page, const jk_result *result);
void jk_write_repeats(jk_page *page, const jk_scene *scene);
void jk_write_circumstances(jk_page *page, const jk_result *result);

/* regions.c */
void jk_write_regions(jk_page *page, const jk_result *result);

/* The regions' figures, the costliest first. NULL without memory; the caller frees it. */
const jk_figures **jk_regions_by_cost(const jk_sheet *sheet);

/* region_flame.c */
void jk_write_region_flame(jk_page *page, const jk_scene *scene);

/* frames.c */
void jk_write_frames(jk_page *page, const jk_scene *scene, const jk_picture_options *options);
