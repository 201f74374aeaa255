/* cmocka, and what its version 1.1 lacks. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <joulekit/joulekit.h>
#include <math.h>

#include "base/random.h"

#define assert_near(value, expected, tolerance)                                    \
    do {                                                                           \
        double found = (value);                                                    \
        if (!(fabs(found - (expected)) <= (tolerance)))                            \
            fail_msg("%s is %.12g, not %.12g", #value, found, (double)(expected)); \
    } while (0)

#define assert_ok(call) assert_int_equal(call, JK_OK)

/* cmocka passes every test a state that none of ours needs. */
#define TEST(name) static void name(__attribute__((unused)) void **state)
