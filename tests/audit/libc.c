/* Which bytes audit sees the C library and the intrinsics touch.
 *
 * Each byte of a buffer is an object, and a node that declares a write of them all makes one call. The list of its
 * unused declarations then gives a map, with "w" for a byte that is written, "r" for one that is only read, and "." for
 * the others. Trailing dots are left out. */
#undef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "pairs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { BYTES = 40 };

static _Alignas(32) char b[BYTES];

static void expect_map(ts_site site, const char *contents, const char *expected,
                       void (*call)(void *const objects[], void *arg))
{
    memset(b, 0, BYTES);
    memcpy(b, contents, strlen(contents) + 1);
    ts_use uses[BYTES];
    for (size_t i = 0; i < BYTES; i++) {
        const char name[] = {'#', (char)('A' + i), 0};
        uses[i] = (ts_use){ts_guarded_adopt(b + i, 1, &(ts_guarded_options){.name = name}), TS_MODE_WRITE};
    }
    ts_graph *graph = ts_graph_create(NULL);
    ts_graph_add(graph, uses, BYTES, call, NULL, NULL);
    ASSERT_OK(ts_graph_compile(graph, NULL));
    ASSERT_OK(ts_graph_run(graph, NULL));

    char list[BYTES * 512] = "", map[BYTES + 1] = "";
    FILE *stream = fmemopen(list, sizeof list, "w");
    ASSERT_OK(ts_audit_write_unused(graph, stream, NULL));
    EXPECT_EQ(fclose(stream), 0);
    memset(map, 'w', BYTES);
    for (char *rest, *line = strtok_r(list, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        map[strstr(line, "\"#")[2] - 'A'] = strstr(line, "only read") ? 'r' : '.';
    }
    for (size_t i = BYTES; i > 0 && map[i - 1] == '.'; i--) {
        map[i - 1] = 0;
    }
    test_expect_text(site, "the map", map, expected);
    ts_graph_destroy(graph);
    for (size_t i = 0; i < BYTES; i++) {
        ts_guarded_destroy(uses[i].object);
    }
}

/* With `contents` in b, the condition holds and touches the bytes of `map`. */
#define TOUCHES(name, contents, map, ...) TOUCHES_IF(true, , name, contents, map, __VA_ARGS__)
#define TOUCHES_IF(possible, attributes, name, contents, map, ...) \
    attributes static void call_##name(void *const objects[], void *arg) \
    { \
        (void)objects; \
        (void)arg; \
        EXPECT((__VA_ARGS__)); \
    } \
    TEST_IN(SINGLE_THREADED, name) \
    { \
        if (possible) { \
            expect_map(TS_SITE, contents, map, call_##name); \
        } \
    }

/* ---- Memory ---- */

static int compare_bytes(const void *left, const void *right) { return *(const char *)left - *(const char *)right; }

TOUCHES(a_small_memcpy_is_seen, "abcd", "rrrr.wwww", memcpy(b + 5, b, 4) == b + 5)
TOUCHES(builtin_memmove_is_seen, "abc", "rrr.www", __builtin_memmove(b + 4, b, 3) == b + 4)
TOUCHES(builtin_memset_is_seen, "", ".wwwww", __builtin_memset(b + 1, 1, 5) == b + 1)
TOUCHES(builtin_memcmp_is_seen, "abcd", "rrrr", __builtin_memcmp(b, "abcd", 4) == 0)
TOUCHES(mempcpy_returns_the_end, "ab", "rr.ww", mempcpy(b + 3, b, 2) == b + 5)
TOUCHES(memccpy_stops_at_its_byte, "abcd", "rr...ww", memccpy(b + 5, b, 'b', 4) == b + 7)
TOUCHES(bzero_writes_its_range, "", ".www", bzero(b + 1, 3), true) /* NOLINT(bugprone-unsafe-functions) */
TOUCHES(memcmp_reads_all_of_both, "abcxyz", "rrrrrr", memcmp(b, b + 3, 3) != 0)
TOUCHES(memchr_stops_at_its_find, "abcd", "rr", memchr(b, 'b', 9) == b + 1)
TOUCHES(a_failed_memchr_reads_all, "abcd", "rrr", !memchr(b, 'x', 3))
TOUCHES(empty_ranges_touch_nothing, "ab", "", !memchr(b, 'a', 0) && !strncmp(b, "x", 0) && !strnlen(b, 0))
TOUCHES(qsort_writes_the_array, "dcba", "www", qsort(b, 3, 1, compare_bytes), b[0] == 'b')
TOUCHES(bsearch_reads_what_it_compares, "abcde", "..r", bsearch("c", b, 5, 1, compare_bytes) == b + 2)

/* ---- Strings ---- */

static bool is_copy(char *copy, const char *expected)
{
    const bool same = strcmp(copy, expected) == 0;
    free(copy);
    return same;
}

TOUCHES(strlen_reads_the_terminator, "abc", "rrrr", strlen(b) == 3)
TOUCHES(strnlen_stops_at_its_limit, "abc", "rr", strnlen(b, 2) == 2)
TOUCHES(strcpy_of_a_literal_is_seen, "", ".wwww", strcpy(b + 1, "abc") == b + 1)
TOUCHES(stpcpy_copies_the_terminator, "ab", "rrr.www", stpcpy(b + 4, b) == b + 6)
TOUCHES(strncpy_pads_its_target, "a", "rr.wwww", strncpy(b + 3, b, 4) == b + 3)
TOUCHES(strcat_only_reads_what_is_there, "ab", "rrwww", strcat(b, "cd") == b)
TOUCHES(strncat_stops_at_its_limit, "abc", "rr...www", strncat(b + 5, b, 2) == b + 5)
TOUCHES(strdup_reads_its_source, "ab", "rrr", is_copy(strdup(b), "ab"))
TOUCHES(strndup_stops_at_its_limit, "abc", "rr", is_copy(strndup(b, 2), "ab"))
TOUCHES(strcmp_stops_at_the_difference, "abcd", "rr", strcmp(b, "ax") < 0)
TOUCHES(strcmp_stops_at_the_terminator, "ab", "rrr", strcmp("ab", b) == 0)
TOUCHES(strncmp_stops_at_its_limit, "abcd", "rr", strncmp(b, "abx", 2) == 0)
TOUCHES(strcasecmp_reads_past_another_case, "aBcd", "rrr", strcasecmp(b, "Abx") < 0)
TOUCHES(strncasecmp_stops_at_its_limit, "aBcd", "rr", strncasecmp(b, "Abc", 2) == 0)
TOUCHES(strcoll_reads_all, "abc", "rrrr", strcoll(b, "x") < 0)
TOUCHES(strchr_stops_at_its_find, "abc", "rr", strchr(b, 'b') == b + 1)
TOUCHES(strrchr_reads_all, "abc", "rrrr", strrchr(b, 'a') == b)
TOUCHES(strstr_stops_after_its_find, "abcde", "rrr", strstr(b, "bc") == b + 1)
TOUCHES(a_failed_strpbrk_reads_all, "abc", "rrrr", !strpbrk(b, "xy"))
TOUCHES(spans_read_the_byte_that_ends_them, "aab.aab.", "rrr.rrr", strspn(b, "a") == 2 && strcspn(b + 4, "b") == 2)

static char *rest;

TOUCHES(strtok_writes_only_its_cuts, ",a,,b,c", "rrwrrw", strtok(b, ",") == b + 1 && strtok(NULL, ",") == b + 4)
TOUCHES(strtok_does_not_cut_the_last_token, "a,b", "rwrr", strtok(b, ",") && strtok(NULL, ",") && !strtok(NULL, ","))
TOUCHES(strtok_r_writes_only_its_cuts, "a,,b", "rwrrr", strtok_r(b, ",", &rest) && strtok_r(NULL, ",", &rest) == b + 3)
TOUCHES(strsep_cuts_an_empty_token, ",a,b", "wrw", rest = b, strsep(&rest, ",") == b && strsep(&rest, ",") == b + 1)

/* ---- Numbers ---- */

TOUCHES(strtol_reads_the_byte_that_ends_it, " 12xy", "rrrr....wwwwwwww", strtol(b, (char **)(b + 8), 10) == 12)
TOUCHES(a_failed_strtoumax_reads_past_the_sign, " +xy", "rrr", strtoumax(b, &rest, 10) == 0 && rest == b)
TOUCHES(strtod_reads_the_exponent, "1.5e1,2", "rrrrrr", errno = EDOM, strtod(b, NULL) == 15 && errno == EDOM)
TOUCHES(an_overflow_still_sets_errno, "1e99,", "rrrrr", errno = 0, strtof(b, NULL) > 1 && errno == ERANGE)

/* NOLINTBEGIN(cert-err34-c): these are the functions under test */
TOUCHES(atoi_and_atof_stop_after_the_number, "12,,.5,,", "rrr.rrr", atoi(b) == 12 && atof(b + 4) == 0.5)
TOUCHES(sscanf_reads_all_its_input, "1 2", "rrrr", sscanf(b, "%d", &(int){0}) == 1)
TOUCHES(sscanf_writes_each_target_by_its_type, "", "ww.w....wwwwwwww.www.ww",
        sscanf("1 2 x 3 ab ]%", "%hd %*d %c %lf %s %[]]%%", (short *)b, b + 3, (double *)(b + 8), b + 17, b + 21) == 5)
TOUCHES(sscanf_leaves_the_targets_after_a_mismatch, "", "wwwwwwww",
        sscanf("1;", "%d%n,%n%d", (int *)b, (int *)(b + 4), (int *)(b + 8), (int *)(b + 12)) == 1)
/* NOLINTEND(cert-err34-c) */

/* ---- Formatted output ---- */

static int print_list(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length;
}

TOUCHES(sprintf_of_a_plain_string_is_seen, "ab", "rrr.www", sprintf(rest = b + 4, "%.9s", b) == 2)
TOUCHES(snprintf_writes_only_its_text, "", "www", snprintf(b, 9, "ab") == 2)
TOUCHES(truncated_output_stops_at_the_limit, "", "www", print_list(b, 3, "%d", 12345) == 5)
TOUCHES(a_format_is_read, "a%%", "rrrr", print_list(NULL, 0, b) == 2)
TOUCHES(a_precision_limits_a_string, "abcdefg", "rr.r", print_list(NULL, 0, "%.2s%-*.*s", b, 4, 1, b + 3) == 6)
TOUCHES(a_string_is_found_after_every_type, "a", "rr..ww",
        print_list(NULL, 0, "%hhd%lld%zu%c%f%Lg%p%%%s%hn", 1, 2LL, sizeof b, 'c', 1.0, 2.0L, b + 9, b, b + 4) > 0)
TOUCHES(numbered_arguments_are_passed_over, "a", "", print_list(NULL, 0, "%2$s%1$d", 1, b) == 2)
TOUCHES(asprintf_reads_its_strings, "ab", "rrr", asprintf(&rest, "%s", b) == 2 && is_copy(rest, "ab"))
TOUCHES(printf_reads_its_strings, "", "r", printf("%s", b) == 0)
TOUCHES(strftime_writes_its_text, "", "wwwww", strftime(b, 9, "%Y", gmtime(&(time_t){0})) == 4)
TOUCHES(localtime_r_reads_the_time, "", "rrrrrrrr", localtime_r((time_t *)b, &(struct tm){0}) != NULL)

/* ---- Input and output ---- */

static FILE *file;
static int ends[2];

static bool open_file(void) { return (file = tmpfile()) && pwrite(fileno(file), "ab\ncd", 5, 0) == 5; }
static bool open_sockets(void) { return socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0; }

#define WITH_FILE(condition) open_file() && (condition) && fclose(file) == 0
#define WITH_SOCKETS(condition) open_sockets() && (condition) && close(ends[0]) == 0 && close(ends[1]) == 0

TOUCHES(read_writes_only_what_arrives, "", "wwwww", WITH_FILE(read(fileno(file), b, 9) == 5))
TOUCHES(pread_writes_only_what_arrives, "", "ww", WITH_FILE(pread(fileno(file), b, 9, 3) == 2))
TOUCHES(a_failed_read_writes_nothing, "", "", read(-1, b, 9) == -1 && errno == EBADF)
TOUCHES(write_and_pwrite_read_their_bytes, "", "rr.r",
        WITH_FILE(write(fileno(file), b, 2) == 2 && pwrite(fileno(file), b + 3, 1, 0) == 1))
TOUCHES(fread_writes_only_what_arrives, "", "wwwww", WITH_FILE(fread(b, 1, 9, file) == 5))
TOUCHES(fwrite_reads_its_items, "", "rrrrrr", WITH_FILE(fwrite(b, 2, 3, file) == 3))
TOUCHES(fgets_writes_one_line, "", "wwww", WITH_FILE(fgets(b, 9, file) == b))
TOUCHES(fputs_reads_its_string, "ab", "rrr", WITH_FILE(fputs(b, file) >= 0))
TOUCHES(fprintf_and_dprintf_read_their_strings, "ab", "rrr.r",
        WITH_FILE(fprintf(file, "%s", b) == 2 && dprintf(fileno(file), "%s", b + 4) == 0))
TOUCHES(a_truncated_datagram_stops_at_the_limit, "", "rrr.ww",
        WITH_SOCKETS(send(ends[0], b, 3, 0) == 3 && recv(ends[1], b + 4, 2, MSG_TRUNC) == 3))
TOUCHES(sendto_and_recvfrom_need_no_address, "", "rr.ww",
        WITH_SOCKETS(sendto(ends[0], b, 2, 0, NULL, 0) == 2 && recvfrom(ends[1], b + 3, 9, 0, NULL, NULL) == 2))

/* ---- Intrinsics ---- */

#ifdef __x86_64__
#define AVX2_TOUCHES(name, map, ...) \
    TOUCHES_IF(__builtin_cpu_supports("avx2"), __attribute__((target("avx2"))), name, "", map, __VA_ARGS__)

AVX2_TOUCHES(a_wide_load_is_seen, ".rrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrr",
             _mm256_movemask_epi8(_mm256_loadu_si256((const void *)(b + 1))) == 0)
AVX2_TOUCHES(a_wide_store_is_seen, "wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww", _mm256_store_ps((float *)b, _mm256_set1_ps(1)),
             true)
AVX2_TOUCHES(a_streaming_store_is_seen, "wwwwwwwwwwwwwwww", _mm_stream_ps((float *)b, _mm_set1_ps(1)), true)
AVX2_TOUCHES(a_masked_store_writes_only_its_lanes, "....wwww....wwww",
             _mm_maskstore_ps((float *)b, _mm_setr_epi32(1, -1, 0, -1), _mm_set1_ps(1)), true)
AVX2_TOUCHES(a_masked_load_reads_only_its_lanes, "........rrrrrrrr",
             _mm256_movemask_epi8(_mm256_maskload_epi64((long long *)b, _mm256_setr_epi64x(0, -1, 0, 0))) == 0)
AVX2_TOUCHES(a_byte_mask_is_followed, ".ww",
             _mm_maskmoveu_si128(_mm_set1_epi8(1), _mm_setr_epi32(0x808000, 0, 0, 0), b), true)
#endif

/* ---- Reports ---- */

DEATH_TEST_IN(NO_SCHEDULER, a_report_names_the_line_of_the_call, "undeclared read", "\"name\"")
{
    const char *kept = escaped(named_object("name", 8));
    HERE(snprintf(b, sizeof b, "%s", kept));
}

static void split_own_text(void *arg)
{
    (void)arg;
    char text[] = "a,b";
    HERE(strtok(text, ","));
}

DEATH_TEST_IN(ONE_WORKER, unordered_calls_of_strtok_share_its_state, "unordered accesses")
{
    run_pair(split_own_text, split_own_text, NULL);
}

static void roll_and_copy(void *text)
{
    EXPECT(rand() >= 0);
    EXPECT(is_copy(strdup(text), text));
}

TEST_IN(SERIAL, unordered_calls_of_thread_safe_functions_pass) { run_pair(roll_and_copy, roll_and_copy, "ab"); }

TEST_IN(NO_SCHEDULER, the_calls_of_unaudited_code_are_not_checked)
{
    ts_guarded *object = named_object("name", 8);
    test_expect_text(TS_SITE, "the value", escaped(object), "");
    ts_guarded_destroy(object);
}
