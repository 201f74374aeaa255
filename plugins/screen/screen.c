#include "jobs/screen.h"

#include <curses.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <term.h>

static const int taken_signals[] = {SIGWINCH, SIGTSTP, SIGINT, SIGTERM};

struct jk_screen {
    SCREEN *terminal;
    int descriptor;
    struct sigaction before[JK_LENGTH(taken_signals)];
};

/* There is one screen at a time, as ncurses has it. */
static int attributes[JK_STYLE_WARNING + 1];

static void choose_attributes(bool colour)
{
    colour = colour && has_colors() && start_color() == OK && use_default_colors() == OK &&
             init_pair(1, COLOR_CYAN, -1) == OK && init_pair(2, COLOR_YELLOW, -1) == OK;
    attributes[JK_STYLE_STRONG] = (int)A_BOLD;
    attributes[JK_STYLE_CURVE] = colour ? (int)COLOR_PAIR(1) : (int)A_NORMAL;
    attributes[JK_STYLE_WARNING] = colour ? (int)COLOR_PAIR(2) : (int)A_NORMAL;
}

/* Returns whether the size has changed. */
static bool follow_size(const jk_screen *screen)
{
    struct winsize size = {0};
    return ioctl(screen->descriptor, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
           is_term_resized(size.ws_row, size.ws_col) &&
           resize_term(size.ws_row, size.ws_col) == OK && clearok(curscr, TRUE) == OK;
}

static void close_screen(jk_screen *screen)
{
    if (screen->terminal) {
        endwin();
        delscreen(screen->terminal);
    }
    for (size_t i = 0; i < JK_LENGTH(taken_signals); i++)
        sigaction(taken_signals[i], &screen->before[i], NULL);
    free(screen);
}

/* Asked first, since newterm leaks where the terminal is unknown. */
static bool can_move_cursor(FILE *output)
{
    int found = 0;
    if (setupterm(NULL, fileno(output), &found) != OK)
        return false;
    bool can = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return can;
}

static jk_screen *open_screen(FILE *output, FILE *input, bool colour)
{
    jk_screen *screen = can_move_cursor(output) ? calloc(1, sizeof *screen) : NULL;
    if (!screen)
        return NULL;
    for (size_t i = 0; i < JK_LENGTH(taken_signals); i++)
        sigaction(taken_signals[i], NULL, &screen->before[i]);
    /* LINES and COLUMNS, where they are exported, would hide the real size. */
    use_env(FALSE);
    screen->descriptor = fileno(output);
    screen->terminal = newterm(NULL, output, input);
    if (!screen->terminal) {
        close_screen(screen);
        return NULL;
    }
    follow_size(screen);
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(50);
    choose_attributes(colour);
    return screen;
}

static jk_screen_size size_of_screen(void)
{
    return (jk_screen_size){COLS > 0 ? (size_t)COLS : 1, LINES > 0 ? (size_t)LINES : 1};
}

static void draw_line(int row, const jk_live_line *line)
{
    attrset(attributes[line->style]);
    mvaddstr(row, 0, line->text);
    attrset(attributes[JK_STYLE_CURVE]);
    addstr(line->bars.text);
}

static void draw(const jk_live_line *shown, size_t count, const jk_live_line *footer)
{
    erase();
    for (int row = 0; (size_t)row < count && row < LINES - 1; row++)
        draw_line(row, &shown[row]);
    draw_line(LINES - 1, footer);
    refresh();
}

static jk_key next_key(const jk_screen *screen)
{
    enum {
        ESCAPE = 27,
        CONTROL_L = 12
    };
    if (follow_size(screen))
        return JK_KEY_OTHER;
    switch (getch()) {
    case ERR:
        return JK_KEY_NONE;
    case 'q':
    case 'Q':
    case ESCAPE:
        return JK_KEY_QUIT;
    case 'r':
        return JK_KEY_RESTART;
    case KEY_UP:
    case 'k':
        return JK_KEY_UP;
    case KEY_DOWN:
    case 'j':
        return JK_KEY_DOWN;
    case KEY_PPAGE:
        return JK_KEY_PAGE_UP;
    case KEY_NPAGE:
    case ' ':
        return JK_KEY_PAGE_DOWN;
    case CONTROL_L:
        clearok(curscr, TRUE);
        return JK_KEY_OTHER;
    default:
        return JK_KEY_OTHER;
    }
}

JK_API const jk_screen_ops jk_plugin_screen = {open_screen, size_of_screen, draw, next_key,
                                               close_screen};
