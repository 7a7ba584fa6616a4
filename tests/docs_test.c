/* The reference pages, against the tables in the code. */
#include "extract/program/opcodes.h"
#include "tests/framed.h"

TEST(each_kind_of_finding_has_a_section) {
    const char *page = read_text("docs/findings.md");
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++)
        ASSERT_CONTAINS(page, arena_printf(arena, "\n### `%s`\n\n%s", kind_name(kind), kind_summary(kind)));
    ASSERT_NUMBER(split(arena, page, "\n### `").count - 1, KIND_COUNT);
}

TEST(each_assumption_has_its_row) {
    static const char *const policies[] = {
        [POLICY_ASSUME] = "assume", [POLICY_WARN] = "warn", [POLICY_REPORT] = "report", [POLICY_BY_ARCH] = "by target"};
    const char *page = read_text("docs/assumptions.md");
    Policies strict = policies_default(true);
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++) {
        const AssumptionInfo *info = assumption_info(assumption);
        ASSERT_CONTAINS(page, arena_printf(arena, "\n| A%d | `%s` | %s | %s | %s |", assumption, info->name,
                                           info->meaning, policies[info->policy], policies[strict.of[assumption]]));
    }
    CU_ASSERT_PTR_NULL(strstr(page, arena_printf(arena, "\n| A%d |", ASSUMPTION_END)));
}

#define AS_NAMES(id, names, ...) " " names

TEST(the_table_of_instructions_has_those_that_are_modelled_and_no_others) {
    const char *modelled = OPCODES(AS_NAMES) " ";
    Strings sections = split(arena, read_text("docs/ptx.md"), "\n## Modelled instructions\n");
    REQUIRE(sections.count == 2);
    const char *table = split(arena, sections.at[1], "\n## ").at[0];
    const char *listed = " ";
    Strings rows = split(arena, table, "\n| ");
    VEC_EACH (row, rows) {
        Strings cells = split(arena, *row, " | ");
        if (cells.count < 2) continue;
        Strings pieces = split(arena, cells.at[1], "`");
        for (size_t index = 1; index < pieces.count; index += 2) {
            ASSERT_CONTAINS(modelled, arena_printf(arena, " %s ", pieces.at[index]));
            listed = arena_printf(arena, "%s%s ", listed, pieces.at[index]);
        }
    }
    Strings names = split(arena, modelled, " ");
    VEC_EACH (name, names)
        if (**name && !strstr(*name, "runtime.")) ASSERT_CONTAINS(listed, arena_printf(arena, " %s ", *name));
}
