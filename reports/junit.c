/* JUnit XML: one test case for each launch, so that a case keeps its name whether it passes or fails. */
#include "base/xml.h"
#include "reports/writer.h"

static void add_case(Writer *writer, xmlNode *suite, const Report *report) {
    static const char *const outcomes[] = {[VERDICT_VERIFIED] = "system-out",
                                           [VERDICT_ACCEPTED] = "skipped",
                                           [VERDICT_INCONCLUSIVE] = "error",
                                           [VERDICT_VIOLATION] = "failure"};
    Arena *arena = writer->arena;
    Verdict verdict = report_verdict(report);
    writer_begin_report(writer, report);
    xmlNode *test = xml_add(suite, "testcase", NULL);
    xml_set(test, "classname", "%s", printable(arena, kernel_in_brief(arena, report)));
    /* Launches that differ only in their parameters' bytes have one description. */
    xml_set(test, "name", "launch %td: %s%s%s", report - writer->reports->at + 1, printable(arena, report->launch),
            report->sweep ? ", " : "", printable(arena, report->sweep));
    xmlNode *outcome = xml_add(test, outcomes[verdict], text_of_report(writer));
    if (verdict == VERDICT_VERIFIED) return;
    xml_set(outcome, "message", "%s", printable(arena, report_headline(arena, report)));
    if (verdict != VERDICT_ACCEPTED) xml_set(outcome, "type", "%s", verdict_name(verdict));
}

void write_junit(Writer *writer) {
    size_t counts[VERDICT_VIOLATION + 1] = {0};
    VEC_EACH (report, *writer->reports) counts[report_verdict(report)]++;
    g_autoptr(xmlDoc) document = xmlNewDoc(BAD_CAST "1.0");
    xmlDocSetRootElement(document, xmlNewDocNode(document, NULL, BAD_CAST "testsuites", NULL));
    xmlNode *suite = xml_add(xmlDocGetRootElement(document), "testsuite", NULL);
    xml_set(suite, "name", "warpspin");
    xml_set(suite, "tests", "%zu", writer->reports->count);
    xml_set(suite, "failures", "%zu", counts[VERDICT_VIOLATION]);
    xml_set(suite, "errors", "%zu", counts[VERDICT_INCONCLUSIVE]);
    xml_set(suite, "skipped", "%zu", counts[VERDICT_ACCEPTED]);
    VEC_EACH (report, *writer->reports) add_case(writer, suite, report);
    WRITE(writer, "%s", xml_to_text(writer->arena, document));
}
