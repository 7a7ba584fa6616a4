/* Global memory while an edge runs. Its accesses leave no ops: they are kept as terms, for global_memory.c. Values come
 * only from buffers that the kernel does not write. */
#include "extract/instructions/handlers.h"
#include "extract/machine/agreement.h"
#include "extract/machine/footprints.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"
#include "extract/proof/prover.h"
#include "extract/terms/sums.h"

static bool is_global(const Step *step, unsigned operand, unsigned lane, StateSpace state) {
    if (state != STATE_GENERIC) return state == STATE_GLOBAL;
    Value address = address_of(step, operand, lane);
    return sample(step->terms, address) - GLOBAL_START < GLOBAL_END - GLOBAL_START;
}

/* Decides each choice between pointers. */
static Value settle_pointer(Step *step, Value address) {
    Terms *terms = step->terms;
    Linear sum = linear_of(terms, address);
    EACH_ADDEND (addend, &sum) {
        Term atom = terms->all.at[addend->atom];
        if (atom.op != T_ITE || atom.high < GLOBAL_START || has_ended(step)) continue;
        Value chosen = as_value(terms, atom.operands[decide(step, as_value(terms, atom.operands[0])) ? 1 : 2]);
        Value change = apply(terms, T_SUB, chosen, (Value){0, addend->atom});
        return settle_pointer(step,
                              apply(terms, T_ADD, address, apply_to(terms, T_MUL, change, (uint64_t)addend->factor)));
    }
    return address;
}

/* An index stays within the buffer that the constant part of the address names. NULL if there is no such buffer. */
static const Area *area_of(const Step *step, Value address) {
    Linear sum = linear_of(step->terms, address);
    EACH_ADDEND (addend, &sum)
        if (addend->factor <= -(int64_t)UNSIZED_REACH || addend->factor >= (int64_t)UNSIZED_REACH) return NULL;
    const Extractor *extractor = step->machine->extractor;
    const Area *area = area_at(extractor, (uint64_t)sum.constant);
    Extremes extremes = linear_extremes(step->terms, &sum);
    if (area || !lies_within(extremes, 0, GLOBAL_END)) return area;
    /* A sized buffer may start after it, as for an index less one. */
    VEC_EACH (later, extractor->areas)
        if (later->address >= extremes.low) return later->address <= extremes.high ? later : NULL;
    return NULL;
}

static Mode mode_of(const Step *step, unsigned operand) {
    Opcode opcode = step->form->opcode;
    if (opcode == I_ATOM || opcode == I_RED) return MODE_UPDATE;
    if (operand) return MODE_READ;
    return opcode == I_BULK_REDUCE || opcode == I_TENSOR_REDUCE ? MODE_UPDATE : MODE_WRITE;
}

static GlobalAccess new_access(Step *step, Lanes lanes, unsigned operand) {
    Proof *proof = proof_of(step);
    const Form *form = step->form;
    Mode mode = mode_of(step, operand);
    bool is_async = form->effect == EFFECT_SYNC || form->opcode == I_CP_ASYNC;
    bool commutes = mode == MODE_UPDATE && !has(form, W_exch) && !has(form, W_cas);
    return (GlobalAccess){.actor = actor_of(proof, step->warp),
                          .pc = step->pc,
                          .lanes = lanes,
                          .mode = mode,
                          .likeness = commutes ? operation_likeness(step) : 0,
                          .is_within_cta = !is_async && form->scope < SCOPE_GPU,
                          .is_async = is_async,
                          .is_noncoherent = has(form, W_nc) || form_says(form, "ldu")};
}

static void keep_access(Step *step, GlobalAccess access) {
    Proof *proof = proof_of(step);
    access.conditions = proof->extraction.conditions.count;
    if (access.is_async && access.mode != MODE_READ && !proof_takes_tiles(proof)) {
        Value *writes = async_writes_so_far(proof, access.actor);
        access.serial = *writes;
        *writes = apply_to(step->terms, T_ADD, *writes, 1);
    }
    VEC_PUSH(proof->run.node->arena, proof->run.edge.globals, access);
}

/* Returns the addresses by lane, or NULL if the proof has ended. */
static const Value *take_access(Step *step, Lanes lanes, unsigned operand, uint64_t size) {
    Proof *proof = proof_of(step);
    Arena *arena = proof->request.leaves_out_global ? proof->run.arena : proof->run.node->arena;
    Value *addresses = NEW_ARRAY(arena, Value, WARP_SIZE);
    Value *guards = NEW_ARRAY(arena, Value, WARP_SIZE);
    GlobalAccess access = new_access(step, lanes, operand);
    EACH_LANE (lane, lanes) {
        addresses[lane] = settle_pointer(step, address_of(step, operand, lane));
        guards[lane] = lane_value(&step->warp->guard, lane);
        if (taints(step->terms, addresses[lane]) & ~(TAINT_OPAQUE | TAINT_FLOAT | TAINT_ARBITRARY))
            is_usable(step, addresses[lane], "an address");
        const Area *area = area_of(step, addresses[lane]);
        if (!area || (access.area && area != access.area)) {
            doubt_edge(proof, step->pc, "it is not known which buffer this accesses");
            return NULL;
        }
        access.area = area;
    }
    if (!access.area) return NULL;
    access.size = (uint32_t)size;
    access.addresses = addresses;
    access.guards = guards;
    if (step->insn->needs_data) *map_slot(proof->round, &proof->read_areas, KEY(access.area->address)) = step->pc + 1;
    if (!proof->request.leaves_out_global) keep_access(step, access);
    return has_ended(step) ? NULL : addresses;
}

/* Even a proof that leaves global memory out must know which of its values may change. */
static void note_written(Proof *proof, const Area *area) {
    map_add(proof->round, &proof->written_areas, KEY(area ? area->address : 0));
}

static bool takes_map(const Form *form) {
    Opcode opcode = form->opcode;
    return opcode == I_TENSOR_COPY || opcode == I_TENSOR_REDUCE || opcode == I_MAP_REPLACE || opcode == I_MAP_PUBLISH ||
           form_says(form, "tensormap::generic");
}

/* Whether clusters keep to their own maps is a matter of global memory. Where all of a cluster's lie at one offset,
 * those of the first cluster are as good as any. */
bool names_own_map(Step *step, Value address, Value unknown_part) {
    Proof *proof = proof_of(step);
    bool is_in_global = sample(step->terms, address) - GLOBAL_START < GLOBAL_END - GLOBAL_START;
    if (!proof->request.leaves_out_global || !takes_map(step->form) || !is_in_global) return false;
    Indexes leaves = {0};
    term_leaves(step->terms, proof->run.arena, unknown_part, &leaves);
    if (leaves.count != 1 || !is_cluster(&step->terms->all.at[leaves.at[0]])) return false;
    if (!proof->map_offset.term) proof->map_offset = unknown_part;
    return same_value(proof->map_offset, unknown_part);
}

bool proof_takes_global(Step *step, Lanes lanes, unsigned operand, StateSpace state, uint64_t size) {
    Opcode opcode = step->form->opcode;
    if (!lanes || takes_map(step->form)) return false;
    EACH_LANE (lane, lanes)
        if (!is_global(step, operand, lane, state)) return false;
    Proof *proof = proof_of(step);
    bool is_store = opcode == I_ST || opcode == I_RED;
    if ((step->insn->needs_data && !is_store) || step->insn->replica)
        decline(proof, step->pc, "the kernel is steered by what this brings from global memory");
    else if (!proof->request.leaves_out_global)
        take_access(step, lanes, operand, size);
    else if (mode_of(step, operand) != MODE_READ)
        EACH_LANE (lane, lanes) note_written(proof, area_of(step, address_of(step, operand, lane)));
    return true;
}

/* See Graph.stand_ins. */
static void emit_stand_in(Step *step, Op store, const TensorMap *map) {
    store.kind = OP_ACCESS;
    store.space = SPACE_GLOBAL;
    store.address = map->address;
    store.access.shape = solid_shape(step->machine, 1);
    emit(step, store);
}

void proof_take_box(Step *step, Op in_tensor, const TensorMap *map) {
    Proof *proof = proof_of(step);
    Lanes lanes = in_tensor.lanes;
    unsigned tensor = step->form->spaces[0] != STATE_GLOBAL;
    if (proof->request.leaves_out_global && !tensor) note_written(proof, area_at(proof->extractor, map->address));
    if (proof->request.leaves_out_global) return;
    Arena *arena = proof->run.node->arena;
    GlobalAccess access = new_access(step, LANE_BIT(first_lane(lanes)), tensor);
    Value *corner = NEW_ARRAY(arena, Value, TENSOR_MAP_RANKS);
    for (unsigned axis = 0; axis < map->rank; axis++)
        corner[axis] = read_arg(step, item(step->insn, tensor, axis + 1), first_lane(lanes));
    access.addresses = corner;
    access.map = arena_copy(arena, map, sizeof *map);
    access.area = area_at(proof->extractor, map->address);
    bool is_plain = access.area && !form_after(step->form, "tile::") && !form_after(step->form, "im2");
    if (!is_plain) return decline(proof, step->pc, "the bytes of this copy are not followed through loops");
    /* These lanes have equal operands. */
    if (lane_count(lanes) > 1 && access.mode == MODE_WRITE) rely_on(step->machine, ASSUME_DUPLICATE_WRITES);
    if (!tensor) emit_stand_in(step, in_tensor, map);
    keep_access(step, access);
}

/* The range of all the buffer's elements, if they have this size. */
static const Bounds *range_of_elements(const Area *area, unsigned size) {
    bool has_one = area && area_is_free(area) && area->contents.bounds.count;
    return has_one && area->contents.bounds.at[0].size == size ? area->contents.bounds.at : NULL;
}

/* Bytes that the launch gives or bounds are those. Any others are a function of their address, so that the same load
 * has the same form in the first round of a loop as in a later one. */
static Value loaded_value(Step *step, Value address, unsigned size) {
    Proof *proof = proof_of(step);
    const Bounds *range = range_of_elements(area_of(step, address), size);
    if (!address.term && !range) {
        Value given = memory_load(step->machine, address.bits, size);
        bool is_free = given.term && step->terms->all.at[given.term].op == T_INPUT &&
                       !map_get(&proof->extractor->ranged, KEY(given.term));
        if (!is_free) return given;
    }
    Value input = input_at(&proof->unknowns, address, size);
    return range ? element_of_range(step->terms, range, input) : input;
}

bool guesses_flag(Step *step) {
    if (!proof_of(step)->guesses_flags || !step->form->scope || step->form->spaces[0] != STATE_GLOBAL) return false;
    EACH_LANE (lane, step->form->opcode == I_ATOM ? step->lanes : 0)
        note_written(proof_of(step), area_of(step, address_of(step, 1, lane)));
    write_opaque_results(step);
    settle_results(step);
    return true;
}

void proof_load(Step *step) {
    if (guesses_flag(step)) return;
    bool is_input = step->insn->needs_data && !step->form->scope;
    EACH_LANE (lane, is_input ? step->lanes : 0) is_input &= is_global(step, 1, lane, step->form->spaces[0]);
    if (!is_input) {
        run_load(step);
        if (proof_of(step)->cases.size && step->insn->needs_data && !has_ended(step)) split_loaded_size(step);
        return;
    }
    const Operand *results = operand(step->insn, 0);
    Type type = {step->form->types[0].class, (uint8_t)CLAMP(step->form->types[0].bits, 8, 64)};
    unsigned piece = type.bits / 8;
    const Value *addresses = take_access(step, step->lanes, 1, (uint64_t)piece * results->count);
    for (unsigned index = 0; addresses && index < results->count; index++)
        EACH_LANE (lane, step->lanes) {
            Value address = apply_to(step->terms, T_ADD, addresses[lane], (uint64_t)index * piece);
            write_arg(step, &results->items[index], LANE_BIT(lane),
                      as_type(step->terms, loaded_value(step, address, piece), type));
        }
    settle_results(step);
}
