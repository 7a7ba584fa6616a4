/* From a skeleton to a plan: its parts, conflicts, processes, phases and loops. */
#include "analysis/plan.h"
#include "tests/framed.h"

static const Survey *surveyed(Arena *arena, Diag *diag, const char *flags, const char *body) {
    Policies *policies = NEW(arena, Policies);
    *policies = policies_default(false);
    Survey *survey = NEW(arena, Survey);
    *survey = survey_grid(arena, framed_skeleton(arena, diag, flags, body), policies);
    return survey;
}

static const Plan *planned(Arena *arena, Diag *diag, const char *flags, const char *body) {
    const Survey *survey = surveyed(arena, diag, flags, body);
    REQUIRE(survey->parts.count == 1);
    return plan_part(arena, survey, survey->parts.at, false);
}

static bool may_find(Arena *arena, Diag *diag, FindingKind kind, const char *body) {
    const Plan *plan = planned(arena, diag, "--block 64", body);
    VEC_EACH (conflict, plan->conflicts)
        for (const Demand *demand = plan->rules.at[conflict->rule].demands; demand->knowledge; demand++)
            if (demand->kind == kind) return true;
    return false;
}

TEST(ctas_share_a_model_only_if_they_interact) {
    const char *own_word = "mad.wide.u32 %rd0, %cta, 4, %out; @%t0 st.global.u32 [%rd0], %t; bar.sync 0;";
    const Survey *apart = surveyed(arena, diag, "--block 64 --grid 3", own_word);
    REQUIRE(apart->parts.count == 3);
    CU_ASSERT(survey_fingerprint(apart, &apart->parts.at[0]) == survey_fingerprint(apart, &apart->parts.at[2]));
    const Survey *unlike = surveyed(arena, diag, "--block 64 --grid 2", "@%c0 bar.sync 0;");
    REQUIRE(unlike->parts.count == 2);
    CU_ASSERT(survey_fingerprint(unlike, &unlike->parts.at[0]) != survey_fingerprint(unlike, &unlike->parts.at[1]));
    const Survey *racing = surveyed(arena, diag, "--block 64 --grid 2", "@%t0 st.global.u32 [%out], %cta;");
    ASSERT_NUMBER(VEC_LAST(racing->parts).count, 2);
}

TEST(a_conflict_takes_common_bytes_and_a_write) {
    CU_ASSERT(may_find(arena, diag, KIND_SHARED_RACE, "st.shared.u32 [%own], %t; ld.shared.u8 %r0, [%other+3];"));
    CU_ASSERT(!may_find(arena, diag, KIND_SHARED_RACE, "st.shared.u16 [%own], %t; ld.shared.u8 %r0, [%other+3];"));
    CU_ASSERT(!may_find(arena, diag, KIND_SHARED_RACE, "ld.shared.u32 %r0, [%own]; ld.shared.u32 %r0, [%other];"));
    CU_ASSERT(!may_find(arena, diag, KIND_SHARED_RACE, "st.shared.u32 [%own], %t; ld.shared.u32 %r0, [%own];"));
    CU_ASSERT(!may_find(arena, diag, KIND_SHARED_RACE, "red.shared.add.u32 [data], 1;"));
}

TEST(the_plan_leaves_order_to_the_search) {
    CU_ASSERT(
        may_find(arena, diag, KIND_SHARED_RACE, "st.shared.u32 [%own], %t; bar.sync 0; ld.shared.u32 %r0, [%other];"));
}

#define BULK_STORE "@%t0 cp.async.bulk.global.shared::cta.bulk_group [%out], [data], 256;"

TEST(a_proxy_fence_is_demanded_only_across_proxies) {
    CU_ASSERT(may_find(arena, diag, KIND_MISSING_PROXY_FENCE, "st.shared.u32 [%own], %t;" BULK_STORE));
    CU_ASSERT(!may_find(arena, diag, KIND_MISSING_PROXY_FENCE, "ld.shared.u32 %r0, [%own];" BULK_STORE));
    CU_ASSERT(!may_find(arena, diag, KIND_MISSING_PROXY_FENCE, "st.shared.u32 [%own], %t; ld.shared.u32 %r0, [data];"));
}

static size_t processes_of_first_warp(const Plan *plan) {
    size_t count = 0;
    VEC_EACH (process, plan->processes) count += plan->actors.at[process->actor].index == 0;
    return count;
}

#define TWO_MBARRIERS "@%t0 mbarrier.init.shared.b64 [full], 1; @%t0 mbarrier.init.shared.b64 [empty], 1; bar.sync 0;"

TEST(lanes_get_a_process_only_if_they_block_apart) {
    const char *together = TWO_MBARRIERS "@%t0 mbarrier.arrive.shared.b64 _, [full]; bar.sync 0; wait [full], 0;";
    ASSERT_NUMBER(processes_of_first_warp(planned(arena, diag, "--block 32", together)), 1);
    const char *apart = TWO_MBARRIERS "@%t0 bra ONE; wait [full], 0; @%t1 mbarrier.arrive.shared.b64 _, [empty]; ret;"
                                      "ONE: mbarrier.arrive.shared.b64 _, [full]; wait [empty], 0;";
    CU_ASSERT(processes_of_first_warp(planned(arena, diag, "--block 32", apart)) > 1);
}

TEST(each_step_records_the_phase_that_it_meets) {
    const Plan *plan = planned(arena, diag, "--block 32",
                               "@!%t0 ret; mbarrier.init.shared.b64 [full], 2; mov.u32 %r0, 0;"
                               "LOOP: mbarrier.arrive.shared.b64 _, [full]; mbarrier.arrive.shared.b64 _, [full];"
                               "and.b32 %r1, %r0, 1; wait [full], %r1;"
                               "add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 3; @%p0 bra LOOP;");
    const char *phases = "";
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_ARRIVE) phases = arena_printf(arena, "%s%d", phases, step->phase);
    ASSERT_TEXT(phases, "001122");
}
