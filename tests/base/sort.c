#include "base/sort.h"
#include "support/test.h"

static size_t comparisons;

static bool is_less(const unsigned *a, const unsigned *b)
{
    comparisons++;
    return *a < *b;
}

TSI_DEFINE_SORT(sort, unsigned, is_less)

enum { MOST = 4096, LOG_OF_MOST = 12 };

typedef enum pattern { RISING, FALLING, SCATTERED, FEW_VALUES, PATTERN_COUNT } pattern;

static void expect_sorts(pattern kind, unsigned count)
{
    static unsigned items[MOST];
    unsigned copies[MOST] = {0};
    uint64_t seed = count + 1;
    for (unsigned i = 0; i < count; i++) {
        const unsigned drawn = random_below(&seed, kind == FEW_VALUES ? 3 : MOST);
        items[i] = kind == RISING ? i : kind == FALLING ? count - 1 - i : drawn;
        copies[items[i]]++;
    }
    comparisons = 0;
    sort(items, count);
    EXPECT(comparisons <= 256 + (size_t)count * (kind == RISING ? 1 : 3 * LOG_OF_MOST));
    for (unsigned i = 0; i < count; i++) {
        EXPECT(i == 0 || items[i - 1] <= items[i]);
        EXPECT(copies[items[i]]-- > 0);
    }
}

TEST_IN(NO_SCHEDULER, a_sort_orders_every_item_in_n_log_n_comparisons)
{
    for (pattern kind = RISING; kind < PATTERN_COUNT; kind++) {
        for (unsigned count = 0; count < 100; count++) {
            expect_sorts(kind, count);
        }
        expect_sorts(kind, MOST);
    }
}
