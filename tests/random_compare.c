#include "tests/random_compare.h"

#include "tests/framed.h"
#include <glib.h>

/* Some protocols are too large or too racy for a search, and a long run must soon move on from them. */
enum { SECONDS = 20, MIB = 1024, MIB_FOR_FULL_SEARCH = 16, SCENARIOS = 60, SCENARIOS_PAST_ERRORS = 20 };

static const struct {
    const char *name;
    SearchKind search;
    unsigned without, even_if_small;
} setups[SETUPS] = {
    [AS_SHIPPED] = {"default", SEARCH_STALL, 0},
    [WITH_FULL_SEARCH] = {"--search full", SEARCH_FULL, 0},
    [WITHOUT_OUTLINE] = {"no outline", SEARCH_STALL, SHORTCUT_OUTLINE},
    /* Behind the outline, these two would see only one cluster of each kind. */
    [WITHOUT_EQUAL_PARTS] = {"no equal parts", SEARCH_STALL, SHORTCUT_OUTLINE | SHORTCUT_EQUAL_PARTS},
    [WITHOUT_PAIRS] = {"no pairs of clusters", SEARCH_STALL, SHORTCUT_OUTLINE | SHORTCUT_PAIRS},
    [WITHOUT_SLICE] = {"no slice", SEARCH_STALL, SHORTCUT_SLICE},
    [WITHOUT_PEEKS] = {"no peeks", SEARCH_STALL, SHORTCUT_PEEKS},
    [WITHOUT_COUNTS] = {"no merged counts", SEARCH_STALL, SHORTCUT_COUNTS | SHORTCUT_DRAWS},
    [WITHOUT_SPINS] = {"no rejected values", SEARCH_STALL, SHORTCUT_SPINS},
    [WITHOUT_TICKETS] = {"no merged tickets", SEARCH_STALL, SHORTCUT_TICKETS},
    [WITHOUT_LASTS] = {"each cluster last", SEARCH_STALL, SHORTCUT_LASTS},
    /* No protocol is large enough to be searched in excerpts by default. */
    [WITH_EXCERPTS] = {"in excerpts", SEARCH_STALL, 0, SHORTCUT_EXCERPTS},
    [WITHOUT_DRAWS] = {"no draws", SEARCH_STALL, SHORTCUT_DRAWS},
    [WITH_STATUSES] = {"with statuses", SEARCH_STALL, 0, SHORTCUT_STATUSES},
};

const char *setup_name(Setup setup) { return setups[setup].name; }

/* ---- What the file says ---- */

typedef struct {
    const char *kind;
    int lines[2];
    bool is_optional;
} RealFlaw;

typedef struct {
    LaunchFlags launch;
    Policies policies;
    bool is_violation;
    bool turns_undefined;
    VEC(RealFlaw) flaws;
} Expectation;

static void read_command(Arena *arena, Strings words, Expectation *expectation) {
    for (size_t index = 0; index + 1 < words.count; index++) {
        if (!g_str_has_prefix(words.at[index], "--")) continue;
        LaunchFlag flag = {words.at[index] + 2, words.at[index + 1]};
        if (g_str_has_suffix(flag.name, "assume")) {
            REQUIRE(assumption_named(flag.value));
            expectation->policies.of[assumption_named(flag.value)] =
                g_str_equal(flag.name, "assume") ? POLICY_ASSUME : POLICY_REPORT;
        } else {
            VEC_PUSH(arena, expectation->launch, flag);
        }
    }
}

static Expectation read_expectation(Arena *arena, const char *kernel) {
    Expectation expectation = {.policies = policies_default(false)};
    expectation.is_violation = strstr(kernel, "\n// oracle: violation\n");
    REQUIRE(expectation.is_violation || strstr(kernel, "\n// oracle: verified\n"));
    Strings lines = split(arena, kernel, "\n");
    read_command(arena, split(arena, lines.at[0], " "), &expectation);
    VEC_EACH (line, lines) {
        bool is_optional = g_str_has_prefix(*line, "// maybe: ");
        if (!is_optional && !g_str_has_prefix(*line, "// flaw: ")) continue;
        Strings words = split(arena, strchr(*line, ':') + 2, " ");
        REQUIRE(words.count >= 3);
        RealFlaw flaw = {
            words.at[0], {(int)strtol(words.at[1], NULL, 10), (int)strtol(words.at[2], NULL, 10)}, is_optional};
        VEC_PUSH(arena, expectation.flaws, flaw);
        expectation.turns_undefined |= words.count > 3;
    }
    return expectation;
}

/* ---- Findings ---- */

static bool is_race(const char *kind) {
    return g_str_has_suffix(kind, "_race") || g_str_equal(kind, "missing_proxy_fence");
}

static bool names_line(const Finding *finding, int line) {
    VEC_EACH (site, finding->sites)
        if (site->site.ptx_line == line) return true;
    VEC_EACH (waiter, finding->waiters)
        if (waiter->site.ptx_line == line) return true;
    return false;
}

/* Whether the oracle has a flaw of this kind at `line`, or at any of its lines if that is 0. Of a race, the finding
 * must name both lines. */
static bool is_real_at(const Expectation *expectation, const Finding *finding, int line) {
    VEC_EACH (flaw, expectation->flaws) {
        if (!g_str_equal(flaw->kind, kind_name(finding->kind))) continue;
        if (line && flaw->lines[0] != line && flaw->lines[1] != line) continue;
        int named = names_line(finding, flaw->lines[0]) + names_line(finding, flaw->lines[1]);
        if (named >= (is_race(flaw->kind) ? 2 : 1)) return true;
    }
    return false;
}

/* A race or a deadlock names only lines that take part. Other kinds also name bystanders, such as the init. */
static bool is_real(const Expectation *expectation, const Finding *finding) {
    VEC_EACH (site, finding->sites)
        if (is_race(kind_name(finding->kind)) && !is_real_at(expectation, finding, site->site.ptx_line)) return false;
    VEC_EACH (waiter, finding->waiters)
        if (!is_real_at(expectation, finding, waiter->site.ptx_line)) return false;
    return is_real_at(expectation, finding, 0);
}

static const char *finding_text(Arena *arena, const Finding *finding) {
    const char *text = arena_printf(arena, "%s:", kind_name(finding->kind));
    VEC_EACH (site, finding->sites) text = arena_printf(arena, "%s %d", text, site->site.ptx_line);
    VEC_EACH (waiter, finding->waiters) text = arena_printf(arena, "%s %d", text, waiter->site.ptx_line);
    return text;
}

/* After a step with no defined outcome anything may follow. One real error is then enough, or none if the search
 * says that it is not complete. */
static const char *find_false_error(Arena *arena, const Expectation *expectation, const Report *report) {
    const Finding *unreal = NULL;
    bool has_real = false;
    VEC_EACH (finding, report->findings) {
        if (finding->severity != SEVERITY_ERROR) continue;
        has_real |= is_real_at(expectation, finding, 0);
        if (!unreal && !is_real(expectation, finding)) unreal = finding;
    }
    if (!unreal || (expectation->turns_undefined && (has_real || report->obstacles.count))) return NULL;
    return arena_printf(arena, "false %s", finding_text(arena, unreal));
}

static bool is_named_by_error(const Report *report, int line) {
    VEC_EACH (finding, report->findings)
        if (finding->severity == SEVERITY_ERROR && names_line(finding, line)) return true;
    return false;
}

static const char *find_unnamed_race(Arena *arena, const Expectation *expectation, const Report *report) {
    VEC_EACH (flaw, expectation->flaws)
        if (!is_race(flaw->kind) || expectation->turns_undefined) return NULL;
    VEC_EACH (flaw, expectation->flaws)
        if (!flaw->is_optional &&
            (!is_named_by_error(report, flaw->lines[0]) || !is_named_by_error(report, flaw->lines[1])))
            return arena_printf(arena, "unnamed %s: %d %d", flaw->kind, flaw->lines[0], flaw->lines[1]);
    return NULL;
}

static Comparison disagreement(const char *reason) { return (Comparison){SETUP_DISAGREES, reason}; }

static Comparison compare_report(Arena *arena, const Expectation *expectation, const Report *report, bool exhaustive) {
    /* A counterexample that does not replay is no verdict at all. */
    VEC_EACH (obstacle, report->obstacles)
        if (strstr(obstacle->message, "internal error") || strstr(obstacle->message, "a fault in warpspin"))
            return disagreement(arena_printf(arena, "internal error: %s", obstacle->message));
    Status status = report_status(report);
    if (status == STATUS_INCONCLUSIVE) return (Comparison){SETUP_INCONCLUSIVE, report->obstacles.at[0].message};
    if (status == STATUS_VERIFIED && expectation->is_violation)
        return disagreement(
            arena_printf(arena, "missed %s:", expectation->flaws.count ? expectation->flaws.at[0].kind : "violation"));
    if (expectation->is_violation && !expectation->flaws.count) return (Comparison){SETUP_AGREES, NULL};
    const char *reason = find_false_error(arena, expectation, report);
    if (reason) return disagreement(reason);
    reason = exhaustive ? find_unnamed_race(arena, expectation, report) : NULL;
    if (!reason) return (Comparison){SETUP_AGREES, NULL};
    /* A report that says what it left out does not claim to name every race. */
    return report->obstacles.count ? (Comparison){SETUP_INCONCLUSIVE, report->obstacles.at[0].message}
                                   : disagreement(reason);
}

Comparison compare_with_oracle(Arena *arena, const char *kernel, Setup setup, bool exhaustive) {
    Expectation expectation = read_expectation(arena, kernel);
    CheckOptions options = check_default_options();
    options.policies = expectation.policies;
    options.search = setups[setup].search;
    options.without = setups[setup].without;
    options.even_if_small = setups[setup].even_if_small;
    options.exhaustive = exhaustive;
    options.jobs = 1;
    options.timeout_seconds = SECONDS;
    options.memory_mib = setup == WITH_FULL_SEARCH ? MIB_FOR_FULL_SEARCH : MIB;
    options.max_scenarios = exhaustive && expectation.is_violation ? SCENARIOS_PAST_ERRORS : SCENARIOS;

    Diag *diag = NEW(arena, Diag);
    Launch *launch = NEW(arena, Launch);
    Subject subject = {.module = ptx_parse(arena, diag, "protocol.ptx", kernel, strlen(kernel)), .launch = launch};
    if (subject.module) subject.kernel = ptx_find_kernel(diag, subject.module, NULL);
    Report report;
    int64_t start = g_get_monotonic_time();
    if (!subject.kernel || !launch_complete(arena, diag, launch, &expectation.launch, subject.module, subject.kernel) ||
        !check_subject(arena, diag, &subject, &options, &report))
        return disagreement(arena_printf(arena, "refused: %s", diag->text));
    /* A verdict takes these kernels milliseconds. Only a search past errors, in many orders of a racy flag, is slow. */
    bool is_past_errors = exhaustive && report_status(&report) == STATUS_VIOLATION;
    if (g_get_monotonic_time() - start >= SECONDS * G_USEC_PER_SEC && !is_past_errors)
        return disagreement(RAN_OUT_OF_TIME);
    return compare_report(arena, &expectation, &report, exhaustive);
}
