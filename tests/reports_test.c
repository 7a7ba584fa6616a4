#include "base/version.h"
#include "reports/render.h"
#include "reports/wording.h"
#include "tests/framed.h"
#include "tests/sample_reports.h"
#include <glib.h>
#include <jansson.h>
#include <sys/stat.h>

static const char *text_of(Arena *arena, Report report) {
    return reports_render(arena, REPORTS_OF(report), FORMAT_TEXT, 0);
}

static const char *text_at(Arena *arena, const char *places) {
    Report report = sample_violation(arena);
    report.findings.at[0].sites.at[0].site = sample_site(arena, 5, "bar.sync", places);
    return reports_render(arena, REPORTS_OF(report), FORMAT_TEXT, IN_FULL);
}

static long widest_line(Arena *arena, const char *text) {
    Strings lines = split(arena, text, "\n");
    long widest = 0;
    VEC_EACH (line, lines) widest = MAX(widest, g_utf8_strlen(*line, -1));
    return widest;
}

TEST(errors_beat_obstacles_and_warnings_change_nothing) {
    Report report = sample_violation(arena);
    VEC_PUSH(arena, report.obstacles, (Obstacle){.message = "out of time"});
    ASSERT_NUMBER(report_status(&report), STATUS_VIOLATION);
    VEC_EACH (finding, report.findings) finding->severity = SEVERITY_WARNING;
    ASSERT_NUMBER(report_status(&report), STATUS_INCONCLUSIVE);
    report.obstacles.count = 0;
    ASSERT_NUMBER(report_status(&report), STATUS_VERIFIED);
}

TEST(a_run_has_the_worst_verdict_of_its_launches) {
    Report good = sample_verified(arena), open = sample_inconclusive(arena), bad = sample_violation(arena);
    ASSERT_NUMBER(reports_verdict(REPORTS_OF(good, good)), VERDICT_VERIFIED);
    ASSERT_NUMBER(reports_verdict(REPORTS_OF(open, good)), VERDICT_INCONCLUSIVE);
    ASSERT_NUMBER(reports_verdict(REPORTS_OF(good, bad, open)), VERDICT_VIOLATION);
    ASSERT_NUMBER(reports_verdict(&(Reports){0}), VERDICT_INCONCLUSIVE);
}

TEST(text_of_each_verdict) {
    ASSERT_GOLDEN(text_of(arena, sample_violation(arena)), "tests/data/reports/violation.txt");
    ASSERT_GOLDEN(text_of(arena, sample_inconclusive(arena)), "tests/data/reports/inconclusive.txt");
    CU_ASSERT(g_str_has_prefix(text_of(arena, sample_verified(arena)), "verified: pipeline: no error\n"));
}

TEST(a_sweep_names_its_smallest_failure_and_tells_each_finding_once) {
    Reports *reports = REPORTS_OF(sample_verified(arena), sample_violation(arena), sample_violation(arena));
    for (int i = 0; i < 3; i++) reports->at[i].sweep = arena_printf(arena, "--arg 3=%d", i);
    const char *text = reports_render(arena, reports, FORMAT_TEXT, 0);
    CU_ASSERT(g_str_has_suffix(
        text, "violation: 3 launches: 2 with a violation, 1 verified; the smallest that fails is --arg 3=1\n"));
    ASSERT_CONTAINS(text, "5 warps wait for ever (as above) [deadlock]");
    CU_ASSERT_PTR_EQUAL(strstr(text, "schedule:"), g_strrstr(text, "schedule:"));
}

TEST(a_kernel_inside_a_library_is_reported_at_its_body) {
    const char *text = text_at(arena, "/x/include/cutlass/device_kernel.h:123>/x/include/cutlass/gemm/kernel.hpp:40>"
                                      "/x/include/cutlass/gemm/mainloop.hpp:7>/x/include/cutlass/arch/barrier.h:300");
    CU_ASSERT(g_str_has_prefix(text, "/x/include/cutlass/gemm/mainloop.hpp:7: error: "));
    ASSERT_CONTAINS(text, "| in /x/include/cutlass/gemm/mainloop.hpp:7\n        | via barrier.h:300\n");
}

TEST(a_statement_is_quoted_whole) {
    const char *path = temp_file("k.cu", "asm(\"bar.sync %0;\" // why\n    :: \"r\"(id));\nnext();\n");
    ASSERT_CONTAINS(text_at(arena, arena_printf(arena, "%s:1", path)), "1 | asm(\"bar.sync %0;\" :: \"r\"(id));\n");
}

TEST(text_fits_its_width_and_loses_no_word) {
    g_autofree char *spaces = g_strnfill(100, ' ');
    g_autoptr(GString) words = g_string_new(spaces);
    g_string_replace(words, " ", "w\u00f6rd ", 0);
    g_string_append(words, "end");
    Reports *reports = REPORTS_OF(sample_violation(arena));
    reports->at[0].findings.at[0].message = words->str;
    reports->at[0].findings.at[0].schedule.at[0].what = words->str;
    const char *text = reports_render(arena, reports, FORMAT_TEXT, 0);
    CU_ASSERT(widest_line(arena, text) <= 120);
    ASSERT_CONTAINS(text, arena_printf(arena, "error: [tmem_use_after_dealloc] %s\n", words->str));
    CU_ASSERT(widest_line(arena, reports_render(arena, reports, FORMAT_TEXT, IN_FULL)) > 500);
}

TEST(a_long_path_stays_on_one_line_with_its_label_and_its_kind) {
    g_autofree char *folder = g_strnfill(130, 'd');
    Report report = sample_violation(arena);
    report.findings.at[0].sites.at[0].site =
        sample_site(arena, 5, "bar.sync", arena_printf(arena, "/%s/my k.cu:3", folder));
    CU_ASSERT(g_str_has_prefix(text_of(arena, report),
                               arena_printf(arena, "/%s/my k.cu:3: error: [tmem_use_after_dealloc]\n", folder)));
}

TEST(a_warning_takes_a_few_lines_unless_the_report_is_verbose) {
    Report report = sample_violation(arena);
    report.findings.count = 1;
    report.findings.at[0].severity = SEVERITY_WARNING;
    const char *text = text_of(arena, report);
    CU_ASSERT(split(arena, split(arena, text, "\n\n").at[0], "\n").count <= 5);
    ASSERT_CONTAINS(text, "  help: ");
    ASSERT_CONTAINS(reports_render(arena, REPORTS_OF(report), FORMAT_TEXT, IN_FULL), "  schedule:\n");
}

TEST(an_obstacle_is_told_once) {
    Report report = sample_inconclusive(arena);
    VEC_PUSH(arena, report.obstacles,
             (Obstacle){report.obstacles.at[0].message, sample_site(arena, 9, "ld", "k.cu:77")});
    const char *text = reports_render(arena, REPORTS_OF(report, report), FORMAT_TEXT, 0);
    CU_ASSERT_PTR_EQUAL(strstr(text, "is not modelled"), g_strrstr(text, "is not modelled"));
    ASSERT_CONTAINS(text, "also at: k.cu:77\n");
    ASSERT_CONTAINS(text, "not checked: 3 obstacles, as above\n");
}

TEST(every_format_says_what_was_checked) {
    Report report = sample_violation(arena);
    report.arguments = "--arg 2=77";
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        const char *text = reports_render(arena, REPORTS_OF(report), format, 0);
        const char *parts[] = {"kernel.ptx", "pipeline", "2=77", WARPSPIN_VERSION};
        for (size_t index = 0; index < LENGTH(parts); index++) ASSERT_CONTAINS(text, parts[index]);
    }
}

TEST(a_projects_own_include_folder_is_not_a_library) {
    const char *text = text_at(arena, "/p/src/../include/mine/k.cuh:3>/usr/local/cuda/include/cuda_fp16.hpp:9");
    CU_ASSERT(g_str_has_prefix(text, "/p/include/mine/k.cuh:3: error: "));
}

TEST(without_line_info_the_ptx_line_is_the_place) {
    CU_ASSERT(g_str_has_prefix(text_at(arena, NULL), "kernel.ptx:5: error: "));
    CU_ASSERT(g_str_has_prefix(text_at(arena, "k.cu:0"), "kernel.ptx:5: error: "));
}

TEST(source_is_quoted_however_it_was_saved) {
    const char *path = temp_file("caf\u00e9 k.cu", "\uFEFFfirst();\r\n\tlast(a,\tb);");
    const char *text = text_at(arena, arena_printf(arena, "%s:1>%s:2>%s:3", path, path, path));
    ASSERT_CONTAINS(text, "      1 | first();\n");
    ASSERT_CONTAINS(text, "      2 | last(a, b);\n");
    ASSERT_CONTAINS(text, "k.cu:3\n        | PTX line 5");
}

TEST(source_is_found_beside_the_ptx_and_a_pipe_is_not_read) {
    temp_file("beside.cu", "here();\n");
    REQUIRE(mkfifo(temp_path("pipe.cu"), 0600) == 0);
    Sources sources = {.arena = arena, .ptx_path = temp_path("k.ptx")};
    ASSERT_TEXT(source_text(&sources, "beside.cu", 1), "here();");
    CU_ASSERT_PTR_NULL(source_text(&sources, "pipe.cu", 1));
}

TEST(colour_adds_only_escapes) {
    Reports *reports = REPORTS_OF(sample_violation(arena));
    const char *coloured = reports_render(arena, reports, FORMAT_TEXT, IN_COLOUR);
    ASSERT_CONTAINS(coloured, "\033[1;31merror:\033[0m ");
    g_autoptr(GRegex) escape = g_regex_new("\033\\[[0-9;]*m", 0, 0, NULL);
    g_autofree char *stripped = g_regex_replace_literal(escape, coloured, -1, 0, "", 0, NULL);
    ASSERT_TEXT(stripped, text_of(arena, reports->at[0]));
}

TEST(no_format_passes_on_control_characters_or_broken_utf8) {
    Reports *reports =
        REPORTS_OF(sample_saying(arena, "a\033[2J\r\a\xc2\x9b\xff\xe2\x80\xaez\xe2\x80\xac\nverified: forged"));
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        const char *text = reports_render(arena, reports, format, 0);
        CU_ASSERT(g_utf8_validate(text, -1, NULL));
        CU_ASSERT_PTR_NULL(strpbrk(text, "\033\r\a"));
        CU_ASSERT_PTR_NULL(strstr(text, "\xc2\x9b"));
        CU_ASSERT_PTR_NULL(g_utf8_strchr(text, -1, 0x202E));
        CU_ASSERT_PTR_NULL(strstr(text, "\nverified"));
    }
}

TEST(json_keeps_the_contract) {
    Reports *reports = REPORTS_OF(sample_inconclusive(arena), sample_violation(arena));
    json_auto_t *run = json_loads(reports_render(arena, reports, FORMAT_JSON, 0), 0, NULL);
    const char *verdict, *kind, *severity, *file, *first_verdict;
    int version, launch, ptx_line, line, caller_line;
    REQUIRE(json_unpack(run, "{si ss s[{ss ss si s[{si s[{ss si} {si}]}]}] s[{ss}]}", "version", &version, "verdict",
                        &verdict, "findings", "kind", &kind, "severity", &severity, "launch", &launch, "sites",
                        "ptx_line", &ptx_line, "source", "file", &file, "line", &line, "line", &caller_line, "launches",
                        "verdict", &first_verdict) == 0);
    ASSERT_NUMBER(version, 1);
    ASSERT_TEXT(verdict, "violation");
    ASSERT_TEXT(first_verdict, "inconclusive");
    ASSERT_TEXT(kind, "tmem_use_after_dealloc");
    ASSERT_TEXT(severity, "error");
    ASSERT_NUMBER(launch, 1);
    ASSERT_NUMBER(ptx_line, 812);
    ASSERT_CONTAINS(file, "tmem_allocator_sm100.hpp");
    ASSERT_NUMBER(line, 97);
    ASSERT_NUMBER(caller_line, 10);
    ASSERT_NUMBER(json_array_size(json_object_get(run, "findings")), 3);
}

TEST(json_replaces_only_the_bytes_that_it_cannot_hold) {
    const char *text = reports_render(arena, REPORTS_OF(sample_saying(arena, "\"\u00e9\n\xff")), FORMAT_JSON, 0);
    json_auto_t *run = json_loads(text, 0, NULL);
    const char *message;
    REQUIRE(json_unpack(run, "{s[{ss}]}", "findings", "message", &message) == 0);
    ASSERT_TEXT(message, "\"\u00e9\n\uFFFD");
}

TEST(a_kernel_is_named_with_its_first_template_argument) {
    ASSERT_TEXT(kernel_in_brief(arena, &(Report){.kernel = "_ZN3lib6launchINS_4GemmIfLi4EEEEEvT_"}),
                "lib::launch<lib::Gemm<...>>");
    ASSERT_TEXT(kernel_in_brief(arena, &(Report){.kernel = "_Z4scanIfLi4EEvv"}), "scan<float, ...>");
    ASSERT_TEXT(kernel_in_brief(arena, &(Report){.kernel = "_Z4scanPf"}), "scan");
}
