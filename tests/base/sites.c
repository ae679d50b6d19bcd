#include "support/test.h"

#include <stdio.h>

/* Stands for the string literals of a plug-in, which the next one to be loaded replaces. */
typedef struct plug_in {
    char text[32];
} plug_in;

static ts_site load(plug_in *self, int line)
{
    (void)snprintf(self->text, sizeof self->text, "plug_in.c:%d", line);
    return self->text;
}

static void unload(plug_in *self) { memset(self->text, '?', sizeof self->text - 1); }

static void expect_in_file(FILE *file, const char *phrase)
{
    static char text[1 << 14];
    EXPECT_EQ(fseek(file, 0, SEEK_SET), 0);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    ck_assert_msg(strstr(text, phrase), "\"%s\" is not in: %s", phrase, text);
}

TEST(a_graph_shows_the_sites_of_an_unloaded_plug_in)
{
    plug_in plug = {""};
    ts_guarded *object = ts_guarded_create_at(load(&plug, 1), 4, NULL);
    ts_graph *graph = ts_graph_create_at(load(&plug, 2), NULL);
    ts_graph_add_at(load(&plug, 3), graph, TS_USES(TS_WRITE(object)), idle_body, NULL, NULL);
    ts_graph_add_at(load(&plug, 4), graph, TS_USES(TS_WRITE(object)), fail_body, NULL, NULL);
    unload(&plug);

    FILE *dot = scratch_file();
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_write_dot(graph, dot));
    for (int line = 1; line <= 4; line++) {
        expect_in_file(dot, load(&(plug_in){""}, line));
    }
    EXPECT_EQ(fclose(dot), 0);
    EXPECT_STATUS(ts_graph_run(graph, NULL), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "node (plug_in.c:4)");
    ts_graph_destroy(graph);
    ts_guarded_destroy(object);
}

DUAL_TEST(work_that_an_unloaded_plug_in_started_fails_with_its_site)
{
    plug_in plug = {""};
    ts_group *group = ts_group_create_at(load(&plug, 9), NULL);
    ts_task *tasks[] = {NULL, NULL, NULL, NULL};
    tasks[0] = ts_launch_at(load(&plug, 0), fail_task, NULL, NULL);
    tasks[1] = ts_launch_at(load(&plug, 1), fail_task, NULL, &(ts_task_options){.priority = TS_PRIORITY_LOW});
    tasks[2] = ts_launch_after_at(load(&plug, 2), 1, fail_task, NULL, NULL);
    tasks[3] = ts_access_async_at(load(&plug, 3), TS_NO_USES, fail_body, NULL, NULL);
    unload(&plug);
    for (int i = 0; i < (int)COUNT_OF(tasks); i++) {
        EXPECT_STATUS(ts_join(tasks[i]), TS_FAILED);
        EXPECT_ERROR(TS_FAILED, load(&(plug_in){""}, i));
    }
    EXPECT_OK(ts_group_launch(group, fail_task, NULL, NULL));
    EXPECT_STATUS(ts_group_wait(group), TS_FAILED);
    EXPECT_ERROR(TS_FAILED, "plug_in.c:9");
    ts_group_destroy(group);
}

static void use_many_sites(size_t index, void *arg)
{
    (void)index, (void)arg;
    plug_in plug = {""};
    for (int line = 0; line < 2000; line++) {
        EXPECT_STATUS(ts_join(ts_launch_at(load(&plug, line), fail_task, NULL, NULL)), TS_FAILED);
        char expected[sizeof plug.text + 2];
        (void)snprintf(expected, sizeof expected, "(%s)", plug.text);
        EXPECT_ERROR(TS_FAILED, expected);
    }
}

TEST_IN(TWO_WORKERS, threads_may_bring_the_same_new_sites_at_once) { threads_run(3, use_many_sites, NULL); }

#if TS_SAFETY_CHECKS

TEST_IN(ONE_WORKER, the_list_of_handles_shows_the_sites_of_an_unloaded_plug_in)
{
    plug_in plug = {""};
    ts_signal *signal = ts_signal_create_at(load(&plug, 1), NULL);
    ts_gate *gate = ts_gate_create_at(load(&plug, 2), NULL);
    ts_clock *clock = ts_clock_create_at(load(&plug, 3), 1, NULL);
    ts_versioned *versioned = ts_versioned_create_at(load(&plug, 4), 4, NULL);
    ts_recorder *recorder = ts_versioned_create_recorder_at(load(&plug, 5), versioned, NULL);
    unload(&plug);
    ts_scheduler_destroy();

    FILE *list = scratch_file();
    EXPECT(ts_dump_handles(list) >= 5);
    for (int line = 1; line <= 5; line++) {
        expect_in_file(list, load(&(plug_in){""}, line));
    }
    EXPECT_EQ(fclose(list), 0);
    ts_recorder_destroy(recorder);
    ts_versioned_destroy(versioned);
    ts_clock_destroy(clock);
    ts_gate_destroy(gate);
    ts_signal_release(signal);
}

#endif

/* In a process of its own, since the room never comes back. */
DEATH_TEST_IN(ONE_WORKER, past_the_room_for_sites_a_report_says_so, "a site that ts had no room for")
{
    static char huge[1 << 20];
    memset(huge, 'x', sizeof huge - 1);
    ts_guarded *object = NULL;
    for (int i = 0; i < 4; i++) {
        huge[0] = (char)('a' + i);
        object = ts_guarded_create_at(huge, 4, NULL);
    }
    ck_assert_ptr_nonnull(ts_guard_read(object));
    ts_guarded_destroy(object);
}
