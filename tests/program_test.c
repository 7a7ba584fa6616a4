/* The decoded program: instruction forms, control flow and the slice. */
#include "extract/program/program.h"
#include "tests/framed.h"

static Program *sliced(Arena *arena, Diag *diag, const char *body) {
    Subject subject = framed_subject(arena, diag, "--block 64", body);
    Program *program = program_decode(arena, diag, subject.module, subject.kernel, subject.launch);
    REQUIRE(program);
    return program;
}

/* The last instruction that is spelled so. */
static uint32_t pc_of(const Program *program, const char *text) {
    uint32_t pc = exit_pc(program);
    while (pc && strcmp(program->insns.at[pc].form->text, text) != 0) pc--;
    REQUIRE(pc);
    return pc;
}

static bool runs(const Program *program, const char *text) { return program->insns.at[pc_of(program, text)].sliced; }
static const Block *block_of(const Program *program, const char *text) {
    return block_at(program, pc_of(program, text));
}

TEST(a_form_takes_the_longest_name_and_its_modifiers) {
    const Form *copy = form_parse(arena, "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group");
    ASSERT_NUMBER(copy->opcode, I_TENSOR_COPY);
    CU_ASSERT(copy->understood && copy->spaces[0] == STATE_GLOBAL && copy->spaces[1] == STATE_SHARED);
    const Form *load = form_parse(arena, "ld.acquire.cluster.shared::cluster.s16");
    CU_ASSERT(load->order == ORDER_ACQUIRE && load->scope == SCOPE_CLUSTER && load->spaces[0] == STATE_CLUSTER);
    CU_ASSERT(load->types[0].class == TYPE_SIGNED && load->types[0].bits == 16);
    CU_ASSERT_FALSE(form_parse(arena, "ld.novel.u32")->understood);
    ASSERT_NUMBER(form_parse(arena, "ldnovel.u32")->opcode, I_UNKNOWN);
}

TEST(the_sides_of_a_branch_join) {
    const Program *program =
        sliced(arena, diag, "@%w0 bra.uni ELSE; membar.gl; bra JOIN; ELSE: membar.cta; JOIN: bar.sync 0;");
    uint32_t branch = pc_of(program, "bra.uni");
    ASSERT_NUMBER(join_pc(program, branch), pc_of(program, "bar.sync"));
    const Block *side = block_of(program, "membar.cta"), *join = block_of(program, "bar.sync");
    REQUIRE(side->controllers.count == 1);
    ASSERT_NUMBER(side->controllers.at[0], program->insns.at[branch].block);
    ASSERT_NUMBER(join->controllers.count, 0);
    CU_ASSERT(side->order < join->order && block_of(program, "membar.gl")->order < join->order);
}

TEST(a_loop_is_contiguous_wherever_its_blocks_stand) {
    const Program *program = sliced(arena, diag,
                                    "LOOP: membar.gl; @%w0 bra FAR; BACK: @%w1 bra LOOP; bar.sync 0; ret;"
                                    "FAR: membar.cta; bra BACK;");
    const Block *header = block_of(program, "membar.gl"), *far = block_of(program, "membar.cta");
    const Block *after = block_of(program, "bar.sync");
    ASSERT_NUMBER(far->loop, header - program->blocks.at);
    ASSERT_NUMBER(after->loop, NO_PC);
    CU_ASSERT(far->order <= header->loop_end && header->loop_end < after->order);
}

TEST(the_path_to_a_trap_is_doomed) {
    const Program *program = sliced(arena, diag, "@%w0 bra GO; st.global.u32 [%out], %t; trap; GO: bar.sync 0;");
    CU_ASSERT(block_of(program, "st.global.u32")->doomed);
    CU_ASSERT_FALSE(block_of(program, "bar.sync")->doomed);
}

TEST(the_slice_has_addresses_and_branches_that_matter) {
    const Program *program = sliced(arena, diag,
                                    "shl.b32 %r0, %t, 2; ld.shared.u32 %r1, [%r0];"
                                    "setp.gt.u32 %p0, %t, 5; @%p0 bra PAST; bar.sync 0; PAST:"
                                    "setp.lt.u32 %p1, %t, 5; @%p1 bra END; mul.f32 %f0, %f0, %f0; END:");
    CU_ASSERT(runs(program, "shl.b32") && runs(program, "setp.gt.u32"));
    CU_ASSERT(!runs(program, "mul.f32") && !runs(program, "setp.lt.u32"));
}

TEST(a_stored_value_joins_the_slice_on_demand) {
    Program *program = sliced(arena, diag, "brev.b32 %r0, %t; st.shared.u32 [%own], %r0;");
    CU_ASSERT(runs(program, "st.shared.u32") && !runs(program, "brev.b32"));
    program_demand(program, pc_of(program, "st.shared.u32"));
    CU_ASSERT(runs(program, "brev.b32"));
}

TEST(uses_of_an_asynchronous_result_are_tracked) {
    const Program *program = sliced(arena, diag,
                                    "tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r0}, [%r1]; mov.b32 %f0, %r0;"
                                    "mul.f32 %f1, %f0, %f0; add.f32 %f2, %f3, %f3;");
    CU_ASSERT(program->insns.at[pc_of(program, "mul.f32")].tracked);
    CU_ASSERT_FALSE(program->insns.at[pc_of(program, "add.f32")].tracked);
}

TEST(a_parameter_is_a_pointer_if_it_reaches_an_address) {
    const Program *program = sliced(arena, diag, "add.u64 %rd0, %out, 4; st.global.u64 [%rd0], %in;");
    CU_ASSERT_FALSE(program_is_pointer(program, PARAM_WINDOW));
    CU_ASSERT(program_is_pointer(program, PARAM_WINDOW + 8));
}
