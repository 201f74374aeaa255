#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "report/document.h"
#include "report/html/sections.h"

enum {
    PAGE_POINTS = 400000, /* some 6 MB, which can still be mailed */
    SVG_WIDTH = 720
};

static void write_result(jk_page *page, jk_scene *scene, const jk_picture_options *options)
{
    jk_write_totals(page, scene->result);
    jk_write_timeline(page, scene);
    jk_write_job(page, scene);
    jk_write_sensors(page, scene->result);
    jk_write_repeats(page, scene);
    jk_write_regions(page, scene->result);
    jk_write_region_flame(page, scene);
    jk_write_frames(page, scene, options);
    jk_write_circumstances(page, scene->result);
}

/* What was measured, where and when. */
static jk_phrase subtitle_of(const jk_scene *scene, bool named)
{
    static const char *const keys[] = {"command", "host", "started"};
    jk_phrase line = {""};
    if (named && scene->name)
        jk_text_append(line.text, sizeof line.text, "", scene->name);
    for (size_t i = 0; i < JK_LENGTH(keys); i++) {
        char value[200];
        const char *known = jk_trace_metadata(scene->result->about, keys[i]);
        if (scene->result->nodes.count > 1 && jk_text_equal(keys[i], "host"))
            known = NULL;
        if (known)
            jk_text_append(line.text, sizeof line.text, " · ",
                           jk_text_valid(value, sizeof value, known));
    }
    return line;
}

static jk_status write_page(jk_scene *scenes, size_t count, const jk_picture_options *options,
                            FILE *stream, jk_error **error)
{
    jk_page page;
    jk_page_begin(&page, stream, options->title ? options->title : "Energy report",
                  count == 1 ? subtitle_of(scenes, true).text : NULL);
    if (count == 1)
        write_result(&page, scenes, options);
    else
        jk_write_side_by_side(&page, scenes, count);
    for (size_t i = 0; count > 1 && i < count; i++) {
        jk_page_markup(&page, "<section class=\"run\">");
        jk_page_element(&page, "h1", scenes[i].name);
        jk_page_note(&page, "%s", subtitle_of(&scenes[i], false).text);
        write_result(&page, &scenes[i], options);
        jk_page_markup(&page, "</section>\n");
    }
    jk_write_timeline_scripts(&page);
    return jk_page_end(&page, error);
}

static jk_status write_svg(jk_scene *scenes, size_t count, const jk_picture_options *options,
                           FILE *stream, jk_error **error)
{
    jk_page page = {.stream = stream};
    jk_page_markup(&page, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    jk_write_timeline_svg(&page, scenes, count, SVG_WIDTH, options->title);
    return jk_finish_report(!page.failed, stream, error);
}

static jk_status check(const jk_result *const *results, size_t count,
                       const jk_picture_options *options, const FILE *stream, jk_error **error)
{
    bool given = results && count && stream && (unsigned)options->format <= JK_PICTURE_SVG;
    bool overlaid = !options->overlay;
    for (size_t i = 0; given && i < count; i++) {
        given = results[i] != NULL;
        overlaid = overlaid ||
                   jk_summary_find_region(jk_result_summary(results[i]), options->overlay) != NULL;
    }
    if (!given)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "a picture needs results, a format and a stream");
    if (!isfinite(options->bin_s) || options->bin_s < 1e-6)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a bin must last 1 µs or more");
    if (!overlaid)
        return jk_fail(error, JK_ERROR_INPUT, "`joulekit analyze --verbose` lists the regions.",
                       "there is no region '%s' to overlay", options->overlay);
    return JK_OK;
}

jk_status jk_picture_write(const jk_result *const *results, size_t count,
                           const jk_picture_options *options, FILE *stream, jk_error **error)
{
    jk_picture_options own;
    JK_TRY(jk_sized_copy(&own, sizeof own, options, error));
    own.bin_s = own.bin_s == 0 ? 0.01 : own.bin_s;
    JK_TRY(check(results, count, &own, stream, error));
    jk_names numbers = {0};
    jk_scene *scenes = calloc(count, sizeof *scenes);
    bool allocated = scenes != NULL;
    for (size_t i = 0; allocated && i < count; i++) {
        const char *name = own.names ? own.names[i] : NULL;
        if (!name && count > 1)
            name = jk_names_format(&numbers, "Run %zu", i + 1);
        allocated = jk_scene_make(&scenes[i], results[i], name, PAGE_POINTS / count);
    }
    jk_status status = JK_OK;
    if (!allocated || numbers.failed)
        status = jk_fail_memory(error);
    else if (own.format == JK_PICTURE_SVG)
        status = write_svg(scenes, count, &own, stream, error);
    else
        status = write_page(scenes, count, &own, stream, error);
    for (size_t i = 0; scenes && i < count; i++)
        jk_scene_free(&scenes[i]);
    free(scenes);
    jk_names_free(&numbers);
    return status;
}
