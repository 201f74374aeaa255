#include "model/numeric/sums.h"

#include <limits.h>
#include <math.h>

#include "base/vector.h"

/* Four doubles: one register of AVX2, or two of SSE2 or NEON. Written as a loop over an array, the
 * partial sums would be kept in memory. */
typedef double four __attribute__((vector_size(32), aligned(8), may_alias));
typedef long long four_bits __attribute__((vector_size(32)));

#define AT(numbers, index) (*(const four *)((numbers) + (index)))
#define TOTAL(sums) ((sums)[0] + (sums)[1] + ((sums)[2] + (sums)[3]))

JK_VECTORISED double jk_weighted_dot(const double *weights, const double *a, const double *b,
                                     size_t count)
{
    four even = {0}, odd = {0};
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        even += AT(weights, i) * AT(a, i) * AT(b, i);
        odd += AT(weights, i + 4) * AT(a, i + 4) * AT(b, i + 4);
    }
    even += odd;
    double sum = TOTAL(even);
    for (; i < count; i++)
        sum += weights[i] * a[i] * b[i];
    return sum;
}

JK_VECTORISED void jk_combine_columns(const double *const *columns, const double *coefficients,
                                      size_t terms, size_t first, size_t count,
                                      double *restrict sums)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        four even = {0}, odd = {0};
        for (size_t j = 0; j < terms; j++) {
            even += coefficients[j] * AT(columns[j], first + i);
            odd += coefficients[j] * AT(columns[j], first + i + 4);
        }
        *(four *)(sums + i) = even;
        *(four *)(sums + i + 4) = odd;
    }
    for (; i < count; i++) {
        double sum = 0;
        for (size_t j = 0; j < terms; j++)
            sum += coefficients[j] * columns[j][first + i];
        sums[i] = sum;
    }
}

JK_VECTORISED void jk_sum_misses(const double *values, const double *gains, const double *bases,
                                 const double *shares, size_t count, double sums[static 2])
{
    four means = {0}, squares = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        four miss = AT(values, i) * AT(gains, i) + AT(bases, i);
        miss = (four)((four_bits)miss & LLONG_MAX); /* without the signs */
        means += AT(shares, i) * miss;
        squares += AT(shares, i) * miss * miss;
    }
    double mean = TOTAL(means), square = TOTAL(squares);
    for (; i < count; i++) {
        double miss = fabs(values[i] * gains[i] + bases[i]);
        mean += shares[i] * miss;
        square += shares[i] * miss * miss;
    }
    sums[0] += mean;
    sums[1] += square;
}
