#include "base/xml.h"
#include "reports/render.h"
#include "tests/harness.h"
#include "tests/sample_reports.h"
#include <jansson.h>
#include <libxml/parser.h>

#define MARKUP "</script><b id=\"x\">&```*a*|[l](u){0};%%@me"

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part)) count++;
    return count;
}

TEST(markdown_of_each_verdict) {
    Reports *reports = REPORTS_OF(sample_violation(arena), sample_inconclusive(arena));
    ASSERT_GOLDEN(reports_render(arena, reports, FORMAT_MARKDOWN, 0), "tests/data/reports/two-launches.md");
    const char *verified = reports_render(arena, REPORTS_OF(sample_verified(arena)), FORMAT_MARKDOWN, 0);
    CU_ASSERT(g_str_has_prefix(verified, "## verified: pipeline: no error\n"));
    ASSERT_CONTAINS(verified, "    a1-->>a2: after 2\n");
}

TEST(markdown_keeps_markup_as_text) {
    const char *text = reports_render(arena, REPORTS_OF(sample_saying(arena, MARKUP)), FORMAT_MARKDOWN, 0);
    ASSERT_CONTAINS(text, "### error: `</script><b` id=\"x\"\\>\\&\\`\\`\\`\\*a\\*\\|\\[l\\](u){0};%%@&#8288;me (");
    ASSERT_CONTAINS(text, "````text\n");
    const char *diagram = strstr(text, "sequenceDiagram");
    REQUIRE(diagram);
    diagram = arena_strndup(arena, diagram, (size_t)(strstr(diagram, "\n```\n") - diagram));
    CU_ASSERT_PTR_NULL(strpbrk(diagram, "`\"%&{|"));
    ASSERT_NUMBER(occurrences(diagram, "<"), occurrences(diagram, "<br/>"));
}

TEST(markdown_puts_code_into_spans) {
    const char *text =
        reports_render(arena, REPORTS_OF(sample_saying(arena, "see full[1], k.cu:4 and (a_b).")), FORMAT_MARKDOWN, 0);
    ASSERT_CONTAINS(text, "### error: see `full[1]`, `k.cu:4` and (`a_b`). (");
}

/* Each of its findings stands at lines of its own. */
static Report sample_of_sweep(Arena *arena, int index) {
    Report report = sample_violation(arena);
    report.sweep = arena_printf(arena, "--arg 2=%d", index);
    VEC_EACH (finding, report.findings) finding->sites.at[0].site.ptx_line += 1000 * index;
    return report;
}

TEST(markdown_fits_into_a_comment_and_says_what_it_leaves_out) {
    Reports same = {0};
    Reports distinct = {0};
    for (int index = 0; index < 100; index++) {
        VEC_PUSH(arena, same, sample_of_sweep(arena, 0));
        VEC_PUSH(arena, distinct, sample_of_sweep(arena, index));
    }
    const char *text = reports_render(arena, &same, FORMAT_MARKDOWN, 0);
    ASSERT_NUMBER(occurrences(text, "### error"), 2);
    CU_ASSERT_PTR_NULL(strstr(text, "Left out"));
    text = reports_render(arena, &distinct, FORMAT_MARKDOWN, 0);
    CU_ASSERT(strlen(text) > 60000 && strlen(text) <= 65536);
    ASSERT_NUMBER(occurrences(text, "```") % 2, 0);
    CU_ASSERT(g_regex_match_simple("\\*\\*Left out, .* the last \\d+ items .* and \\d+ diagrams\\..*\n$", text, 0, 0));
}

static json_t *sarif_run(Arena *arena, const Reports *reports) {
    json_auto_t *log = json_loads(reports_render(arena, reports, FORMAT_SARIF, 0), 0, NULL);
    ASSERT_TEXT(json_string_value(json_object_get(log, "version")), "2.1.0");
    ASSERT_CONTAINS(json_string_value(json_object_get(log, "$schema")), "sarif-schema-2.1.0.json");
    return json_incref(json_array_get(json_object_get(log, "runs"), 0));
}

TEST(sarif_has_a_thread_flow_for_each_actor) {
    json_auto_t *run = sarif_run(arena, REPORTS_OF(sample_violation(arena), sample_violation(arena)));
    const char *rule, *level, *uri, *actor, *importance;
    int line, order, index;
    json_t *threads;
    REQUIRE(json_unpack(run, "{s[{ss si ss s[{s{s{ss} s{si}}}] s[{so}]}]}", "results", "ruleId", &rule, "ruleIndex",
                        &index, "level", &level, "locations", "physicalLocation", "artifactLocation", "uri", &uri,
                        "region", "startLine", &line, "codeFlows", "threadFlows", &threads) == 0);
    ASSERT_NUMBER(json_array_size(json_object_get(run, "results")), 3);
    json_t *rules = json_object_get(json_object_get(json_object_get(run, "tool"), "driver"), "rules");
    ASSERT_TEXT(json_string_value(json_object_get(json_array_get(rules, index), "id")), rule);
    ASSERT_TEXT(rule, "tmem_use_after_dealloc");
    ASSERT_TEXT(level, "error");
    ASSERT_TEXT(uri, "tests/data/reports/kernel.cu");
    ASSERT_NUMBER(line, 10);
    ASSERT_NUMBER(json_array_size(threads), 4);
    REQUIRE(json_unpack(json_array_get(threads, 2), "{ss s[{} {si ss}]}", "id", &actor, "locations", "executionOrder",
                        &order, "importance", &importance) == 0);
    ASSERT_TEXT(actor, "warps 4-7");
    ASSERT_NUMBER(order, 4);
    ASSERT_TEXT(importance, "essential");
}

TEST(sarif_describes_its_rules_and_makes_no_result_of_an_accepted_finding) {
    Report report = sample_violation(arena);
    report.findings.at[0].accepted = true;
    VEC_PUSH(arena, report.findings.at[1].causes,
             (FindingSite){sample_site(arena, 9, "bra", "k.cu:33"), "warp 0", "returns"});
    json_auto_t *run = sarif_run(arena, REPORTS_OF(report));
    const char *description, *help, *markdown, *message;
    int accepted, line;
    REQUIRE(json_unpack(run, "{s{s{s[{s{ss} s{ss ss}}]}} s{si} s[{s{ss} s[{s{s{si}}}]} {} !]}", "tool", "driver",
                        "rules", "fullDescription", "text", &description, "help", "text", &help, "markdown", &markdown,
                        "properties", "accepted", &accepted, "results", "message", "text", &message, "locations",
                        "physicalLocation", "region", "startLine", &line) == 0);
    ASSERT_CONTAINS(description, "Some warps wait for ever. To mend it, make");
    ASSERT_CONTAINS(help, "warpspin explain deadlock");
    ASSERT_CONTAINS(markdown, "| Cause | Usual fix |");
    ASSERT_CONTAINS(message, "Cause: warp 0: returns. Help: ");
    ASSERT_NUMBER(accepted, 1);
    ASSERT_NUMBER(line, 33);
}

TEST(sarif_does_not_pass_an_unfinished_check) {
    json_auto_t *run = sarif_run(arena, REPORTS_OF(sample_inconclusive(arena)));
    int successful;
    const char *reason;
    REQUIRE(json_unpack(run, "{s[{sb s[{s{ss}}]}]}", "invocations", "executionSuccessful", &successful,
                        "toolExecutionNotifications", "message", "text", &reason) == 0);
    CU_ASSERT_FALSE(successful);
    ASSERT_TEXT(reason, "this copy mode is not modelled");
}

TEST(sarif_escapes_paths_links_and_placeholders) {
    const char *text = reports_render(arena, REPORTS_OF(sample_saying(arena, "/a b/[l](u){0}")), FORMAT_SARIF, 0);
    ASSERT_CONTAINS(text, "\"uri\": \"file:///a%20b/%5Bl%5D%28u%29%7B0%7D\"");
    ASSERT_CONTAINS(text, "\"text\": \"/a b/[l] (u){{0}}");
}

TEST(junit_has_a_case_for_each_launch) {
    Report accepted = sample_violation(arena);
    VEC_EACH (finding, accepted.findings) finding->accepted = true;
    Reports *reports = REPORTS_OF(sample_verified(arena), sample_inconclusive(arena), accepted, sample_violation(arena),
                                  sample_saying(arena, MARKUP "]]>"));
    const char *text = reports_render(arena, reports, FORMAT_JUNIT, 0);
    g_autoptr(xmlDoc) document = xmlReadMemory(text, (int)strlen(text), NULL, NULL, 0);
    REQUIRE(document);
    ASSERT_CONTAINS(text, "tests=\"5\" failures=\"2\" errors=\"1\" skipped=\"1\"");
    const char *outcomes[][2] = {{"system-out", "verified: "},
                                 {"error", "is not modelled"},
                                 {"skipped", "accepted error: "},
                                 {"failure", "schedule:"},
                                 {"failure", "error: " MARKUP "]]>"}};
    size_t seen = 0;
    XML_EACH (test, xmlFirstElementChild(xmlDocGetRootElement(document))) {
        REQUIRE(seen < LENGTH(outcomes));
        ASSERT_TEXT((const char *)xmlFirstElementChild(test)->name, outcomes[seen][0]);
        ASSERT_CONTAINS(xml_content(arena, test), outcomes[seen++][1]);
    }
    ASSERT_NUMBER(seen, LENGTH(outcomes));
}

TEST(html_holds_its_data_as_inert_json) {
    Report report = sample_violation(arena);
    report.findings.at[0].sites.at[0].site.ptx_line = 2;
    report.ptx_path = temp_file("k.ptx", "{\n\ttcgen05.dealloc %r1, 512;\n}\n");
    const char *page = reports_render(arena, REPORTS_OF(report, sample_saying(arena, MARKUP)), FORMAT_HTML, 0);
    ASSERT_NUMBER(occurrences(page, "</script>"), 2);
    CU_ASSERT_PTR_NULL(strstr(page, "<b id"));
    json_auto_t *run = json_loads(strchr(strstr(page, "id=\"report\""), '{'), JSON_DISABLE_EOF_CHECK, NULL);
    const char *ptx, *source, *message;
    REQUIRE(json_unpack(run, "{s[{s[{ss s[{} {ss}]}]} {} {} {ss}]}", "findings", "sites", "ptx_text", &ptx, "source",
                        "text", &source, "message", &message) == 0);
    ASSERT_TEXT(ptx, "tcgen05.dealloc %r1, 512;");
    ASSERT_CONTAINS(source, "tile < tiles) allocator.free");
    ASSERT_TEXT(message, MARKUP);
}
