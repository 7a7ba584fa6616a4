#include "base/xml.h"
#include "reports/render.h"
#include "tests/harness.h"
#include "tests/sample_reports.h"
#include <jansson.h>
#include <libxml/parser.h>
#include <unistd.h>

#define MARKUP "</script><b id=\"x\">&```*a*|[l](u){0};%%@me"

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part)) count++;
    return count;
}

TEST(markdown_of_each_verdict) {
    Reports *reports = REPORTS_OF(sample_violation(arena), sample_inconclusive(arena));
    ASSERT_GOLDEN(reports_render(arena, reports, FORMAT_MARKDOWN, false), "tests/data/reports/two-launches.md");
    const char *verified = reports_render(arena, REPORTS_OF(sample_verified(arena)), FORMAT_MARKDOWN, false);
    CU_ASSERT(g_str_has_prefix(verified, "## verified: pipeline: no error\n"));
    ASSERT_CONTAINS(verified, "    a1-->>a2: after 2\n");
}

TEST(markdown_keeps_markup_as_text) {
    const char *text = reports_render(arena, REPORTS_OF(sample_saying(arena, MARKUP)), FORMAT_MARKDOWN, false);
    ASSERT_CONTAINS(text, "### error: \\</script\\>\\<b id=\"x\"\\>\\&\\`\\`\\`\\*a\\*\\|\\[l\\](u){0};%%@&#8288;me (");
    ASSERT_CONTAINS(text, "````text\n");
    const char *diagram = strstr(text, "sequenceDiagram");
    REQUIRE(diagram);
    diagram = arena_strndup(arena, diagram, (size_t)(strstr(diagram, "\n```\n") - diagram));
    CU_ASSERT_PTR_NULL(strpbrk(diagram, "`\"%&{|"));
    ASSERT_NUMBER(occurrences(diagram, "<"), occurrences(diagram, "<br/>"));
}

static json_t *sarif_run(Arena *arena, const Reports *reports) {
    json_auto_t *log = json_loads(reports_render(arena, reports, FORMAT_SARIF, false), 0, NULL);
    ASSERT_TEXT(json_string_value(json_object_get(log, "version")), "2.1.0");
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
    const char *text = reports_render(arena, REPORTS_OF(sample_saying(arena, "/a b/[l](u){0}")), FORMAT_SARIF, false);
    ASSERT_CONTAINS(text, "\"uri\": \"file:///a%20b/%5Bl%5D%28u%29%7B0%7D\"");
    ASSERT_CONTAINS(text, "\"text\": \"/a b/[l] (u){{0}}");
}

TEST(junit_has_a_case_for_each_launch) {
    Report accepted = sample_violation(arena);
    VEC_EACH (finding, accepted.findings) finding->accepted = true;
    Reports *reports = REPORTS_OF(sample_verified(arena), sample_inconclusive(arena), accepted, sample_violation(arena),
                                  sample_saying(arena, MARKUP "]]>"));
    const char *text = reports_render(arena, reports, FORMAT_JUNIT, false);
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
    const char *page = reports_render(arena, REPORTS_OF(report, sample_saying(arena, MARKUP)), FORMAT_HTML, false);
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

/* The page as a browser has drawn it, after a click on the delayed step. */
static void page_draws_its_schedule(Arena *arena, G_GNUC_UNUSED Diag *diag) {
    Reports *reports = REPORTS_OF(sample_violation(arena), sample_saying(arena, MARKUP));
    const char *click = "<script>document.querySelector('.step.delayed').click();"
                        "document.querySelectorAll('script').forEach((script) => script.remove())</script>";
    const char *page = arena_printf(arena, "%s%s", reports_render(arena, reports, FORMAT_HTML, false), click);
    g_autofree char *address = g_filename_to_uri(temp_file("page.html", page), NULL, NULL);
    /* Chromium does not start as root with its sandbox. */
    Ran ran = RUN_PROGRAM(g_getenv("WARPSPIN_CHROMIUM"), "--headless", "--disable-gpu", "--disable-quic",
                          "--no-first-run", "--disable-background-networking", "--disable-component-update",
                          "--disable-sync", arena_printf(arena, "--user-data-dir=%s", temp_path("profile")),
                          "--dump-dom", address, geteuid() == 0 ? "--no-sandbox" : NULL);
    ASSERT_CONTAINS(ran.out, "<strong>4. warps 4-7: reads TMEM columns 0-31</strong>");
    ASSERT_CONTAINS(ran.out, "<pre>copy(tmem_load, ring.accumulator, sum);</pre>");
    ASSERT_CONTAINS(ran.out, "<td>128 of 160 arrivals</td>");
    ASSERT_CONTAINS(ran.out, "class=\"held\"");
    ASSERT_CONTAINS(ran.out, "&lt;/script&gt;&lt;b id=");
    CU_ASSERT_PTR_NULL(strstr(ran.out, "<b id"));
}

__attribute__((constructor)) static void register_if_there_is_a_browser(void) {
    if (g_getenv("WARPSPIN_CHROMIUM")) test_register(__FILE__, "page_draws_its_schedule", page_draws_its_schedule);
}
