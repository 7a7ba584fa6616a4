#include "reports/baseline.h"
#include "reports/render.h"
#include "tests/harness.h"
#include "tests/sample_reports.h"
#include <glib.h>

#define SOURCE "tile[i] = 1;\nsync();\nsum += tile[j];\nsum += tile[j];\n"

/* A race between two lines of a file with this text. */
static Report race(Arena *arena, const char *file, const char *source, int write_line, int read_line, int ptx_line) {
    const char *path = temp_file(file, source);
    Report report = sample_verified(arena);
    Finding finding = {.kind = KIND_SHARED_RACE, .message = "a race"};
    const char *write = arena_printf(arena, "%s:%d", path, write_line);
    const char *read = arena_printf(arena, "%s:%d", path, read_line);
    VEC_PUSH(arena, finding.sites, (FindingSite){.site = sample_site(arena, ptx_line, "st.shared.f32", write)});
    VEC_PUSH(arena, finding.sites, (FindingSite){.site = sample_site(arena, ptx_line + 9, "ld.shared.f32", read)});
    VEC_PUSH(arena, report.findings, finding);
    return report;
}

static Report known_race(Arena *arena) { return race(arena, "old/k.cu", SOURCE, 1, 3, 100); }

static Verdict verdict_against(Arena *arena, Diag *diag, Report old, Report new) {
    Baseline baseline = {0};
    REQUIRE(baseline_read(arena, diag, temp_file("accepted.json", baseline_text(arena, REPORTS_OF(old))), &baseline));
    Reports *reports = REPORTS_OF(new);
    baseline_apply(&baseline, reports);
    return reports_verdict(reports);
}

TEST(survives_recompiling_moving_and_shifted_lines) {
    Report moved = race(arena, "new/k.cu", "// added\r\n\r\n    tile[i] = 1;\r\n\tsum += tile[j];", 3, 4, 555);
    FindingSite *sites = moved.findings.at->sites.at, first = sites[0];
    sites[0] = sites[1];
    sites[1] = first;
    sites[0].site.opcode = "ld.shared.v2.f32";
    ASSERT_NUMBER(verdict_against(arena, diag, known_race(arena), moved), VERDICT_ACCEPTED);
}

TEST(does_not_accept_another_finding) {
    Report old = known_race(arena);
    Report others[] = {race(arena, "twin/k.cu", SOURCE, 1, 4, 100),
                       race(arena, "changed/k.cu", "tile[i] = 1;\nsync();\nsum += tile[0];\n", 1, 3, 100),
                       race(arena, "old/other.cu", SOURCE, 1, 3, 100), known_race(arena), known_race(arena)};
    others[3].findings.at->kind = KIND_GLOBAL_RACE;
    others[4].kernel = "another_kernel";
    for (size_t i = 0; i < LENGTH(others); i++)
        ASSERT_NUMBER(verdict_against(arena, diag, old, others[i]), VERDICT_VIOLATION);
    old.findings.at->severity = SEVERITY_WARNING;
    ASSERT_NUMBER(verdict_against(arena, diag, old, known_race(arena)), VERDICT_VIOLATION);
}

TEST(version_1_keeps_accepting_a_read_that_has_become_an_error) {
    Report old = known_race(arena), pending = known_race(arena),
           elsewhere = race(arena, "twin/k.cu", SOURCE, 1, 4, 100);
    old.findings.at->severity = SEVERITY_WARNING, old.findings.at->assumption = ASSUME_READ_THEN_ASYNC_WRITE;
    pending.findings.at->assumption = elsewhere.findings.at->assumption = ASSUME_PENDING_READ_THEN_ASYNC_WRITE;
    ASSERT_NUMBER(verdict_against(arena, diag, old, pending), VERDICT_VIOLATION);
    g_autoptr(GString) text = g_string_new(baseline_text(arena, REPORTS_OF(old)));
    REQUIRE(g_string_replace(text, "\"version\": 2", "\"version\": 1", 1) == 1);
    Baseline baseline = {0};
    REQUIRE(baseline_read(arena, diag, temp_file("old.json", text->str), &baseline));
    Reports *reports = REPORTS_OF(pending, elsewhere);
    baseline_apply(&baseline, reports);
    ASSERT_NUMBER(report_verdict(&reports->at[0]), VERDICT_ACCEPTED);
    ASSERT_NUMBER(report_verdict(&reports->at[1]), VERDICT_VIOLATION);
}

TEST(an_accepted_error_passes_but_is_never_called_verified) {
    Report report = known_race(arena);
    verdict_against(arena, diag, report, report);
    ASSERT_NUMBER(report_status(&report), STATUS_VERIFIED);
    for (Format format = 0; format < FORMAT_COUNT; format++)
        ASSERT_CONTAINS(reports_render(arena, REPORTS_OF(report), format, 0), "accepted");
    const char *text = reports_render(arena, REPORTS_OF(report), FORMAT_TEXT, 0);
    ASSERT_CONTAINS(text, "k.cu:1: accepted error: a race [shared_race]\n");
    ASSERT_CONTAINS(text, "\naccepted: pipeline: no new error, 1 accepted error\n");
    CU_ASSERT_PTR_NULL(strstr(text, "verified"));
    ASSERT_CONTAINS(reports_render(arena, REPORTS_OF(report), FORMAT_JSON, 0), "\"verdict\": \"accepted\"");
    VEC_PUSH(arena, report.obstacles, (Obstacle){.message = "out of time"});
    ASSERT_NUMBER(report_status(&report), STATUS_INCONCLUSIVE);
}

TEST(lists_each_finding_once_in_a_fixed_order) {
    Report a = sample_violation(arena), b = known_race(arena);
    ASSERT_TEXT(baseline_text(arena, REPORTS_OF(a, b, a)), baseline_text(arena, REPORTS_OF(b, a)));
    ASSERT_GOLDEN(baseline_text(arena, REPORTS_OF(a)), "tests/data/reports/baseline.json");
}

TEST(a_bad_file_is_refused_with_its_cause) {
    static const char *const files[][2] = {
        {"{\"version\": 3}", "has version 3, but"},
        {"{\"version\": 1,\n oops}", "b.json:2:5: error: not a baseline"},
        {"{\"version\": 1, \"findings\": []}", "it needs \"version\" and the list \"accepted\""},
        {"{\"version\": 1, \"accepted\": [{\"kind\": \"deadlock\"}]}", "accepted finding 1: "},
    };
    for (size_t i = 0; i < LENGTH(files); i++) {
        *diag = (Diag){0};
        CU_ASSERT_FALSE(baseline_read(arena, diag, temp_file("b.json", files[i][0]), &(Baseline){0}));
        ASSERT_CONTAINS(diag->text, files[i][1]);
    }
    CU_ASSERT(
        baseline_read(arena, diag, temp_file("b.json", "\uFEFF{\"version\":1,\r\n\"accepted\":[]}"), &(Baseline){0}));
}
