#include "graphs.h"

#include <stdio.h>

static char text[8192];

static void dump_and_destroy(ts_graph *graph)
{
    FILE *stream = scratch_file();
    ck_assert_ptr_nonnull(stream);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_write_dot(graph, stream));
    ck_assert_int_eq(fseek(stream, 0, SEEK_SET), 0);
    text[fread(text, 1, sizeof text - 1, stream)] = '\0';
    fclose(stream);
    ts_graph_destroy(graph);
    ck_assert_ptr_nonnull(strstr(text, "digraph"));
}

static unsigned count_lines(const char *first, const char *second)
{
    unsigned count = 0;
    for (const char *rest = text; *rest; rest += *rest == '\n') {
        char line[512];
        int length = (int)strcspn(rest, "\n");
        snprintf(line, sizeof line, "%.*s", length, rest);
        count += strstr(line, first) && strstr(line, second);
        rest += length;
    }
    return count;
}

/* Reads the text as Graphviz does, and keeps only what lies outside quoted strings. */
static void strip_strings(void)
{
    char *out = text;
    bool quoted = false;
    for (const char *in = text; *in; in++) {
        if (quoted && *in == '\\' && in[1]) {
            in++;
        } else if (*in == '"') {
            quoted = !quoted;
        } else if (!quoted) {
            *out++ = *in;
        }
    }
    *out = '\0';
    EXPECT(!quoted);
}

TEST_IN(NO_SCHEDULER, explicit_edges_are_solid_and_derived_ones_dashed_and_labelled)
{
    ts_guarded *bodies = int_create("bodies", 0);
    ts_guarded *config = int_create("config", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_node *input = add_note(graph, TS_NO_USES, "input");
    ts_graph_node_before(input, add_note(graph, TS_USES(TS_WRITE(bodies), TS_READ(config)), "physics"));
    add_note(graph, TS_USES(TS_READ(bodies), TS_READ(config)), "draw");
    add_note(graph, TS_USES(TS_READ(bodies)), "sound");
    ts_graph_add_at("lonely.c:7", graph, TS_NO_USES, idle_body, NULL, NULL);
    dump_and_destroy(graph);
    EXPECT(strstr(text, "input") && strstr(text, "physics") && strstr(text, "draw") && strstr(text, "lonely.c:7"));
    EXPECT_EQ(count_lines("->", ""), 3);
    EXPECT_EQ(count_lines("->", "dashed"), 2);
    EXPECT_EQ(count_lines("dashed", "bodies"), 2);
    EXPECT_EQ(count_lines("dashed", "config"), 0);
    EXPECT_EQ(count_lines("dashed", "write"), 2);
    EXPECT_EQ(count_lines("dashed", "read"), 2);
    ts_guarded_destroy(bodies);
    ts_guarded_destroy(config);
}

TEST_IN(NO_SCHEDULER, one_derived_edge_names_every_object_behind_it)
{
    ts_guarded *first = int_create("first", 0);
    ts_guarded *second = int_create("second", 0);
    ts_graph *graph = ts_graph_create(NULL);
    add_note(graph, TS_USES(TS_WRITE(first), TS_READ(second)), "a");
    add_note(graph, TS_USES(TS_READ(first), TS_WRITE(second)), "a");
    dump_and_destroy(graph);
    EXPECT_EQ(count_lines("dashed", "first"), 1);
    EXPECT_EQ(count_lines("dashed", "second"), 1);
    ts_guarded_destroy(first);
    ts_guarded_destroy(second);
}

TEST_IN(NO_SCHEDULER, awkward_names_stay_text)
{
    static const char *const names[] = {"LEAK\"]; LEAK -> x [label=\"", "LEAK\\", "LEAK\\\" LEAK", "LEAK\n} LEAK",
                                        "LEAK %s \\N &amp; <b> caf\xC3\xA9"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ts_guarded *object = int_create(names[i], 0);
        ts_graph *graph = ts_graph_create(&(ts_graph_options){.name = names[i]});
        add_note(graph, TS_USES(TS_WRITE(object)), names[i]);
        add_note(graph, TS_USES(TS_WRITE(object)), names[i]);
        dump_and_destroy(graph);
        ts_guarded_destroy(object);
        EXPECT(count_lines("LEAK", "") >= 3);
        if (i == COUNT_OF(names) - 1) {
            EXPECT(strstr(text, "%s \\\\N &amp;amp; ") && strstr(text, "caf\xC3\xA9"));
        }
        strip_strings();
        EXPECT_EQ(count_lines("LEAK", ""), 0);
        EXPECT_EQ(count_lines("->", ""), 1);
        EXPECT_EQ(count_lines("}", ""), 1);
    }
}

TEST_IN(NO_SCHEDULER, a_failed_write_is_a_system_error)
{
    ts_graph *graph = graph_of_one(TS_NO_USES, idle_body, NULL);
    FILE *read_only = fopen(test_program(), "rb");
    ck_assert_ptr_nonnull(read_only);
    EXPECT_STATUS(ts_graph_write_dot(graph, read_only), TS_SYSTEM_ERROR);
    EXPECT_ERROR(TS_SYSTEM_ERROR, "little");
    EXPECT_STATUS(ts_graph_write_dot(graph, NULL), TS_INVALID);
    fclose(read_only);
    ts_graph_destroy(graph);
}

/* One bad byte would make Graphviz read the whole file as Latin-1. */
TEST_IN(NO_SCHEDULER, what_is_not_utf8_is_replaced_and_control_characters_are_spaces)
{
    ts_graph *graph = ts_graph_create(NULL);
    add_note(graph, TS_NO_USES, "a\xFF-\xE2\x82-\xED\xA0\x80-\x7f\x1b\xC2\x85-\xF0\x9F\x8E\xAE");
    dump_and_destroy(graph);
    EXPECT(strstr(text, "\"a\xEF\xBF\xBD-\xEF\xBF\xBD-\xEF\xBF\xBD-   -\xF0\x9F\x8E\xAE\""));
}

TEST_IN(NO_SCHEDULER, a_name_too_long_for_graphviz_is_shortened)
{
    static char name[20000];
    memset(name, '&', sizeof name - 1);
    ts_graph *graph = ts_graph_create(NULL);
    add_note(graph, TS_NO_USES, name);
    dump_and_destroy(graph);
    EXPECT(strstr(text, "&amp;\xE2\x80\xA6\"];\n}"));
}

static void idle_each(void *const objects[], size_t begin, size_t end, void *arg)
{
    (void)begin, (void)end;
    idle_body(objects, arg);
}

TEST_IN(NO_SCHEDULER, a_row_is_a_box_and_its_edges_say_which_uses_are_item_wise)
{
    ts_guarded *ships = ts_guarded_create(sizeof(size_t), &(ts_guarded_options){.name = "ships"});
    ts_guarded *hulls = int_create("hulls", 0);
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add_each(graph, ships, TS_USES(TS_WRITE_EACH(hulls)), idle_each, NULL, NULL);
    ts_graph_add_each(graph, ships, TS_USES(TS_READ_EACH(hulls)), idle_each, NULL, NULL);
    ts_graph_add_each(graph, ships, TS_USES(TS_READ(hulls)), idle_each, NULL, NULL);
    dump_and_destroy(graph);
    EXPECT_EQ(count_lines("label", "each of ships"), 2);
    EXPECT_EQ(count_lines(" n0; n1;", ""), 1);
    EXPECT_EQ(count_lines("n0 -> n1", "hulls: write each, then read each\""), 1);
    EXPECT_EQ(count_lines("n0 -> n2", "hulls: write each, then read\""), 1);
    ts_guarded_destroy(ships);
    ts_guarded_destroy(hulls);
}
