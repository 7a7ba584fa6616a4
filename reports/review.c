/* The output of diff, suggest and mutate. Each has a JSON form, and an outline that serves as text and as Markdown. */
#include "reports/review.h"

#include "base/version.h"
#include "reports/facts.h"
#include "reports/markdown.h"
#include "reports/terminal.h"

enum { REVIEW_JSON_VERSION = 1, LONGEST_QUOTE = 120 };

static const char *const fate_names[] = {"introduced", "fixed", "unconfirmed", "remaining"};
static const char *const outcome_names[] = {"caught", "warned", "survived", "inconclusive"};
static const char *const kind_names[] = {"drop", "arrive", "alter"};

/* Text and Markdown are one outline: a title, and lists under headings. */
typedef struct {
    Writer writer;
    bool is_markdown;
} Outline;

static Outline outline_new(Arena *arena, Format format) {
    return (Outline){{.arena = arena, .out = g_string_new(NULL), .sources.arena = arena}, format == FORMAT_MARKDOWN};
}

static const char *outline_finish(Outline *outline) {
    if (outline->is_markdown) markdown_finish(&outline->writer);
    g_autofree char *text = g_string_free(outline->writer.out, false);
    return arena_strdup(outline->writer.arena, text);
}

static void put_title(Outline *outline, const char *text) {
    Writer *writer = &outline->writer;
    if (writer->out->len) WRITE(writer, "\n");
    if (outline->is_markdown) return WRITE(writer, "## %s\n", markdown_escaped(writer, text));
    put(writer, PLAIN, "%s", text);
    end_line(writer, 4);
}

static void put_heading(Outline *outline, const char *text) {
    Writer *writer = &outline->writer;
    if (outline->is_markdown) return WRITE(writer, "\n### %s\n\n", markdown_escaped(writer, text));
    WRITE(writer, "\n");
    put(writer, PLAIN, "%s:", text);
    end_line(writer, 4);
}

static void put_item(Outline *outline, int depth, const char *text) {
    Writer *writer = &outline->writer;
    if (outline->is_markdown) {
        WRITE(writer, "%*s- %s\n", 2 * depth, "", markdown_escaped(writer, text));
        return markdown_end_block(writer);
    }
    put(writer, PLAIN, "%*s%s", 2 * depth + 2, "", text);
    end_line(writer, 2 * depth + 6);
}

static void put_place(Outline *outline, const Site *site) {
    Writer *writer = &outline->writer;
    Arena *arena = writer->arena;
    const SourceLine *frame = line_to_edit(arena, site);
    const char *place = line_in_brief(arena, site);
    Frames own = site_chain(arena, &(Site){.source = frame}).own;
    if (own.count > 1)
        place = arena_printf(arena, "%s, called from %s", place, frame_in_brief(arena, own.at[own.count - 2]));
    const char *text = frame ? source_statement(&writer->sources, frame) : NULL;
    if (text) text = clipped(arena, text, LONGEST_QUOTE);
    if (text && outline->is_markdown) {
        WRITE(writer, "  - %s: %s\n", markdown_code(writer, place), markdown_code(writer, text));
        markdown_end_block(writer);
    } else if (*place) {
        put_item(outline, 1, text ? arena_printf(arena, "%s | %s", place, text) : place);
    }
}

/* The first fact says what was checked. */
static void put_subject(Outline *outline, const char *label, const Report *report) {
    Facts facts = report_facts(outline->writer.arena, report, true);
    put_item(outline, 0,
             arena_printf(outline->writer.arena, "%s%s%s%s", label, facts.at[0].text, report->launch ? "; " : "",
                          report->launch ? report->launch : ""));
}

static void put_remark(Outline *outline, const FindingSite *remark, const char *ending) {
    put_item(outline, 0, arena_printf(outline->writer.arena, "%s: %s%s", remark->who, remark->what, ending));
    put_place(outline, &remark->site);
}

static void put_finding(Outline *outline, const Finding *finding) {
    put_item(outline, 0,
             arena_printf(outline->writer.arena, "%s: %s [%s]", severity_name(finding->severity), finding->message,
                          kind_name(finding->kind)));
    put_place(outline, headline_site(finding));
}

static void put_notes(Outline *outline, const char *heading, Strings notes) {
    if (notes.count) put_heading(outline, heading);
    VEC_EACH (note, notes) put_item(outline, 0, *note);
}

static void put_obstacles(Outline *outline, const char *heading, const Report *report) {
    if (report->obstacles.count) put_heading(outline, heading);
    VEC_EACH (obstacle, report->obstacles) {
        put_item(outline, 0, obstacle->message);
        put_place(outline, &obstacle->site);
    }
}

static json_t *json_of_remark(Writer *writer, const FindingSite *remark) {
    return json_with_site(writer, &remark->site,
                          json_pack("{so so}", "who", json_text(remark->who), "what", json_text(remark->what)));
}

/* What `check --format json` says of them. */
static json_t *json_of_reports(Arena *arena, const Reports *reports) {
    return json_of_run(&(Writer){.arena = arena, .sources.arena = arena, .reports = reports});
}

static json_t *json_of_report(Arena *arena, const Report *report) {
    Reports reports = {0};
    VEC_PUSH(arena, reports, *report);
    return json_of_reports(arena, &reports);
}

static const char *json_document(Arena *arena, json_t *fields) {
    json_t *document = json_pack("{si ss}", "version", REVIEW_JSON_VERSION, "warpspin", WARPSPIN_VERSION);
    json_object_update_new(document, fields);
    return json_to_text(arena, document);
}

const char *mutant_kind_name(MutantKind kind) { return kind_names[kind]; }
const char *mutant_outcome_name(MutantOutcome outcome) { return outcome_names[outcome]; }

Status mutation_status(const Mutation *mutation) {
    Status status = report_status(&mutation->report);
    return status == STATUS_VERIFIED && mutation->shortfall ? STATUS_INCONCLUSIVE : status;
}

bool finding_is_repeated(const Report *report, const Finding *finding) {
    for (const Finding *earlier = report->findings.at; earlier < finding; earlier++)
        if (findings_are_same(earlier, finding) && g_str_equal(earlier->message, finding->message)) return true;
    return false;
}

Verdict differences_verdict(Arena *arena, const Differences *differences) {
    Reports reports = {0};
    VEC_EACH (difference, *differences) VEC_PUSH(arena, reports, difference->new);
    return reports_verdict(&reports);
}

/* The report in which the findings with that fate lie. */
static const Report *report_with(const Difference *difference, Fate fate) {
    return fate == FATE_FIXED || fate == FATE_UNCONFIRMED ? &difference->old : &difference->new;
}

static json_t *json_of_difference(Arena *arena, const Difference *difference) {
    json_t *changes = json_array();
    json_t *object = json_object();
    for (Fate fate = 0; fate < FATE_COUNT; fate++) {
        const Report *report = report_with(difference, fate);
        json_t *indexes = json_array();
        VEC_EACH (finding, difference->findings[fate])
            json_array_append_new(indexes, json_integer(*finding - report->findings.at));
        json_object_set_new(object, fate_names[fate], indexes);
    }
    VEC_EACH (change, difference->changes) {
        json_t *entry = json_of_remark(&(Writer){.arena = arena}, &change->remark);
        json_object_set_new(entry, "change", json_string(change->change));
        json_array_append_new(changes, entry);
    }
    json_object_update_new(
        object, json_pack("{so so so so}", "changes", changes, "notes", json_of_strings(difference->notes), "old",
                          json_of_report(arena, &difference->old), "new", json_of_report(arena, &difference->new)));
    return object;
}

/* The sites and schedules of the errors that a change brings. One that an earlier launch has shown is left out. */
static void put_new_errors(Outline *outline, const Differences *differences, const Difference *difference) {
    Writer *writer = &outline->writer;
    Reports reports = {0};
    for (const Difference *each = differences->at; each <= difference; each++)
        VEC_PUSH(writer->arena, reports, each->new);
    writer->reports = &reports;
    writer_begin_report(writer, &VEC_LAST(reports));
    VEC_EACH (finding, difference->new.findings) {
        if (!finding_fails(finding) || writer_has_shown(writer, finding)) continue;
        WRITE(writer, "\n");
        (outline->is_markdown ? write_markdown_finding : write_text_finding)(writer, finding);
    }
    writer->reports = NULL;
}

static void put_difference(Outline *outline, const Differences *differences, const Difference *difference) {
    Arena *arena = outline->writer.arena;
    const Report *new = &difference->new;
    Strings counts = {0};
    for (Fate fate = 0; fate < FATE_COUNT; fate++)
        if (fate != FATE_UNCONFIRMED || difference->findings[fate].count)
            VEC_PUSH(arena, counts, arena_printf(arena, "%zu %s", difference->findings[fate].count, fate_names[fate]));
    const char *sweep = new->sweep ? arena_printf(arena, " with %s", new->sweep) : "";
    put_title(outline, arena_printf(arena, "%s -> %s: %s%s: %s", verdict_name(report_verdict(&difference->old)),
                                    verdict_name(report_verdict(new)), kernel_in_brief(arena, new), sweep,
                                    joined(arena, counts, ", ")));
    for (Fate fate = 0; fate < FATE_COUNT; fate++) {
        writer_begin_report(&outline->writer, report_with(difference, fate));
        if (difference->findings[fate].count) put_heading(outline, fate_names[fate]);
        VEC_EACH (finding, difference->findings[fate]) put_finding(outline, *finding);
    }
    put_heading(outline, "protocol");
    VEC_EACH (change, difference->changes) put_remark(outline, &change->remark, "");
    if (!difference->changes.count) put_item(outline, 0, "no change found");
    put_notes(outline, "notes", difference->notes);
    put_obstacles(outline, "not checked in the new kernel", new);
    put_heading(outline, "checked");
    put_subject(outline, "old: ", &difference->old);
    put_subject(outline, "new: ", new);
    put_new_errors(outline, differences, difference);
}

const char *differences_render(Arena *arena, const Differences *differences, Format format) {
    if (format == FORMAT_JSON) {
        json_t *launches = json_array();
        VEC_EACH (difference, *differences) json_array_append_new(launches, json_of_difference(arena, difference));
        const char *verdict = verdict_name(differences_verdict(arena, differences));
        return json_document(arena, json_pack("{ss so}", "verdict", verdict, "launches", launches));
    }
    Outline outline = outline_new(arena, format);
    if (differences->count > 1)
        put_title(&outline,
                  arena_printf(arena, "%s: %s compared", verdict_name(differences_verdict(arena, differences)),
                               counted(arena, differences->count, "launch")));
    VEC_EACH (difference, *differences) put_difference(&outline, differences, difference);
    return outline_finish(&outline);
}

static json_t *json_of_advice(Arena *arena, const Advice *advice) {
    json_t *fixes = json_array();
    VEC_EACH (fix, advice->fixes) {
        json_t *edits = json_array();
        VEC_EACH (edit, fix->edits) json_array_append_new(edits, json_of_remark(&(Writer){.arena = arena}, edit));
        json_array_append_new(
            fixes, json_pack("{sI so so so}", "waits", (json_int_t)fix->waits, "edits", edits, "mends",
                             fix->mends ? json_integer(fix->mends - advice->report.findings.at) : json_null(),
                             "warnings", json_of_strings(fix->warnings)));
    }
    return json_pack("{so sI sI so so}", "fixes", fixes, "tried", (json_int_t)advice->tried, "scenarios",
                     (json_int_t)advice->scenarios, "shortfall", json_text(advice->shortfall), "check",
                     advice->launches.count ? json_of_reports(arena, &advice->launches)
                                            : json_of_report(arena, &advice->report));
}

/* The kernel as it is: its verdict and its errors. */
static Outline outline_of_kernel(Arena *arena, const Report *report, Format format) {
    Outline outline = outline_new(arena, format);
    writer_begin_report(&outline.writer, report);
    put_title(&outline,
              arena_printf(arena, "%s: %s", verdict_name(report_verdict(report)), report_headline(arena, report)));
    VEC_EACH (finding, report->findings)
        if (finding_fails(finding)) put_finding(&outline, finding);
    put_obstacles(&outline, "not checked", report);
    return outline;
}

/* The same for a program. An error that several launches have is listed once. */
static Outline outline_of_program(Arena *arena, const Advice *advice, Format format) {
    const Reports *launches = &advice->launches;
    Outline outline = outline_new(arena, format);
    const char *headline = launches->count > 1 ? run_headline(arena, launches) : report_headline(arena, launches->at);
    put_title(&outline, arena_printf(arena, "%s: %s", verdict_name(reports_verdict(launches)), headline));
    outline.writer.reports = launches;
    Report unchecked = {0};
    const Finding *next = advice->report.findings.at;
    VEC_EACH (report, *launches) {
        writer_begin_report(&outline.writer, report);
        VEC_EACH (finding, report->findings)
            if (!finding_is_repeated(&advice->report, next++) && finding_fails(finding)) put_finding(&outline, finding);
        VEC_EACH (obstacle, report->obstacles)
            if (!writer_has_shown_obstacle(&outline.writer, obstacle)) VEC_PUSH(arena, unchecked.obstacles, *obstacle);
    }
    put_obstacles(&outline, "not checked", &unchecked);
    return outline;
}

static void put_conclusion(Outline *outline, const char *heading, const char *text) {
    put_heading(outline, heading);
    put_item(outline, 0, text);
}

const char *advice_render(Arena *arena, const Advice *advice, Format format) {
    if (format == FORMAT_JSON) return json_document(arena, json_of_advice(arena, advice));
    bool is_program = advice->launches.count;
    Outline outline =
        is_program ? outline_of_program(arena, advice, format) : outline_of_kernel(arena, &advice->report, format);
    VEC_EACH (fix, advice->fixes) {
        put_heading(&outline, arena_printf(arena, "%sfix %td, with %s%s", fix->mends ? "partial " : "",
                                           fix - advice->fixes.at + 1, counted(arena, fix->waits, "new or longer wait"),
                                           is_program ? "" : " in a CTA"));
        if (fix->mends)
            put_item(&outline, 0,
                     arena_printf(arena, "mends \"%s\" at %s; the other errors may stay", fix->mends->message,
                                  line_in_brief(arena, headline_site(fix->mends))));
        VEC_EACH (edit, fix->edits) put_remark(&outline, edit, "");
        VEC_EACH (warning, fix->warnings) put_item(&outline, 0, arena_printf(arena, "new warning: %s", *warning));
    }
    if (advice->shortfall) put_conclusion(&outline, advice->fixes.count ? "no whole fix" : "no fix", advice->shortfall);
    if (advice->fixes.count)
        put_conclusion(&outline, "what was verified",
                       arena_printf(arena, "%s, in %s, after %s; make the edit, then check %s and test its results",
                                    is_program ? "the edited program" : "the edited protocol of this launch",
                                    counted(arena, advice->scenarios, "scenario"),
                                    counted(arena, advice->tried, "attempt"),
                                    is_program ? "a new capture" : "the new PTX"));
    put_heading(&outline, "checked");
    if (!is_program) put_subject(&outline, "", &advice->report);
    VEC_EACH (report, advice->launches) put_subject(&outline, "", report);
    return outline_finish(&outline);
}

static json_t *json_of_mutation(Arena *arena, const Mutation *mutation) {
    json_t *mutants = json_array();
    VEC_EACH (mutant, mutation->mutants) {
        json_t *entry = json_of_remark(&(Writer){.arena = arena}, &mutant->remark);
        json_object_set_new(entry, "edit", json_string(kind_names[mutant->kind]));
        json_object_set_new(entry, "outcome", json_string(outcome_names[mutant->outcome]));
        json_object_set_new(entry, "reason", json_text(mutant->reason));
        json_object_set_new(entry, "skeletons", json_of_strings(mutant->skeletons));
        json_array_append_new(mutants, entry);
    }
    return json_pack("{so so so}", "mutants", mutants, "shortfall", json_text(mutation->shortfall), "check",
                     json_of_report(arena, &mutation->report));
}

/* Those of one kind or, with MUTANT_KINDS, of all. Returns how many. */
static size_t put_mutants(Outline *outline, const Mutation *mutation, const char *heading, MutantOutcome outcome,
                          MutantKind kind) {
    Arena *arena = outline->writer.arena;
    size_t count = 0;
    VEC_EACH (mutant, mutation->mutants) {
        if (mutant->outcome != outcome || (kind != MUTANT_KINDS && mutant->kind != kind)) continue;
        if (!count++) put_heading(outline, heading);
        put_remark(outline, &mutant->remark, mutant->reason ? arena_printf(arena, " [%s]", mutant->reason) : "");
        VEC_EACH (path, mutant->skeletons) put_item(outline, 1, arena_printf(arena, "kept in %s", *path));
    }
    return count;
}

static size_t put_survivors(Outline *outline, const Mutation *mutation) {
    static const char *const lessons[] = {[MUTANT_DROPS] = "survived, so it is redundant in this launch",
                                          [MUTANT_ARRIVES] = "survived, so the sync could be an arrive in this launch",
                                          [MUTANT_ALTERS] = "survived, so this launch does not depend on the operand"};
    size_t count = 0;
    for (MutantKind kind = 0; kind < MUTANT_KINDS; kind++)
        count += put_mutants(outline, mutation, lessons[kind], MUTANT_SURVIVED, kind);
    if (!count) return 0;
    put_conclusion(outline, "before you act on a survivor",
                   "each was verified alone, and two may cover for each other; make one edit, then check again");
    put_item(outline, 0, "an assumption may cover what the PTX ISA asks for; --strict shows that");
    VEC_EACH (finding, mutation->report.findings)
        if (finding->kind == KIND_LAUNCH_TOO_SMALL) put_finding(outline, finding);
    return count;
}

const char *mutation_render(Arena *arena, const Mutation *mutation, Format format) {
    if (format == FORMAT_JSON) return json_document(arena, json_of_mutation(arena, mutation));
    Outline outline = outline_of_kernel(arena, &mutation->report, format);
    Strings counts = {0};
    for (MutantOutcome outcome = 0; outcome < MUTANT_OUTCOMES; outcome++) {
        size_t count = outcome == MUTANT_SURVIVED
                           ? put_survivors(&outline, mutation)
                           : put_mutants(&outline, mutation, outcome_names[outcome], outcome, MUTANT_KINDS);
        VEC_PUSH(arena, counts, arena_printf(arena, "%zu %s", count, outcome_names[outcome]));
    }
    if (mutation->shortfall)
        put_conclusion(&outline, "no mutants", mutation->shortfall);
    else
        put_conclusion(&outline, counted(arena, mutation->mutants.count, "mutant"), joined(arena, counts, ", "));
    put_heading(&outline, "checked");
    put_subject(&outline, "", &mutation->report);
    return outline_finish(&outline);
}
