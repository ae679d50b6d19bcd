#include "traces.h"

static char text[1 << 17];

static void render(const ts_trace_report *report, ts_trace_format format)
{
    FILE *stream = scratch_file();
    ck_assert_ptr_nonnull(stream);
    ASSERT_OK(ts_trace_report_write(report, format, stream));
    ck_assert_int_eq(fseek(stream, 0, SEEK_SET), 0);
    const size_t length = fread(text, 1, sizeof text - 1, stream);
    text[length] = '\0';
    fclose(stream);
    ck_assert_uint_lt(length, sizeof text - 1);
}

static unsigned count_of(const char *phrase)
{
    unsigned count = 0;
    for (const char *at = strstr(text, phrase); at; at = strstr(at + 1, phrase)) {
        count++;
    }
    return count;
}

/* Two frames of a writer and a reader, and everything in them has that name. */
static traced traced_pair(const char *name)
{
    ts_guarded *object = int_create(name, 0);
    traced self = traced_create(name, 0);
    add_idle(&self, name, TS_USES(TS_WRITE(object)));
    add_idle(&self, name, TS_USES(TS_READ(object)));
    for (int i = 0; i < 2; i++) {
        run_script(&self, 1500, SCRIPT({.end = 1000}, {.begin = 1000.25, .end = 1410.25, .worker = 1}));
    }
    report_on(&self, NULL);
    ts_graph_destroy(self.graph);
    self.graph = NULL;
    ts_guarded_destroy(object);
    return self;
}

TEST_IN(TWO_WORKERS, each_format_shows_the_figures)
{
    const traced self = traced_pair("pair");
    render(self.report, TS_FORMAT_TEXT);
    EXPECT(strstr(text, "2 nodes on 2 workers") && strstr(text, "Bound by dependencies"));
    EXPECT(strstr(text, "Median frame: 1.50 ms") && strstr(text, "Critical path: 1.41 ms, dead time 90.0 \xC2\xB5s"));
    EXPECT(strstr(text, "410 \xC2\xB5s  \"pair\" waits for \"pair\""));

    render(self.report, TS_FORMAT_SVG);
    EXPECT(strncmp(text, "<svg xmlns=", 11) == 0 && strstr(text, "worker 1") && strstr(text, ">1.2 ms<"));
    EXPECT_EQ(count_of("<title>pair: 410 \xC2\xB5s, from 1.00 ms</title>"), 2);

    render(self.report, TS_FORMAT_HTML);
    EXPECT(strstr(text, "bound by <b>dependencies</b>") && strstr(text, "<td>write, then read"));
    EXPECT(strstr(text, "<td data-key=410000.0>") && strstr(text, "<dt>Dead time"));
    EXPECT_EQ(count_of("<svg"), 4);
    EXPECT_EQ(count_of("://"), count_of("xmlns=\"http://www.w3.org/2000/svg\""));
    EXPECT_EQ(count_of("src=") + count_of("url("), 0);

    render(self.report, TS_FORMAT_CHROME_JSON);
    EXPECT_EQ(count_of("\"ph\":\"X\""), 6);
    EXPECT(strstr(text, "\"tid\":3,\"ts\":1001000.250,\"dur\":410.000"));
    traced_destroy(&self);
}

/* Keeps what lies outside JSON's strings. */
static void strip_strings(void)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (*in != '"') {
            *out++ = *in;
            continue;
        }
        for (in++; *in != '"'; in += *in == '\\' ? 2 : 1) {
            ck_assert((unsigned char)*in >= ' ' && (*in != '\\' || (in[1] && strchr("\"\\nt", in[1]))));
        }
    }
    *out = '\0';
}

TEST_IN(TWO_WORKERS, awkward_names_stay_text_in_every_format)
{
    static const char *const names[] = {"</title><LEAK a='b'>&LEAK;", "\"LEAK\\", "\\\",LEAK\n\t%s%n",
                                        "LEAK\x1b[2J\r\x7f\xC2\x9B",
                                        "LEAK\xFF\xC0\xAF\xED\xA0\x80\xEF\xBF\xBF\xE2\x82"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const traced self = traced_pair(names[i]);
        EXPECT_TEXT(self.report->nodes[0].name, names[i]);
        for (ts_trace_format format = TS_FORMAT_TEXT; format <= TS_FORMAT_CHROME_JSON; format++) {
            render(self.report, format);
            EXPECT(count_of("LEAK") >= 4);
            EXPECT(!strpbrk(text, "\x1b\t\x7f\x9B\xFF\xC0\xED\x82") && !strstr(text, "\xEF\xBF\xBF"));
            if (format == TS_FORMAT_SVG || format == TS_FORMAT_HTML) {
                EXPECT_EQ(count_of("<LEAK") + count_of("&LEAK") + count_of("\"LEAK"), 0);
                EXPECT_EQ(count_of("<title>"), count_of("</title>"));
            }
        }
        strip_strings();
        EXPECT_EQ(count_of("LEAK"), 0);
        traced_destroy(&self);
    }
}

TEST_IN(TWO_WORKERS, a_long_name_is_whole_where_it_fits_and_cut_between_characters_elsewhere)
{
    char name[901] = "";
    for (size_t i = 0; i < 300; i++) {
        memcpy(name + 3 * i, "\xE7\x8C\xAB", 4);
    }
    const traced self = traced_pair(name);
    for (ts_trace_format format = TS_FORMAT_TEXT; format <= TS_FORMAT_CHROME_JSON; format++) {
        render(self.report, format);
        EXPECT(strstr(text, name) && !strstr(text, "\xEF\xBF\xBD"));
        EXPECT_EQ(count_of("\xE7"), count_of("\xE7\x8C\xAB"));
    }
    traced_destroy(&self);
}

TEST_IN(SERIAL, an_empty_graph_has_a_report)
{
    traced self = traced_create("empty", 0);
    run_frames(&self, 1);
    for (ts_trace_format format = TS_FORMAT_TEXT; format <= TS_FORMAT_CHROME_JSON; format++) {
        render(report_on(&self, NULL), format);
        EXPECT(strlen(text) > 200 && count_of("9223372036") + count_of("1844674407") == 0);
    }
    traced_destroy(&self);
}

TEST_IN(TWO_WORKERS, a_failed_write_is_an_error)
{
    const traced self = traced_pair("pair");
    for (ts_trace_format format = TS_FORMAT_TEXT; format <= TS_FORMAT_CHROME_JSON; format++) {
        FILE *read_only = fopen(test_program(), "rb");
        ck_assert_ptr_nonnull(read_only);
        EXPECT_STATUS(ts_trace_report_write(self.report, format, read_only), TS_SYSTEM_ERROR);
        EXPECT_ERROR(TS_SYSTEM_ERROR, "could not write the report on \"pair\"");
        fclose(read_only);
    }
    EXPECT_STATUS(ts_trace_report_save(self.report, TS_FORMAT_HTML, "no/such/folder.html"), TS_SYSTEM_ERROR);
    EXPECT_ERROR(TS_SYSTEM_ERROR, "no/such/folder.html");
    EXPECT_STATUS(ts_trace_report_save(self.report, TS_FORMAT_HTML, NULL), TS_INVALID);
    EXPECT_STATUS(ts_trace_report_write(self.report, TS_FORMAT_TEXT, NULL), TS_INVALID);
    EXPECT_STATUS(ts_trace_report_write(self.report, (ts_trace_format)0, stdout), TS_INVALID);
    EXPECT_STATUS(ts_trace_report_write(NULL, TS_FORMAT_TEXT, stdout), TS_INVALID);
    traced_destroy(&self);
}
