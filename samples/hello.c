#include <stdio.h>
#include <ts/ts.h>

TS_DECLARE_GUARDED(int);
TS_BODY(mine, TS_OUT(int, gold)) { *gold += 40; }
TS_BODY(chop, TS_OUT(int, wood)) { *wood += 2; }
TS_BODY(tally, TS_IN(int, gold), TS_IN(int, wood)) { *(int *)arg = *gold + *wood; }

int main(void)
{
    int wealth = 0;
    TS_GUARDED(int) gold = TS_CREATE(int, NULL), wood = TS_CREATE(int, NULL);
    ts_graph *frame = ts_graph_create(NULL);
    ts_graph_add(frame, TS_CALL(mine, gold), NULL, NULL);
    ts_graph_add(frame, TS_CALL(chop, wood), NULL, NULL);           /* may run beside mine */
    ts_graph_add(frame, TS_CALL(tally, gold, wood), &wealth, NULL); /* waits for both */

    bool failed = ts_scheduler_create(NULL) || ts_graph_compile(frame, NULL) || ts_graph_run(frame, NULL);
    printf("wealth %d %s\n", wealth, failed ? ts_error_message() : "ok");
    ts_graph_destroy(frame);
    ts_guarded_destroy(gold.object);
    ts_guarded_destroy(wood.object);
    ts_scheduler_destroy();
    return failed || wealth != 42;
}
