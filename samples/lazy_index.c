/* An index that is built by the first search to need it, while later searches run side by side.
 *
 * A read grant cannot be upgraded: two readers that both tried would wait for each other. So a search
 * that finds the index stale lets go, comes back as a writer, and looks again. */
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>

enum { ITEMS = 5003, SEARCHES = 64, SMALL_SORT = 256 };

typedef struct Catalogue {
    unsigned edition; /* changes whenever a price does */
    int price[ITEMS];
} Catalogue;

typedef struct Index {
    unsigned edition, builds;
    int sorted[ITEMS];
} Index;

TS_DECLARE_GUARDED(Catalogue);
TS_DECLARE_GUARDED(Index);

typedef struct Shop {
    TS_GUARDED(Catalogue) catalogue;
    TS_GUARDED(Index) index;
    int step; /* the prices are 0, step, 2 * step and so on, shuffled */
} Shop;

typedef struct Span {
    int *first;
    ptrdiff_t count;
} Span;

/* The branches of ts_parallel_invoke share their caller's grants. */
static void quicksort(void *arg)
{
    const Span span = *(const Span *)arg;
    if (span.count < 2) {
        return;
    }
    TS_CHECK_WRITE(span.first);
    const int pivot = span.first[span.count / 2];
    ptrdiff_t low = 0, high = span.count - 1;
    while (low <= high) {
        if (span.first[low] < pivot) {
            low++;
        } else if (span.first[high] > pivot) {
            high--;
        } else {
            const int swapped = span.first[low];
            span.first[low++] = span.first[high];
            span.first[high--] = swapped;
        }
    }
    Span left = {span.first, high + 1}, right = {span.first + low, span.count - low};
    if (span.count < SMALL_SORT) {
        quicksort(&left);
        quicksort(&right);
    } else {
        const ts_branch halves[] = {{quicksort, &left}, {quicksort, &right}};
        ts_fail(ts_parallel_invoke(halves, 2, NULL));
    }
}

TS_BODY(refresh, TS_IN(Catalogue, catalogue), TS_OUT(Index, index))
{
    if (index->edition == catalogue->edition) {
        return; /* another search got here first */
    }
    for (size_t i = 0; i < ITEMS; i++) {
        index->sorted[i] = catalogue->price[i];
    }
    quicksort(&(Span){index->sorted, ITEMS});
    index->edition = catalogue->edition;
    index->builds++;
}

typedef struct Query {
    size_t place; /* 0 asks for the lowest price */
    bool answered;
    int price;
} Query;

TS_BODY(look_up, TS_IN(Catalogue, catalogue), TS_IN(Index, index))
{
    Query *query = arg;
    query->answered = index->edition == catalogue->edition;
    query->price = index->sorted[query->place];
}

static ts_status search(const Shop *shop, Query *query)
{
    for (;;) {
        ts_status status = ts_access(TS_CALL(look_up, shop->catalogue, shop->index), query, NULL);
        if (status != TS_OK || query->answered) {
            return status;
        }
        status = ts_access(TS_CALL(refresh, shop->catalogue, shop->index), NULL, NULL);
        if (status != TS_OK) {
            return status;
        }
    }
}

static void customer(size_t number, void *arg)
{
    const Shop *shop = arg;
    Query query = {.place = number * (ITEMS / SEARCHES)};
    if (search(shop, &query) != TS_OK || query.price != (int)query.place * shop->step) {
        ts_fail(TS_FAILED);
    }
}

TS_BODY(reprice, TS_OUT(Catalogue, catalogue))
{
    for (int i = 0; i < ITEMS; i++) {
        catalogue->price[i] = i * 1237 % ITEMS * *(const int *)arg;
    }
    catalogue->edition++;
}

TS_BODY(count_builds, TS_IN(Index, index)) { *(unsigned *)arg = index->builds; }

int main(void)
{
    if (ts_scheduler_create(NULL) != TS_OK) {
        fprintf(stderr, "lazy_index: %s\n", ts_error_message());
        return EXIT_FAILURE;
    }
    Shop shop = {.catalogue = TS_CREATE(Catalogue, NULL), .index = TS_CREATE(Index, NULL)};
    ts_group *customers = ts_group_create(NULL);

    bool ok = true;
    for (shop.step = 1; ok && shop.step <= 3; shop.step++) {
        ok = ts_access(TS_CALL(reprice, shop.catalogue), &shop.step, NULL) == TS_OK &&
             ts_group_launch_bulk(customers, SEARCHES, customer, &shop, NULL) == TS_OK &&
             ts_group_wait(customers) == TS_OK;
    }
    unsigned builds = 0;
    ok = ok && ts_access(TS_CALL(count_builds, shop.index), &builds, NULL) == TS_OK && builds == 3;
    printf("3 editions, %d searches of each, %u builds: %s\n", SEARCHES, builds, ok ? "ok" : "FAILED");

    ts_group_destroy(customers);
    ts_guarded_destroy(shop.catalogue.object);
    ts_guarded_destroy(shop.index.object);
    ts_scheduler_destroy();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
