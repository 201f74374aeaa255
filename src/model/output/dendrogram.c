#include "model/output/dendrogram.h"

#include "base/text.h"
#include "report/grid.h"
#include "report/html/chart.h"

enum {
    WIDTH = 48,
    LEFT = 1,
    RIGHT = 2,
    UP = 4,
    DOWN = 8
};

typedef unsigned char text_line[WIDTH + 1]; /* the directions that each cell joins */

/* In text a branch leaves along the line of its first workload. */
static void draw(const jk_model_clusters *clusters, text_line *lines, size_t *columns)
{
    size_t n = clusters->count;
    const jk_branch *branches = clusters->branches;
    for (size_t id = n; id < 2 * n - 1; id++) {
        size_t parts[] = {clusters->merges[id - n].left, clusters->merges[id - n].right};
        size_t column =
            1 + (size_t)((WIDTH - 1) * branches[id].height / branches[2 * n - 2].height);
        column = columns[id] = column < WIDTH ? column : WIDTH;
        for (size_t i = 0; i < 2; i++)
            for (size_t x = columns[parts[i]]; x < column; x++) {
                lines[branches[parts[i]].first][x] |= RIGHT;
                lines[branches[parts[i]].first][x + 1] |= LEFT;
            }
        for (size_t y = branches[parts[0]].first; y < branches[parts[1]].first; y++) {
            lines[y][column] |= DOWN;
            lines[y + 1][column] |= UP;
        }
    }
}

bool jk_dendrogram_text(const jk_model_clusters *clusters, FILE *stream)
{
    static const char *const glyphs[] = {" ", "─", "─", "─", "│", "┘", "└", "┴",
                                         "│", "┐", "┌", "┬", "│", "┤", "├", "┼"};
    jk_pool pool = {0};
    text_line *lines = NULL;
    size_t *columns = NULL;
    bool room =
        JK_TAKE(&pool, lines, clusters->count) && JK_TAKE(&pool, columns, 2 * clusters->count);
    if (room)
        draw(clusters, lines, columns);
    jk_grid grid = {0};
    for (size_t y = 0; room && y < clusters->count; y++) {
        size_t workload = clusters->order[y], width = WIDTH + 1;
        char text[4 * sizeof(text_line)] = "";
        while (!lines[y][width - 1])
            width--;
        for (size_t x = 0; x < width; x++)
            jk_text_append(text, sizeof text, "", glyphs[lines[y][x]]);
        jk_grid_right(&grid, "%zu", clusters->branches[workload].cluster + 1);
        jk_grid_left(&grid, "%s%s", jk_workload_is_chosen(clusters, workload) ? "* " : "  ",
                     clusters->names[workload]);
        jk_grid_left(&grid, "%s", text);
        jk_grid_end_row(&grid);
    }
    jk_pool_free(&pool);
    return jk_grid_write(&grid, false, stream) && room;
}

/* Each branch goes along to its parent's height, and then across to its parent's stem. */
static size_t add_segments(const jk_model_clusters *clusters, size_t cluster, double *x, double *y)
{
    size_t count = 0;
    for (size_t id = 0; id < 2 * clusters->count - 2; id++) {
        const jk_branch *branch = &clusters->branches[id];
        const jk_branch *parent = &clusters->branches[branch->parent];
        for (size_t i = 0; branch->cluster == cluster && i < 4; i++, count++) {
            x[count] = i == 0 ? branch->height : parent->height;
            y[count] = i == 3 ? parent->place : branch->place;
        }
    }
    return count;
}

void jk_page_dendrogram(jk_page *page, const jk_model_clusters *clusters)
{
    size_t n = clusters->count, k = clusters->cluster_count, used = 0;
    jk_pool pool = {0};
    jk_names texts = {0};
    jk_trail *trails = NULL;
    const char **names = NULL;
    double *x = NULL, *y = NULL;
    bool room = JK_TAKE(&pool, trails, k + 1) && JK_TAKE(&pool, names, n) &&
                JK_TAKE(&pool, x, 8 * n) && JK_TAKE(&pool, y, 8 * n);
    for (size_t i = 0; room && i <= k; used += trails[i++].count)
        trails[i] =
            (jk_trail){JK_TRAIL_SEGMENTS,
                       .count = add_segments(clusters, i < k ? i : JK_NO_INDEX, x + used, y + used),
                       .x = x + used, .y = y + used, .faint = i == k};
    for (size_t i = 0; room && i < n; i++)
        names[i] = jk_names_format(&texts, "%s%s",
                                   jk_workload_is_chosen(clusters, clusters->order[i]) ? "* " : "",
                                   clusters->names[clusters->order[i]]);
    if (room)
        jk_page_chart(page, &(jk_chart){"Dendrogram; * marks the workloads to train on",
                                        "Ward's distance", .trails = trails, .trail_count = k + 1,
                                        .wide = true, .rows = names, .row_count = n});
    page->failed |= !room || texts.failed;
    jk_names_free(&texts);
    jk_pool_free(&pool);
}
