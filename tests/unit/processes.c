/* The CPU time of a tree of processes, which the kernel cuts to whole ticks as they are reaped. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "check.h"
#include "devices/processes.h"

enum {
    /* Under one tick, so that all of it would be cut off. */
    WORK_MS = 6
};

static int orders[2];
static int answers[2];

static void work(void)
{
    int64_t until_ns = jk_clock_ns(CLOCK_PROCESS_CPUTIME_ID) + WORK_MS * JK_NS_PER_MS;
    while (jk_clock_ns(CLOCK_PROCESS_CPUTIME_ID) < until_ns)
        continue;
}

static void answer_and_wait(void)
{
    char sign = 0;
    if (write(answers[1], &sign, 1) != 1 || read(orders[0], &sign, 1) != 1)
        _exit(0);
}

/* A step at each order: its child works; it reaps that; it works itself. */
static _Noreturn void be_parent(void)
{
    close(orders[1]);
    answer_and_wait();
    pid_t child = fork();
    if (child == 0) {
        work();
        answer_and_wait();
        _exit(0);
    }
    waitpid(child, NULL, 0);
    answer_and_wait();
    work();
    answer_and_wait();
    _exit(0);
}

static double after_step(jk_cpu_watch *watch)
{
    char sign = 0;
    assert_int_equal(write(orders[1], &sign, 1), 1);
    assert_int_equal(read(answers[0], &sign, 1), 1);
    return jk_cpu_watch_read(watch);
}

TEST(what_is_cut_off_hides_no_later_work_and_is_not_counted_twice)
{
    char sign = 0;
    assert_true(pipe(orders) == 0 && pipe(answers) == 0);
    pid_t parent = fork();
    if (parent == 0)
        be_parent();
    assert_int_equal(read(answers[0], &sign, 1), 1);
    jk_cpu_watch watch = {.subject = {.root = getpid()}};
    double start_s = jk_cpu_watch_read(&watch);
    double worked_s = after_step(&watch);
    double reaped_s = after_step(&watch);
    double both_s = after_step(&watch);
    assert_true(worked_s - start_s >= WORK_MS / 1e3);
    assert_true(reaped_s >= worked_s);
    assert_true(both_s - reaped_s >= WORK_MS / 1e3);

    struct rusage exact;
    close(orders[1]);
    assert_int_equal(wait4(parent, NULL, 0, &exact), parent);
    double exact_s = (double)(exact.ru_utime.tv_sec + exact.ru_stime.tv_sec) +
                     (double)(exact.ru_utime.tv_usec + exact.ru_stime.tv_usec) / 1e6;
    assert_near(jk_cpu_watch_read(&watch), exact_s, 1e-3);
    jk_cpu_watch_free(&watch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_cut_off_hides_no_later_work_and_is_not_counted_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
