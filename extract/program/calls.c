/* Each call gets its own copy of the callee, with fresh registers and frame, so that running needs no call stack and
 * sites carry the whole chain. */
#include "extract/program/decoder.h"

#include "base/demangle.h"
#include "extract/program/device_runtime.h"
#include <assert.h>
#include <glib.h>
#include <string.h>

/* A recursive function is copied so many calls deep, and all such copies together get so many instructions. */
enum { MOST_RECURSION = 16, MOST_RECURSIVE_INSTRUCTIONS = 20 * 1000 };
enum { MOST_INSTRUCTIONS_TO_FOLLOW_POINTERS = 200 * 1000 };

/* A .param argument shares its bytes with the parameter; a .reg one is moved. */
static void pass(Decoder *d, Frame *caller, Frame *callee, Site site, const PtxOperand *actuals,
                 const PtxVariables *formals, bool moves_in, bool moves_out) {
    for (size_t index = 0; actuals && index < MIN(actuals->count, formals->count); index++) {
        const PtxVariable *formal = formals->at[index];
        const PtxOperand *actual = &actuals->items[index];
        if (formal->space != PTX_REG && actual->kind == PTX_VARIABLE) {
            uint32_t slot = (uint32_t)(local_address(d, caller, actual->variable) - LOCAL_WINDOW) + 1;
            *frame_slot(d, callee, formal) = slot;
            continue;
        }
        if (!moves_in && !moves_out) continue;
        bool in_register = formal->space == PTX_REG;
        const char *access = moves_in ? "st.param" : "ld.param";
        const char *verb = in_register ? "mov" : access;
        const Form *form = decoder_form(d, arena_printf(d->arena, "%s.%s", verb, formal->type));
        PtxOperand inner = {.kind = in_register ? PTX_REGISTER : PTX_VARIABLE, .reg = formal->reg, .variable = formal};
        Operand *operands = NEW_ARRAY(d->arena, Operand, 2);
        operands[moves_out] = decode_operand(d, callee, form, &inner);
        operands[moves_out].is_address = !in_register;
        operands[moves_in] = decode_operand(d, caller, form, actual);
        decoder_append(d, caller, site, (Insn){.form = form, .operands = operands, .operand_count = 2});
    }
}

/* How many calls of the function are under way. */
static unsigned recursion_depth(const Frame *frame, const PtxFunction *function) {
    unsigned depth = 0;
    for (; frame; frame = frame->caller) depth += frame->function == function;
    return depth;
}

/* NULL if there is none. */
static const char *obstacle_to_inlining(const Decoder *d, const Frame *frame, const PtxFunction *function) {
    if (g_str_has_prefix(function->name, "__cudaCDP"))
        return arena_printf(d->arena, "this calls %s of the device runtime, which is not modelled", function->name);
    if (!function->has_body)
        return arena_printf(d->arena, "this calls %s, which has no body here",
                            demangle_briefly(d->arena, function->name));
    unsigned depth = recursion_depth(frame, function);
    unsigned frames = 0;
    for (const Frame *outer = frame; outer; outer = outer->caller) frames++;
    bool is_too_deep = frames > DEEPEST_CALL || depth == MOST_RECURSION ||
                       (depth && d->recursive_instructions > MOST_RECURSIVE_INSTRUCTIONS);
    return is_too_deep ? "this call nests or recurses too deeply" : NULL;
}

/* The operands of a call. The lists may be NULL. */
typedef struct {
    Site site;
    const PtxOperand *results, *callee, *arguments;
} Call;

static Call call_of(const PtxInstruction *source) {
    const PtxOperand *next = source->operands;
    const PtxOperand *end = next + source->operand_count;
    Call call = {.site = source->site};
    if (next->kind == PTX_LIST) call.results = next++;
    if (next < end) call.callee = next++;
    if (next < end && next->kind == PTX_LIST) call.arguments = next;
    return call;
}

/* Returns NULL, or why the call cannot be followed. It has then appended nothing. */
static const char *inline_function(Decoder *d, Frame *frame, const Call *call, const PtxFunction *function, Arg guard) {
    if (strcmp(function->name, "vprintf") == 0) return NULL;
    /* Capture takes each body of a conditional node to run, whatever the condition. */
    if (!function->has_body && strcmp(function->name, "cudaGraphSetConditional") == 0) return NULL;
    if (strcmp(function->name, "__assertfail") == 0) {
        decoder_append(d, frame, call->site,
                       (Insn){.form = decoder_form(d, "trap"), .guard = guard, .is_assert = true});
        return NULL;
    }
    if (recursion_depth(frame, function)) d->recursive_instructions += function->body.count;
    const PtxFunction *own_body = device_runtime_body(d->arena, function);
    const char *obstacle = own_body ? NULL : obstacle_to_inlining(d, frame, function);
    if (obstacle) return obstacle;
    if (own_body) function = own_body;
    uint32_t skip = skip_unless(d, frame, call->site, guard);
    Frame callee = open_frame(d, function, frame,
                              chained_lines(d->arena, call->site.source, frame->called_from, frame->function->name));
    pass(d, frame, &callee, call->site, call->arguments, &function->parameters, true, false);
    pass(d, frame, &callee, call->site, call->results, &function->results, false, false);
    size_t first = d->program->insns.count;
    decode_body(d, &callee);
    /* That body is in no file, so it stands at the call. */
    for (size_t pc = first; own_body && pc < d->program->insns.count; pc++)
        d->program->sites.at[pc] = (Site){call->site.ptx_line, call->site.opcode, callee.called_from};
    pass(d, frame, &callee, call->site, call->results, &function->results, false, true);
    end_skip(d, skip);
    return NULL;
}

static bool may_be_passed(const PtxOperand *actuals, const PtxVariables *formals) {
    if ((actuals ? actuals->count : 0) != formals->count) return false;
    for (size_t index = 0; actuals && index < formals->count; index++)
        if (actuals->items[index].kind == PTX_VARIABLE &&
            actuals->items[index].variable->size != formals->at[index]->size)
            return false;
    return true;
}

/* Appends a test of whether the pointer names the function, and returns its result. */
static Arg test_callee(Decoder *d, Frame *frame, const Call *call, const PtxFunction *function) {
    const Form *form = decoder_form(d, "runtime.is_callee.pred");
    VEC_PUSH(d->arena, d->program->register_bits, 1);
    Arg result = {.kind = ARG_REGISTER, .reg = (uint32_t)d->program->register_bits.count - 1};
    const Operand operands[] = {
        {.items = arena_copy(d->arena, &result, sizeof result), .count = 1},
        decode_operand(d, frame, form, call->callee),
        decode_operand(d, frame, form, &(PtxOperand){.kind = PTX_FUNCTION, .function = function}),
    };
    decoder_append(d, frame, call->site,
                   (Insn){.form = form,
                          .operands = arena_copy(d->arena, operands, sizeof operands),
                          .operand_count = LENGTH(operands)});
    return result;
}

/* Becomes a chain of tests, one for each function that the kernel can name, and then a call that stops the warp. */
static void inline_indirect_call(Decoder *d, Frame *frame, const Call *call, Arg guard) {
    Indexes ends = {0};
    VEC_PUSH(d->arena, ends, skip_unless(d, frame, call->site, guard));
    VEC_EACH (at, d->pointed_to) {
        const PtxFunction *function = *at;
        if (!may_be_passed(call->arguments, &function->parameters) ||
            !may_be_passed(call->results, &function->results) ||
            d->instructions > MOST_INSTRUCTIONS_TO_FOLLOW_POINTERS || obstacle_to_inlining(d, frame, function))
            continue;
        uint32_t next = skip_unless(d, frame, call->site, test_callee(d, frame, call, function));
        const char *obstacle = inline_function(d, frame, call, function, (Arg){0});
        if (!obstacle)
            VEC_PUSH(d->arena, ends, decoder_append(d, frame, call->site, (Insn){.form = decoder_form(d, "bra")}));
        end_skip(d, next);
    }
    decoder_append(d, frame, call->site,
                   (Insn){.form = decoder_form(d, "call"),
                          .obstacle = "this call goes through a pointer to a function that is not followed"});
    VEC_EACH (end, ends) end_skip(d, *end);
}

bool inline_call(Decoder *d, Frame *frame, const PtxInstruction *source, Arg guard, const char **obstacle) {
    assert(frame);
    Call call = call_of(source);
    if (!call.callee) return false;
    if (call.callee->kind == PTX_FUNCTION)
        *obstacle = inline_function(d, frame, &call, call.callee->function, guard);
    else
        inline_indirect_call(d, frame, &call, guard);
    return !*obstacle;
}
