/* Runs the code of the guide and the pages that continue it, which extract_code.cmake puts in docs.inc. */
#include "support/test.h"

#include "docs.inc"

static World create_world(void)
{
    return (World){TS_CREATE(Input, NULL), TS_CREATE(Bodies, NULL), TS_CREATE(Camera, NULL)};
}

static void destroy_world(World world)
{
    ts_guarded_destroy(world.input.object);
    ts_guarded_destroy(world.bodies.object);
    ts_guarded_destroy(world.camera.object);
}

static void finish_world(World world, float expected_distance)
{
    float distance = -1.0f;
    EXPECT_OK(distance_from_camera(&world, &distance));
    EXPECT(distance == expected_distance);
    destroy_world(world);
}

TEST_IN(NO_SCHEDULER, the_first_frames_move_the_camera)
{
    float screen = 0;
    ASSERT_OK(play(5, &screen));
    EXPECT(screen == 5.0f);
}

TS_BODY(place, TS_OUT(Bodies, bodies)) { teleport(bodies, 0, 8.0f); }

TEST(the_loop_halves_what_a_checked_function_wrote)
{
    const World world = create_world();
    EXPECT_OK(ts_access(TS_CALL(place, world.bodies), NULL, NULL));
    EXPECT_OK(ts_access(TS_CALL(slow_down, world.bodies), NULL, NULL));
    finish_world(world, 4.0f);
}

TEST(only_the_playing_mode_moves_and_it_reads_input_first)
{
    const World world = create_world();
    ts_graph *modes[MODE_COUNT];
    ASSERT_OK(create_modes(&world, modes));
    EXPECT_OK(run_frame(modes, PLAYING));
    EXPECT_OK(run_frame(modes, PAUSED));
    EXPECT_OK(ts_access(TS_CALL(substeps, world.input, world.bodies), modes[PLAYING], NULL));
    ts_graph_destroy(modes[PLAYING]);
    ts_graph_destroy(modes[PAUSED]);
    finish_world(world, 1.0f + 4.0f);
}

TEST(the_sparks_rise_and_fall)
{
    float speeds[] = {2, 4, 3}, heights[] = {0, 0, 0}, highest = 0;
    const Sparks sparks = {TS_CREATE(size_t, &(ts_guarded_options){.initial = &(size_t){COUNT_OF(speeds)}}),
                           TS_CREATE(Column, &(ts_guarded_options){.initial = &(Column){speeds}}),
                           TS_CREATE(Column, &(ts_guarded_options){.initial = &(Column){heights}}),
                           TS_CREATE(float, &(ts_guarded_options){.initial = &(float){1}}),
                           TS_ADOPT(float, &highest, NULL)};
    ts_graph *graph = ts_graph_create(NULL);
    add_sparks(graph, &sparks);
    EXPECT_OK(ts_graph_compile(graph, NULL));
    for (int frame = 0; frame < 7; frame++) {
        EXPECT_OK(ts_graph_run(graph, NULL));
    }
    ts_graph_destroy(graph);
    ts_guarded *objects[] = {sparks.count.object, sparks.speed.object, sparks.height.object, sparks.gravity.object,
                             sparks.highest.object};
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        ts_guarded_destroy(objects[i]);
    }
    EXPECT(highest == 6.0f && heights[1] == 0.0f);
}

TEST(the_modules_give_one_frame_whichever_registers_first)
{
    static void (*const modules[])(ts_graph *, const World *) = {register_camera, register_drag, register_player};
    for (size_t order = 0; order < 6; order++) {
        const World world = create_world();
        ts_graph *graph = ts_graph_create(NULL);
        for (size_t i = 0; i < 3; i++) {
            modules[(order + i * (1 + order / 3)) % 3](graph, &world);
        }
        ASSERT_OK(compile_strictly(graph));
        EXPECT_OK(ts_graph_run(graph, NULL));
        ts_graph_destroy(graph);
        EXPECT(TS_GUARD_READ(Camera, world.camera)->x == 0.5f);
        ts_guard_end();
        finish_world(world, 0.0f);
    }
}

TEST(overlapped_frames_show_each_step_and_a_save_has_whole_frames)
{
    const World world = create_world();
    const TS_GUARDED(Picture) picture = TS_CREATE(Picture, NULL);
    float screens[5] = {0};
    ts_graph *graph = create_overlapped_graph(&world, picture, screens);
    EXPECT_OK(play_overlapped(graph, 3));
    static Bodies saved;
    ts_task *tasks[3] = {start_frame(graph, 3)};
    tasks[1] = start_saving(&world, &saved);
    tasks[2] = start_frame(graph, 4);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        EXPECT_OK(ts_join(tasks[i]));
    }
    EXPECT(screens[0] == 1.0f && screens[2] == 3.0f && screens[4] == 5.0f && saved.x[0] == 4.0f);
    ts_graph_destroy(graph);
    ts_guarded_destroy(picture.object);
    finish_world(world, 5.0f);
}

TEST(the_camera_chases_a_result_by_the_runs_step_unless_it_is_locked)
{
    const World world = create_world();
    ts_graph *graph = create_camera_graph(&world);
    ASSERT_OK(compile_strictly(graph));
    EXPECT_OK(ts_access(TS_CALL(place, world.bodies), NULL, NULL));
    EXPECT_OK(run_tick(graph, (Tick){.seconds = 0.25f}));
    EXPECT_OK(run_tick(graph, (Tick){.seconds = 0.25f, .camera_locked = true}));
    ts_graph_add(graph, TS_CALL(follow, world.bodies, world.camera), NULL, NULL);
    ASSERT_STATUS(compile_strictly(graph), TS_INVALID);
    ts_graph_destroy(graph);
    finish_world(world, 6.0f);
}

DUAL_TEST(the_task_returns_its_square)
{
    int result = 0;
    EXPECT_OK(square_elsewhere(7, &result));
    EXPECT_EQ(result, 49);
}

static void add_up_visible(void *const objects[], void *total)
{
    (void)objects;
    const Visible *visible = ts_run_arg();
    for (size_t i = 0; i < visible->count; i++) {
        *(float *)total += visible->x[i];
    }
}

TEST(what_is_culled_into_run_scratch_reaches_the_next_node)
{
    const World world = create_world();
    float total = 0;
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, TS_CALL(place, world.bodies), NULL, NULL);
    ts_graph_node *first = ts_graph_add(graph, TS_CALL(cull, world.bodies), NULL, NULL);
    ASSERT_OK(ts_graph_node_after(ts_graph_add(graph, TS_NO_USES, add_up_visible, &total, NULL), first));
    ASSERT_OK(ts_graph_compile(graph, &(ts_compile_options){.declared_order_is_intent = true}));
    ASSERT_OK(ts_graph_run(graph, &(ts_run_options){.arg = &(Visible){0}}));
    EXPECT(total == 8.0f);
    ts_graph_destroy(graph);
    destroy_world(world);
}

DUAL_TEST(the_nudge_is_seen_without_a_join)
{
    const World world = create_world();
    float seen = 0;
    EXPECT_OK(nudge(&world, &seen));
    EXPECT(seen == 2.0f);
    finish_world(world, 0.0f);
}

typedef struct reachable {
    World world;
    ts_graph *graph;
} reachable;

static void reach_in_every_way(void *arg)
{
    const reachable *self = arg;
    float seen = 0;
    EXPECT_OK(ts_graph_run(self->graph, NULL));
    EXPECT_OK(nudge(&self->world, &seen));
    EXPECT_OK(ts_access(TS_CALL(slow_down, self->world.bodies), NULL, NULL));
}

DUAL_TEST(no_way_to_reach_an_object_allocates_once_the_pools_are_warm)
{
    reachable self = {.world = create_world()};
    self.graph = create_playing_graph(&self.world);
    EXPECT_OK(ts_graph_compile(self.graph, NULL));
    EXPECT(allocator_goes_quiet(reach_in_every_way, &self));
    ts_graph_destroy(self.graph);
    destroy_world(self.world);
}

DUAL_TEST(the_endless_search_is_cancelled) { EXPECT_STATUS(search_briefly(), TS_CANCELLED); }

TEST(the_cutscene_pans_for_three_frames)
{
    const World world = create_world();
    Cutscene scene = {ts_signal_create(NULL), ts_gate_create(NULL), world.camera};
    ts_task *task = launch_until_suspended(pan_once_loaded, &scene, NULL);
    ts_signal_trigger(scene.loaded);
    while (ts_await_for(task, &(ts_wait_options){.timeout_ns = TS_MILLISECONDS(1)}) == TS_TIMED_OUT) {
        ts_gate_open(scene.frames);
    }
    EXPECT_OK(ts_join(task));
    ts_gate_destroy(scene.frames);
    ts_signal_release(scene.loaded);
    finish_world(world, -3.0f);
}

TEST(the_script_pans_once_in_each_of_three_frames)
{
    const World world = create_world();
    Cutscene scene = {NULL, ts_gate_create(NULL), world.camera};
    ts_graph *frame = ts_graph_create(NULL);
    ts_task *script = add_scripts(frame, &scene);
    ASSERT_OK(ts_graph_compile(frame, NULL));
    for (int i = 0; i < 4; i++) {
        EXPECT_STATUS(ts_poll(script), TS_PENDING);
        EXPECT_OK(ts_graph_run(frame, NULL));
    }
    EXPECT_OK(ts_poll(script));
    ts_task_release(script);
    ts_graph_destroy(frame);
    ts_gate_destroy(scene.frames);
    finish_world(world, -3.0f);
}

TEST(the_main_thread_draws_while_it_runs_the_frame)
{
    const World world = create_world();
    float screen = 0;
    ts_graph *frame = create_playing_graph(&world);
    ts_graph_add(frame, TS_CALL(pan, world.camera), NULL, NULL);
    EXPECT(add_drawing(frame, &world, &screen) != NULL);
    ASSERT_OK(ts_graph_compile(frame, NULL));
    EXPECT_OK(ts_graph_run(frame, NULL));
    EXPECT(screen == 1.0f);
    ts_graph_destroy(frame);
    finish_world(world, 0.0f);
}

DUAL_TEST(a_file_is_read_in_a_blocking_call)
{
    char start[4];
    EXPECT_EQ(read_file(test_program(), start, sizeof start), sizeof start);
    EXPECT_EQ(read_file("no such file", start, sizeof start), 0);
}

static void expect_verbose(unsigned worker, void *arg)
{
    (void)worker, (void)arg;
    EXPECT(verbose);
}

TEST_IN(NO_SCHEDULER, every_worker_becomes_verbose_and_shaders_compile_in_the_background)
{
    counter compiled = {0};
    ASSERT_OK(start_verbosely());
    EXPECT_OK(ts_on_every_worker(expect_verbose, NULL, NULL));
    EXPECT(!verbose);
    EXPECT_OK(ts_join(compile_shaders(count_task, &compiled)));
    EXPECT_EQ(counter_get(&compiled), 1);
    ts_scheduler_destroy();
}

TEST_IN(NO_SCHEDULER, the_last_example_starts_no_worker)
{
    ASSERT_OK(start_without_threads());
    EXPECT(ts_scheduler_current_config().single_threaded);
    ts_scheduler_destroy();
}

TEST(ctrl_c_ends_a_wait)
{
    ts_signal *ctrl_c = handle_ctrl_c();
    ts_task *waiter = launch_until_suspended(wait_task, ctrl_c, NULL);
    EXPECT_EQ(raise(SIGINT), 0);
    EXPECT_OK(ts_join(waiter));
    EXPECT(signal(SIGINT, SIG_DFL) != SIG_ERR);
    ts_signal_release(ctrl_c);
}
