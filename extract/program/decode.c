/* From a parsed kernel to one flat list of instructions. */
#include "extract/program/decoder.h"

#include "extract/program/copies.h"
#include "extract/program/fixed_loads.h"
#include "extract/program/frame_parts.h"
#include "extract/program/gates.h"
#include "extract/program/handles.h"
#include "extract/program/peeled.h"
#include "extract/program/textures.h"
#include "launch/usage.h"
#include <glib.h>
#include <string.h>

enum { MOST_INSTRUCTIONS = 4 * 1000 * 1000 };

typedef VEC(Arg) Args;

const Form *decoder_form(Decoder *d, const char *text) {
    uint32_t *slot = map_slot(d->arena, &d->form_index, text, strlen(text));
    if (!*slot) {
        VEC_PUSH(d->arena, d->forms, form_parse(d->arena, text));
        *slot = (uint32_t)d->forms.count;
    }
    return d->forms.at[*slot - 1];
}

static Arg special(const char *name) {
#define AS_NAME(id, text) text,
    static const char *const names[] = {SPECIALS(AS_NAME)};
    size_t length = strcspn(name, ".");
    const char *axis = name[length] ? strchr("xyz", name[length + 1]) : "x";
    for (Special id = 0; axis && *axis && id < S_UNMODELLED; id++)
        if (strlen(names[id]) == length && strncmp(names[id], name, length) == 0)
            return (Arg){.kind = ARG_SPECIAL, .reg = id, .value = (uint64_t)(*axis - 'x')};
    return (Arg){.kind = ARG_SPECIAL, .reg = S_UNMODELLED};
}

uint32_t *frame_slot(Decoder *d, Frame *frame, const PtxVariable *variable) {
    return map_slot(d->arena, &frame->addresses, KEY((uintptr_t)variable));
}

uint64_t local_address(Decoder *d, Frame *frame, const PtxVariable *variable) {
    uint32_t *slot = frame_slot(d, frame, variable);
    if (!*slot) {
        uint64_t address = frame_extend(d->program, variable->size, variable->align, variable->space == PTX_PARAM);
        *slot = (uint32_t)(address - LOCAL_WINDOW) + 1;
    }
    return LOCAL_WINDOW + *slot - 1;
}

static Arg variable_arg(Decoder *d, Frame *frame, const PtxOperand *source) {
    const PtxVariable *variable = source->variable;
    bool in_frame = variable->space == PTX_LOCAL || variable->space == PTX_PARAM;
    for (size_t index = 0; index < d->kernel->parameters.count; index++) {
        if (d->kernel->parameters.at[index] != variable) continue;
        return (Arg){.kind = ARG_IMMEDIATE,
                     .value = d->program->placements.at[d->first_parameter + index].address + source->value};
    }
    uint64_t address =
        in_frame ? local_address(d, frame, variable) : program_place(d->program, variable, variable->space);
    if (variable->space != PTX_SHARED) return (Arg){.kind = ARG_IMMEDIATE, .value = address + source->value};
    /* Shared variables are placed once all are known; until then `reg` says which this is. */
    return (Arg){.kind = ARG_SHARED, .reg = (uint32_t)address, .value = source->value};
}

/* A literal has the type that the instruction reads it as. */
static uint64_t literal(const Form *form, const PtxOperand *source) {
    Type type = form->types[form->types[1].bits != 0];
    if (source->kind != PTX_FLOAT64 || type.bits != 32) return source->value;
    double wide;
    memcpy(&wide, &source->value, sizeof wide);
    float narrow = (float)wide;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return bits;
}

static void flatten(Decoder *d, Frame *frame, const Form *form, const PtxOperand *source, Args *args) {
    Arg arg = {.kind = ARG_SPECIAL, .reg = S_UNMODELLED};
    switch (source->kind) {
    case PTX_REGISTER:
        arg = (Arg){.kind = ARG_REGISTER, .negated = source->negated, .reg = frame->registers[source->reg]};
        if (frame->function->registers.at[source->reg].bits > 64) {
            VEC_PUSH(d->arena, *args, arg);
            arg.reg++;
        }
        break;
    case PTX_INTEGER:
    case PTX_LABEL:
    case PTX_FLOAT32:
    case PTX_FLOAT64: arg = (Arg){.kind = ARG_IMMEDIATE, .value = literal(form, source)}; break;
    case PTX_SPECIAL: arg = special(source->name); break;
    case PTX_VARIABLE: arg = variable_arg(d, frame, source); break;
    case PTX_FUNCTION: arg = (Arg){.kind = ARG_IMMEDIATE, .value = function_handle(source->function)}; break;
    case PTX_SINK: arg = (Arg){.kind = ARG_SINK}; break;
    case PTX_VECTOR:
    case PTX_LIST:
    case PTX_PAIR:
    case PTX_ADDRESS:
        for (uint32_t index = 0; index < source->count; index++) flatten(d, frame, form, &source->items[index], args);
        return;
    default: break;
    }
    d->program->uses_reserved_shared |= arg.kind == ARG_SPECIAL && arg.reg == S_RESERVED_SMEM;
    VEC_PUSH(d->arena, *args, arg);
}

Operand decode_operand(Decoder *d, Frame *frame, const Form *form, const PtxOperand *source) {
    Args args = {0};
    flatten(d, frame, form, source, &args);
    bool is_address = source->kind == PTX_ADDRESS;
    return (Operand){args.at, (uint32_t)args.count, is_address, is_address ? (int64_t)source->value : 0};
}

/* For an instruction whose first two operands are both results. Everything else takes them for one vector. */
static void join_results(Decoder *d, Operand *operands, uint32_t *count) {
    Args results = {0};
    for (const Operand *own = operands; own < operands + 2; own++)
        for (uint32_t element = 0; element < own->count; element++) VEC_PUSH(d->arena, results, own->items[element]);
    operands[0] = (Operand){.items = results.at, .count = (uint32_t)results.count};
    memmove(operands + 1, operands + 2, (--*count - 1) * sizeof *operands);
}

static void list_registers(Decoder *d, Insn *insn) {
    const Form *form = insn->form;
    if (insn->guard.kind == ARG_REGISTER) VEC_PUSH(d->arena, insn->steering_uses, insn->guard.reg);
    for (uint32_t index = 0; index < insn->operand_count; index++) {
        const Operand *own = &insn->operands[index];
        bool is_result = index == 0 && form->has_result && !own->is_address;
        /* These never steer anything, and what they compute is not followed. */
        bool is_bulk_data = form->opcode == I_FOREIGN_RESULT || (form->opcode == I_WGMMA && own->count > 1) ||
                            (form->opcode == I_TMEM_STORE && index + 1 == insn->operand_count);
        bool is_data = is_bulk_data || (index < 16 && form->data_operands >> index & 1);
        /* Which elements a sparse matrix has changes no footprint. */
        if (form->opcode == I_WGMMA && index == 3 && form_says(form, "sp")) continue;
        Indexes *uses = is_data ? &insn->data_uses : &insn->steering_uses;
        Indexes *list = is_result ? &insn->defs : uses;
        for (uint32_t element = 0; element < own->count; element++)
            if (own->items[element].kind == ARG_REGISTER) VEC_PUSH(d->arena, *list, own->items[element].reg);
    }
    if (has(form, W_cc)) VEC_PUSH(d->arena, insn->defs, d->program->carry);
    if (form->opcode == I_ADDC || form->opcode == I_SUBC || form->opcode == I_MADC)
        VEC_PUSH(d->arena, insn->steering_uses, d->program->carry);
}

const SourceLine *chained_lines(Arena *arena, const SourceLine *inner, const SourceLine *outer, const char *function) {
    if (!outer || !inner) return inner ? inner : outer;
    SourceLine *copy = arena_copy(arena, inner, sizeof *inner);
    copy->caller = chained_lines(arena, inner->caller, outer, function);
    if (!inner->caller && !copy->function) copy->function = function;
    return copy;
}

uint32_t decoder_append(Decoder *d, const Frame *frame, Site site, Insn insn) {
    list_registers(d, &insn);
    d->program->has[insn.form->opcode] = true;
    insn.reads_warpid = names_special(&insn, S_WARPID);
    site.source = chained_lines(d->arena, site.source, frame->called_from, frame->function->name);
    VEC_PUSH(d->arena, d->program->insns, insn);
    VEC_PUSH(d->arena, d->program->sites, site);
    return (uint32_t)d->program->insns.count - 1;
}

static void aim(Decoder *d, uint32_t branch, size_t target) {
    VEC_PUSH(d->arena, d->program->insns.at[branch].targets, (uint32_t)target);
}

Frame open_frame(Decoder *d, const PtxFunction *function, const Frame *caller, const SourceLine *called_from) {
    Frame frame = {function, caller, called_from, NEW_ARRAY(d->arena, uint32_t, function->registers.count), {0}};
    for (size_t index = 0; index < function->registers.count; index++) {
        frame.registers[index] = (uint32_t)d->program->register_bits.count;
        for (int bits = function->registers.at[index].bits; bits > 0; bits -= 64)
            VEC_PUSH(d->arena, d->program->register_bits, (uint8_t)MIN(bits, 64));
    }
    return frame;
}

uint32_t skip_unless(Decoder *d, const Frame *frame, Site site, Arg guard) {
    guard.negated = !guard.negated;
    return guard.kind ? decoder_append(d, frame, site, (Insn){.form = decoder_form(d, "bra"), .guard = guard}) : NO_PC;
}

void end_skip(Decoder *d, uint32_t skip) {
    if (skip != NO_PC) aim(d, skip, d->program->insns.count);
}

/* A gate is in no file, so it stands at `site`. */
static void inline_gate(Decoder *d, const PtxFunction *gate, Site site, Arg guard) {
    Frame frame = open_frame(d, gate, NULL, NULL);
    uint32_t skip = skip_unless(d, &frame, site, guard);
    size_t first = d->program->insns.count;
    decode_body(d, &frame);
    for (size_t pc = first; pc < d->program->insns.count; pc++) {
        d->program->insns.at[pc].is_gate = true;
        d->program->sites.at[pc] = site;
    }
    end_skip(d, skip);
}

static const char *const reductions[] = {"add", "min", "max", "and", "or", "xor", NULL};

/* The plain access that a multimem instruction makes to one member. A reduction has .sys scope by default
 * [PTX ISA, multimem]. */
static const Form *form_for_member(Decoder *d, const Form *form) {
    bool loads = form_says(form, "ld_reduce");
    const char *text = loads ? "ld" : form->parts.at[1];
    if (form_says(form, "red") && !form->scope) text = "red.sys";
    for (size_t index = 2; index < form->parts.count; index++) {
        const char *part = form->parts.at[index];
        bool is_of_reduction = g_strv_contains(reductions, part) || g_str_has_prefix(part, "acc::");
        if (!loads || !is_of_reduction) text = arena_printf(d->arena, "%s.%s", text, part);
    }
    return decoder_form(d, text);
}

static Operand fresh_registers(Decoder *d, Operand like) {
    Arg *items = arena_copy(d->arena, like.items, like.count * sizeof *items);
    for (Arg *arg = items; arg < items + like.count; arg++) {
        if (arg->kind != ARG_REGISTER) continue;
        VEC_PUSH(d->arena, d->program->register_bits, d->program->register_bits.at[arg->reg]);
        arg->reg = (uint32_t)d->program->register_bits.count - 1;
    }
    return (Operand){.items = items, .count = like.count};
}

/* Sets each result of a multimem.ld_reduce from what was loaded from the members. */
static void reduce_members(Decoder *d, const Frame *frame, Site site, const Insn *whole, const Operand *loaded) {
    const char *operation = "mov";
    VEC_EACH (part, whole->form->parts)
        if (g_strv_contains(reductions, *part)) operation = *part;
    for (unsigned member = 0; member < launch_replicas(d->program->launch); member++)
        for (uint32_t element = 0; element < whole->operands[0].count; element++) {
            Operand result = {.items = &whole->operands[0].items[element], .count = 1};
            Operand value = {.items = &loaded[member].items[element], .count = 1};
            const Operand operands[] = {result, value, result};
            const char *text =
                arena_printf(d->arena, "%s.%s", member ? operation : "mov", VEC_LAST(whole->form->parts));
            decoder_append(d, frame, site,
                           (Insn){.form = decoder_form(d, text),
                                  .operands = arena_copy(d->arena, operands, sizeof operands),
                                  .operand_count = member ? 3 : 2,
                                  .guard = whole->guard});
        }
}

static void expand_multimem(Decoder *d, const Frame *frame, Site site, const Insn *whole) {
    unsigned replicas = launch_replicas(d->program->launch);
    bool loads = form_says(whole->form, "ld_reduce");
    Operand *loaded = NEW_ARRAY(d->arena, Operand, replicas);
    for (unsigned member = 0; member < replicas; member++) {
        Operand *operands = arena_copy(d->arena, whole->operands, whole->operand_count * sizeof *operands);
        if (loads) operands[0] = fresh_registers(d, operands[0]);
        loaded[member] = operands[0];
        Insn part = *whole;
        part.form = form_for_member(d, whole->form);
        part.operands = operands;
        part.replica = (uint8_t)(member + 1);
        decoder_append(d, frame, site, part);
    }
    if (loads) reduce_members(d, frame, site, whole, loaded);
}

/* False if the instruction uses no texture or surface object. */
static bool inline_object_access(Decoder *d, const Frame *frame, Site site, const Insn *whole) {
    Insns parts = expand_object_access(d->program, whole);
    if (!parts.count) return false;
    uint32_t skip = skip_unless(d, frame, site, whole->guard);
    VEC_EACH (part, parts) decoder_append(d, frame, site, *part);
    end_skip(d, skip);
    return true;
}

static bool names_labels(const PtxOperand *source) {
    for (uint32_t index = 0; source->kind == PTX_LIST && index < source->count; index++)
        if (source->items[index].kind != PTX_LABEL) return false;
    return source->kind == PTX_LABEL || (source->kind == PTX_LIST && source->count);
}

static bool is_small_enough(Decoder *d, size_t instructions, Loc loc) {
    return instructions <= MOST_INSTRUCTIONS ||
           diag_error(d->diag, loc, "with its calls inlined the kernel has over %d instructions", MOST_INSTRUCTIONS);
}

/* Calls can multiply a short text many times over, which this finds without making the copies. It skips recursion. */
static uint32_t inlined_size(Decoder *d, Map *sizes, const PtxFunction *function, unsigned depth) {
    uint32_t size = map_get(sizes, KEY((uintptr_t)function));
    if (size || depth > DEEPEST_CALL) return size;
    size = *map_slot(d->arena, sizes, KEY((uintptr_t)function)) = 1;
    VEC_EACH (source, function->body) {
        size++;
        bool is_call = decoder_form(d, source->site.opcode)->opcode == I_CALL;
        for (uint32_t index = 0; is_call && index < MIN(source->operand_count, 2); index++)
            if (source->operands[index].kind == PTX_FUNCTION)
                size += inlined_size(d, sizes, source->operands[index].function, depth + 1);
        size = MIN(size, MOST_INSTRUCTIONS + 1);
    }
    return *map_slot(d->arena, sizes, KEY((uintptr_t)function)) = size;
}

static bool decode_instruction(Decoder *d, Frame *frame, const PtxInstruction *source, Indexes *branches) {
    const Form *form = decoder_form(d, source->site.opcode);
    Loc loc = {d->program->module->path, source->site.ptx_line, 0};
    if (source->operand_count < form->fewest_operands && form->understood)
        return diag_error(d->diag, loc, "'%s' needs %u operands", form->text, form->fewest_operands);
    if (!is_small_enough(d, ++d->instructions, loc)) return false;
    Insn insn = {.form = form, .operand_count = source->operand_count};
    if (source->guard)
        insn.guard =
            (Arg){.kind = ARG_REGISTER, .negated = source->guard->negated, .reg = frame->registers[source->guard->reg]};
    if (form->opcode == I_CALL && form->understood && inline_call(d, frame, source, insn.guard, &insn.obstacle))
        return !d->diag->failed;
    if (form->opcode == I_GRID_DEPENDENCY && form_says(form, "wait") && d->waits_for)
        inline_gate(d, gate_await(d->arena, d->program->launch, d->waits_for), source->site, insn.guard);
    Operand *operands = NEW_ARRAY(d->arena, Operand, source->operand_count);
    for (uint32_t index = 0; index < source->operand_count; index++)
        operands[index] = decode_operand(d, frame, form, &source->operands[index]);
    insn.operands = operands;
    if (form->opcode == I_TMEM_LOAD && form_says(form, "red")) join_results(d, operands, &insn.operand_count);
    if (form->opcode == I_MULTIMEM && launch_replicas(d->program->launch)) {
        expand_multimem(d, frame, source->site, &insn);
        return true;
    }
    if (inline_object_access(d, frame, source->site, &insn)) return true;
    uint32_t pc = decoder_append(d, frame, source->site, insn);
    if (form->effect != EFFECT_BRANCH) return true;
    if ((form->opcode == I_BRA || form->opcode == I_BRX) && !names_labels(&source->operands[form->opcode == I_BRX]))
        return diag_error(d->diag, loc, "the target of '%s' is not a label", form->text);
    VEC_PUSH(d->arena, *(form->opcode == I_EXIT ? &d->exits : branches), pc);
    return true;
}

bool decode_body(Decoder *d, Frame *frame) {
    size_t count = frame->function->body.count;
    uint32_t *starts = NEW_ARRAY(d->arena, uint32_t, count + 1);
    Indexes branches = {0};
    for (size_t index = 0; index < count; index++) {
        starts[index] = (uint32_t)d->program->insns.count;
        if (!decode_instruction(d, frame, &frame->function->body.at[index], &branches)) return false;
    }
    starts[count] = (uint32_t)d->program->insns.count;
    VEC_EACH (pc, branches) {
        const Insn *insn = &d->program->insns.at[*pc];
        const Operand *labels = operand(insn, insn->form->opcode == I_BRX);
        if (insn->form->opcode == I_RET)
            aim(d, *pc, starts[count]);
        else
            for (uint32_t index = 0; index < labels->count; index++) aim(d, *pc, starts[labels->items[index].value]);
    }
    return true;
}

static bool decode_kernel(Decoder *d, const PtxFunction *kernel) {
    d->kernel = kernel;
    d->pointed_to = kernel_usage(d->arena, kernel).pointed_to;
    Frame frame = open_frame(d, kernel, NULL, NULL);
    Loc loc = {d->program->module->path, kernel->line, 0};
    return is_small_enough(d, inlined_size(d, &(Map){0}, kernel, 0), loc) && decode_body(d, &frame);
}

static Site exit_site(const PtxFunction *kernel) {
    Site last = kernel->body.count ? VEC_LAST(kernel->body).site : (Site){.ptx_line = kernel->line};
    VEC_EACH (instruction, kernel->body)
        if (strcmp(instruction->site.opcode, "ret") == 0) last = instruction->site;
    last.opcode = "exit";
    return last;
}

/* The exits so far lead to what is appended next. */
static void gather_exits(Decoder *d) {
    VEC_EACH (pc, d->exits) aim(d, *pc, d->program->insns.count);
    d->exits.count = 0;
}

/* Launches that run together are one kernel, which begins with a jump to the code of each CTA's member. */
static bool decode_members(Decoder *d) {
    Program *program = d->program;
    const Launch *joint = program->launch;
    VEC_EACH (member, joint->members)
        VEC_EACH (parameter, member->kernel->parameters) program_place_parameter(program, *parameter);
    Frame outside = {.function = program->kernel};
    Arg which = {.kind = ARG_SPECIAL, .reg = S_MEMBER};
    Operand index = {.items = arena_copy(d->arena, &which, sizeof which), .count = 1};
    Insn table = {.form = decoder_form(d, "brx.idx"), .operands = arena_copy(d->arena, &index, sizeof index)};
    table.operand_count = 1;
    uint32_t jump = decoder_append(d, &outside, (Site){.ptx_line = program->kernel->line, .opcode = "start"}, table);
    Indexes ends = {0};
    VEC_EACH (member, joint->members) {
        aim(d, jump, program->insns.count);
        Site start = {.ptx_line = member->kernel->line, .opcode = "start"};
        inline_gate(d, gate_await(d->arena, joint, member->starts_after), start, (Arg){0});
        d->waits_for = member->waits_for;
        if (!decode_kernel(d, member->kernel)) return false;
        d->first_parameter += member->kernel->parameters.count;
        gather_exits(d);
        Site end = exit_site(member->kernel);
        inline_gate(d, gate_leave(d->arena, joint, (size_t)(member - joint->members.at)), end, (Arg){0});
        VEC_PUSH(d->arena, ends, decoder_append(d, &outside, end, (Insn){.form = decoder_form(d, "exit")}));
    }
    VEC_PUSH(d->arena, ends, jump);
    d->exits = ends;
    return true;
}

/* The grids of a family must agree on where these lie. */
static void place_variables_of_children(Program *program) {
    KernelUsage usage = kernel_usage(program->arena, program->kernel);
    VEC_EACH (variable, usage.variables)
        if ((*variable)->space == PTX_GLOBAL) program_place(program, *variable, PTX_GLOBAL);
}

static bool decode_alone(Decoder *d) {
    VEC_EACH (parameter, d->program->kernel->parameters) program_place_parameter(d->program, *parameter);
    return decode_kernel(d, d->program->kernel);
}

Program *program_decode(Arena *arena, Diag *diag, const PtxModule *module, const PtxFunction *kernel,
                        const Launch *launch) {
    Program *program = NEW(arena, Program);
    *program = (Program){.arena = arena, .module = module, .kernel = kernel, .launch = launch};
    Decoder d = {.program = program, .arena = arena, .diag = diag};
    VEC_PUSH(arena, program->register_bits, 1);
    if (!(launch->members.count ? decode_members(&d) : decode_alone(&d))) return NULL;
    if (program->has[I_LAUNCH]) place_variables_of_children(program);
    gather_exits(&d);
    decoder_append(&d, &(Frame){.function = kernel}, exit_site(kernel), (Insn){.form = decoder_form(&d, "exit")});
    Loc loc = {module->path, kernel->line, 0};
    if (program->window_used[PTX_LOCAL] > WINDOW_SIZE / 256 || program->window_used[PTX_CONST] > WINDOW_SIZE) {
        diag_error(diag, loc, "the kernel has over 1 MiB of local or 256 MiB of constant memory");
        return NULL;
    }
    if (program->has[I_ALLOCA]) program->stack_start = frame_extend(program, STACK_BYTES, STACK_ALIGNMENT, false);
    program_place_shared(program);
    program_fold_fixed_loads(program, decoder_form(&d, "mov.b64"));
    program_fold_peeled_spins(program, decoder_form(&d, "bra"));
    if (!program_trace_flow(program)) {
        diag_error(diag, loc, "the kernel's loops are nested past the limit of %d", DEEPEST_LOOP);
        return NULL;
    }
    program_copy_constants(program);
    program_slice(program);
    return program;
}
