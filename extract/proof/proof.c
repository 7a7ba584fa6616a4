/* A proof has an extractor of its own, for a launch in which the free sizes are unknown. */
#include "extract/program/flag_sizes.h"
#include "extract/program/protocol.h"
#include "extract/program/size_words.h"
#include "extract/program/uses.h"
#include "extract/proof/prover.h"
#include "extract/terms/substitute.h"
#include "launch/contents.h"
#include "skeleton/shortcuts.h"

#include <xxhash.h>

/* A size is freed up to this, unless it is given as more. A word that is given as far more, or as 0, is likely no size.
 */
enum { USUAL_SIZE = 1 << 20, LARGEST_SIZE = 1 << 24 };
#define HAS_FLAGS "the kernel has flags, whose orders are not followed through loops"

/* False for a pointer, and for a word whose value is not given. */
static bool read_size(const Extractor *extractor, uint64_t address, FreeSize *size) {
    const Area *area = area_at(extractor, address);
    if (!area) return false;
    uint32_t index = 0;
    while (extractor->program->placements.at[index].address != area->address) index++;
    *size = (FreeSize){address, index, .offset = (uint32_t)(address - area->address)};
    size->is_whole = !extractor->program->placements.at[index].variable->is_array;
    size->bytes = (uint8_t)MIN(area->size, sizeof size->given);
    if (!contents_read(&area->contents, size->offset, size->bytes, &size->given)) return false;
    uint64_t wide;
    bool is_wide = size->offset % 8 == 0 && contents_read(&area->contents, size->offset, sizeof wide, &wide);
    if (is_wide && wide >= GLOBAL_START && area_at(extractor, wide)) return false;
    if (is_wide && size->is_whole && wide == size->given) size->bytes = sizeof wide;
    size->low = MIN(size->given, 1);
    size->high = MAX(size->given, size->bytes < sizeof size->given ? INT16_MAX : USUAL_SIZE);
    return true;
}

FoundSizes extractor_find_sizes(Extractor *extractor, Arena *arena) {
    FoundSizes found = {0};
    SizeWords words = size_words(arena, extractor->program, SYNCHRONIZING_LOOPS);
    if (words.steered_exit != NO_PC) found.loop = &extractor->program->sites.at[words.steered_exit];
    Indexes all = words.direct;
    VEC_EACH (address, words.indirect)
        if (!lists_register(&all, *address)) VEC_PUSH(arena, all, *address);
    for (size_t index = 0; index < all.count; index++) {
        FreeSize size;
        if (!read_size(extractor, all.at[index], &size) || size.given > INT32_MAX) continue;
        if (size.given && size.given <= LARGEST_SIZE && (index < words.direct.count || size.is_whole))
            VEC_PUSH(arena, found.freed, size);
        else
            VEC_PUSH(arena, found.kept, size);
    }
    return found.freed.count ? found : (FoundSizes){.freed = found.kept, .loop = found.loop};
}

static const Launch *launch_for(Arena *arena, const Launch *given, const ProofRequest *request) {
    Launch *launch = arena_copy(arena, given, sizeof *given);
    launch->leaves_out_global = request->leaves_out_global;
    launch->arguments = (__typeof__(launch->arguments)){0};
    VEC_EACH (argument, given->arguments) {
        VEC_PUSH(arena, launch->arguments, *argument);
        VEC_LAST(launch->arguments).contents = contents_copy(arena, &argument->contents);
    }
    VEC_EACH (size, request->sizes) {
        g_assert(size->argument < launch->arguments.count);
        VEC_PUSH(arena, launch->arguments.at[size->argument].contents.bounds,
                 (Bounds){size->offset, size->bytes, size->low, size->high, 1});
    }
    return launch;
}

static bool must_split_in_proof(const Insn *insn) { return insn->must_split && insn->hides_wait; }

static bool is_compared_in_proof(const Insn *insn) { return insn->is_compared && !is_global_only(insn); }

/* All that it takes from `model` must be in hash_of_lessons. */
static Extractor *extractor_like(Proof *proof, const Extractor *model) {
    const Program *program = model->program;
    Extractor *own = extractor_new(proof->arena, &proof->diag, program->module, program->kernel,
                                   launch_for(proof->arena, model->launch, &proof->request), model->limits);
    g_assert(own);
    own->limits.deadline = proof->request.deadline;
    own->terms.keeps_sums = true;
    extractor_do_without(own, SHORTCUT_OUTLINE | SHORTCUT_DRAWS);
    own->in_lock_step = model->in_lock_step;
    own->lanes_diverge = model->lanes_diverge;
    own->lanes_scatter = model->lanes_scatter;
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *insn = &program->insns.at[pc];
        own->program->insns.at[pc].must_split = must_split_in_proof(insn);
        if (is_compared_in_proof(insn)) extractor_compare_values(own, pc);
    }
    return own;
}

/* No loop can be longer than the largest input that the launch bounds, or than one of 16 bits allows. */
static uint64_t guess_most_rounds(const Extractor *extractor) {
    uint64_t most = UINT16_MAX;
    bool has_bounds = false;
    VEC_EACH (area, extractor->areas)
        VEC_EACH (bounds, area->contents.bounds) {
            most = MAX(most, MIN((uint64_t)bounds->high, UINT32_MAX));
            has_bounds = true;
        }
    return 2 * (has_bounds ? most : UINT32_MAX);
}

/* What no free size reaches has been checked at the given one. */
static bool may_guess_flags(Arena *arena, const Extractor *extractor, const ProofRequest *request) {
    VEC_EACH (key, extractor->flag_keys)
        if (*key < GLOBAL_START || *key >= GLOBAL_END) return false;
    VEC_EACH (size, request->sizes)
        if (!word_leaves_flags_alone(extractor->program, arena, size->address)) return false;
    return request->sizes.count;
}

Proof *proof_new(Arena *arena, const Extractor *extractor, const ProofRequest *request) {
    Proof *proof = NEW(arena, Proof);
    *proof = (Proof){arena, .request = *request};
    Extractor *own = proof->extractor = extractor_like(proof, extractor);
    const Launch *launch = own->launch;
    proof->is_position = NEW_ARRAY(arena, bool, own->program->register_bits.count);
    proof->traits = NEW_ARRAY(arena, uint8_t, own->program->insns.count);
    proof->unknowns = (Unknowns){&own->terms, integers_new(&own->terms), launch_clusters(launch),
                                 .most_rounds = guess_most_rounds(own)};
    proof->unknowns.uncouples_counters = is_first_try(proof);
    if (own->program->has[I_TRY_CANCEL]) proof->unknowns.most_wins = proof->unknowns.clusters - 1;
    VEC_EACH (premise, own->premises) {
        Value as_sums = substituted(&(Substitution){&own->terms, .arena = arena}, *premise);
        if (as_sums.term) VEC_PUSH(arena, proof->premises, as_sums);
    }
    proof->guesses_flags = extractor->flags.count && may_guess_flags(arena, extractor, request);
    if (launch->members.count || (extractor->flags.count && !proof->guesses_flags && !allow_tickets(proof, extractor)))
        add_doubt(proof, NO_PC, NULL, HAS_FLAGS);
    else if (own->program->module->is_debug)
        add_doubt(proof, NO_PC, NULL, "the PTX was built with -G");
    return proof;
}

uint64_t hash_of_lessons(const Extractor *extractor) {
    const Program *program = extractor->program;
    uint64_t hash = XXH3_64bits(KEY(extractor->in_lock_step, extractor->lanes_diverge, extractor->lanes_scatter,
                                    extractor->flags.count, extractor->flag_keys.count));
    VEC_EACH (insn, program->insns)
        hash = XXH3_64bits(KEY(hash, must_split_in_proof(insn), is_compared_in_proof(insn)));
    return hash;
}

void proof_build(Proof *proof) {
    if (proof->doubts.count) return;
    close_graph(proof);
    if (proof->guesses_flags && !may_guess_flags(proof->arena, proof->extractor, &proof->request))
        add_doubt(proof, NO_PC, NULL, HAS_FLAGS);
    if (!proof->doubts.count) assemble_graph(proof);
}

void proof_call_off(Proof *proof) { proof->extractor->limits.deadline = 0; }

void proof_check_global_memory(Proof *proof, const Intervals *written) {
    if (!proof->doubts.count) check_global_memory(proof, written);
}

void proof_free(Proof *proof) {
    integers_free(proof->unknowns.integers);
    extractor_free(proof->extractor);
    if (proof->round) arena_free(proof->round);
}

const Graph *proof_graph(const Proof *proof) { return proof->doubts.count ? NULL : proof->graph; }
const Doubts *proof_doubts(const Proof *proof) { return &proof->doubts; }
const Values *proof_conditions(const Proof *proof, uint32_t edge) { return &proof->edges.at[edge]->conditions; }
bool proof_has_tickets(const Proof *proof) { return proof->counter && proof->counter->amount; }
bool proof_takes_tiles(const Proof *proof) { return proof->counter || proof->extractor->program->has[I_TRY_CANCEL]; }
bool proof_has_async_writes(const Proof *proof) { return proof->has_async_writes; }
bool proof_leaves_out_order(const Proof *proof) { return proof->leaves_out_order; }
bool proof_caps_rounds(const Proof *proof) { return proof->unknowns.caps; }
