/* Sessions inside a program, on a simulated board. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static jk_session *open_session(jk_status expected)
{
    static const char *const board[] = {"sim:tx2", NULL};
    jk_session_options options = {sizeof options, board, .no_settle = true};
    jk_session *session = NULL;
    assert_int_equal(jk_session_open(&options, &session, NULL), expected);
    return session;
}

/* Stops and closes it, and gives how often the region occurred. */
static double finish(jk_session *session, const char *region)
{
    jk_trace *trace = NULL;
    jk_result *result = NULL;
    assert_ok(jk_session_stop(session, &trace, NULL));
    assert_int_equal(jk_session_stop(session, NULL, NULL), JK_ERROR_ARGUMENT);
    jk_session_close(session);
    assert_ok(jk_analyze(trace, NULL, &result, NULL));
    const jk_summary *found = jk_summary_find_region(jk_result_summary(result), region);
    double count = found ? found->count : 0;
    jk_result_free(result);
    jk_trace_free(trace);
    return count;
}

static void mark(void)
{
    jk_end(jk_begin("step"));
}

TEST(marks_do_nothing_when_nobody_measures)
{
    errno = EDOM;
    assert_int_equal(jk_begin("step"), JK_NO_REGION);
    assert_int_equal((jk_begin)("step"), JK_NO_REGION);
    jk_work(JK_NO_REGION, "item", 1);
    jk_frame("swap");
    assert_int_equal(errno, EDOM);
}

TEST(nested_sessions_each_get_the_marks)
{
    jk_session *outer = open_session(JK_OK);
    mark();
    jk_session *inner = open_session(JK_OK);
    mark();
    mark();
    assert_near(finish(inner, "step"), 2, 0);
    mark();
    assert_near(finish(outer, "step"), 4, 0);
    assert_int_equal(jk_begin("step"), JK_NO_REGION);
}

TEST(nesting_too_deep_is_refused)
{
    jk_session *sessions[8];
    for (size_t i = 0; i < 8; i++)
        sessions[i] = open_session(JK_OK);
    assert_null(open_session(JK_ERROR_ARGUMENT));
    for (size_t i = 0; i < 8; i++)
        jk_session_close(sessions[i]);
}

static void *mark_until(void *stop)
{
    while (!*(atomic_bool *)stop) {
        mark();
        usleep(50);
    }
    return NULL;
}

TEST(a_session_can_stop_while_threads_mark)
{
    atomic_bool stop = false;
    pthread_t threads[4];
    jk_session *session = open_session(JK_OK);
    for (size_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, mark_until, &stop);
    mark();
    usleep(50000);
    assert_true(finish(session, "step") >= 1);
    usleep(10000);
    stop = true;
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void *mark_with_the_others(void *barrier)
{
    pthread_barrier_wait(barrier);
    for (int i = 0; i < 400; i++)
        mark();
    return NULL;
}

/* In one process, where a sanitizer sees both sides of the ring, which has room for them all. */
TEST(sixty_four_threads_mark_at_once)
{
    pthread_t threads[64];
    pthread_barrier_t together;
    pthread_barrier_init(&together, NULL, 64);
    jk_session *session = open_session(JK_OK);
    for (size_t i = 0; i < 64; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, mark_with_the_others, &together), 0);
    for (size_t i = 0; i < 64; i++)
        pthread_join(threads[i], NULL);
    assert_near(finish(session, "step"), 64 * 400, 0);
    pthread_barrier_destroy(&together);
}

TEST(a_forked_child_marks_but_cannot_stop_the_session)
{
    jk_session *session = open_session(JK_OK);
    assert_non_null(strstr(jk_session_environment(session), "JOULEKIT_MARKS="));
    pid_t child = fork();
    if (child == 0) {
        mark();
        jk_status status = jk_session_stop(session, NULL, NULL);
        jk_session_close(session);
        _exit(status != JK_ERROR_ARGUMENT);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    mark();
    assert_near(finish(session, "step"), 2, 0);
}

TEST(signals_are_left_to_the_program)
{
    sigset_t user;
    sigemptyset(&user);
    sigaddset(&user, SIGUSR1);
    jk_session *session = open_session(JK_OK);
    /* If a thread of the session took it, it would end the process. */
    pthread_sigmask(SIG_BLOCK, &user, NULL);
    kill(getpid(), SIGUSR1);
    usleep(50000);
    assert_int_equal(sigwaitinfo(&user, NULL), SIGUSR1);
    jk_session_close(session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_do_nothing_when_nobody_measures),
        cmocka_unit_test(nested_sessions_each_get_the_marks),
        cmocka_unit_test(nesting_too_deep_is_refused),
        cmocka_unit_test(a_session_can_stop_while_threads_mark),
        cmocka_unit_test(sixty_four_threads_mark_at_once),
        cmocka_unit_test(a_forked_child_marks_but_cannot_stop_the_session),
        cmocka_unit_test(signals_are_left_to_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
