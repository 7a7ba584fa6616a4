#include "cli/commands.h"
#include "cli/spelling.h"
#include "reports/help.h"
#include <glib.h>
#include <stdio.h>

static void print_help(void) {
    puts("usage: warpspin explain KIND|ASSUMPTION\n\n"
         "Says what a kind of finding or an assumption means, and what to change.\n\n"
         "examples:\n"
         "  warpspin explain shared_race\n"
         "  warpspin explain A17\n"
         "  warpspin explain duplicate-writes\n\n"
         "kinds:");
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++) printf("  %-28s%s\n", kind_name(kind), kind_summary(kind));
}

static void print_assumption(Assumption assumption) {
    static const char *const outcomes[] = {
        [POLICY_ASSUME] = "no finding; the report lists the assumption",
        [POLICY_WARN] = "a warning",
        [POLICY_REPORT] = "an error, or an inconclusive verdict",
        [POLICY_BY_ARCH] = "no finding below sm_70; from there an error, or a warning between volatile accesses"};
    const AssumptionInfo *info = assumption_info(assumption);
    printf("A%u, %s\n\nIt assumes that %s.\n\n", assumption, info->name, info->meaning);
    printf("By default, code that needs it gets %s.\n", outcomes[info->policy]);
    printf("With --strict it gets %s.\n", outcomes[policies_default(true).of[assumption]]);
    printf("--assume %s accepts such code, and --no-assume %s does not.\n", info->name, info->name);
    const char *remedy = assumption_remedy(assumption);
    if (remedy) printf("\nTo do without it, %s.\n", remedy);
}

static bool explain(Arena *arena, Diag *diag, const char *topic) {
    Strings names = {0};
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++) {
        VEC_PUSH(arena, names, kind_name(kind));
        if (!g_str_equal(topic, kind_name(kind))) continue;
        printf("%s\n\n%s\n", topic, kind_manual(arena, kind));
        return true;
    }
    if (assumption_named(topic)) {
        print_assumption(assumption_named(topic));
        return true;
    }
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        VEC_PUSH(arena, names, assumption_info(assumption)->name);
    return diag_error(diag, NOWHERE,
                      "'%s' is no kind of finding and no assumption%s; `warpspin explain --help` lists the kinds, and "
                      "the assumptions are A1 to A%d",
                      topic, did_you_mean(arena, topic, "", names), ASSUMPTION_END - 1);
}

int explain_command(int argc, char **argv) {
    if (argc == 2 && (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h"))) {
        print_help();
        return EXIT_SUCCESS;
    }
    Arena *arena = arena_new();
    Diag diag = {0};
    if (argc == 2)
        explain(arena, &diag, argv[1]);
    else
        diag_error(&diag, NOWHERE, "explain takes one kind of finding or one assumption: warpspin explain deadlock");
    arena_free(arena);
    return diag.failed ? command_failed(&diag) : EXIT_SUCCESS;
}
