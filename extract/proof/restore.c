/* Puts the machine in the state that a node stands for. */
#include "extract/machine/memory.h"
#include "extract/machine/registers.h"
#include "extract/proof/frame.h"

#include <string.h>

static void restore_ctas(Proof *proof, const Frame *frame) {
    const RunningMbarrier *next = frame->mbarriers.at;
    VEC_EACH (saved, frame->ctas) {
        RunningCta *cta = &proof->ctas[saved->rank];
        __typeof__(cta->mbarriers) room = cta->mbarriers;
        *cta = *saved;
        cta->mbarriers = room;
        cta->mbarriers.count = 0;
        for (size_t index = 0; index < saved->mbarriers.count; index++) VEC_PUSH(cta->arena, cta->mbarriers, *next++);
        proof->machine.grid.sm_columns[cta->record->sm] = cta->columns;
    }
}

/* What a warp has allocated stays its own. So does its count of unknowns, which must never name two alike. */
static void restore_warp(Proof *proof, RunningWarp *warp, const RunningWarp *saved) {
    RunningWarp own = *warp;
    *warp = *saved;
    warp->spare = own.spare;
    warp->opaque_count = own.opaque_count;
    warp->pending_reads = own.pending_reads;
    warp->pending_reads.count = 0;
    warp->record->ops.count = 0;
    VEC_EACH (reg, proof->tracked) warp->holds[*reg] = (Hold){0};
}

static void restore_memory(Proof *proof, const Frame *frame) {
    uint32_t clobber = ++proof->machine.memory.clobber_count;
    VEC_EACH (entry, proof->machine.memory.pages) {
        Page *page = *entry;
        if (!page->cells) continue;
        page->smudged = false;
        memset(page->cells, 0, PAGE_SIZE * sizeof(Cell));
        VEC_EACH (saved, frame->pages)
            if (saved->first_key == page->first_key) memcpy(page->cells, saved->cells, PAGE_SIZE * sizeof(Cell));
        /* What a store may have hit is unknown anew. */
        for (Cell *cell = page->cells; cell < page->cells + PAGE_SIZE; cell++)
            if (cell->kind == CELL_CLOBBERED) cell->source = clobber;
    }
}

static void restore_value(Proof *proof, const ValueHome *home, Value value) {
    if (home->kind == IN_MEMORY) {
        memory_store(&proof->machine, home->key, home->owner, value);
    } else if (home->kind == IN_BARRIER) {
        proof->ctas[home->owner].barriers[home->key].sum = value;
    } else if (home->kind == IN_TALLY) {
        proof->run.tallies[home->key] = value;
    } else {
        RunningWarp *warp = warp_of(proof, home->owner);
        set_register(warp, &warp->registers[home->key], home->lanes, value);
    }
}

void restore_state(Proof *proof, const Node *node) {
    const Frame *frame = node->frame;
    EdgeRun *run = &proof->run;
    restore_ctas(proof, frame);
    for (uint32_t actor = 0; actor < actor_count(proof); actor++) {
        restore_warp(proof, warp_of(proof, actor), &frame->warps.at[actor]);
        run->mmas[actor] = frame->mmas.at[actor];
    }
    VEC_EACH (held, frame->holds) warp_of(proof, held->actor)->holds[held->reg] = held->hold;
    VEC_EACH (read, frame->reads) {
        RunningWarp *warp = warp_of(proof, read->actor);
        VEC_PUSH(warp->cta->arena, warp->pending_reads, (PendingRead){run->carried_ops[read->actor]++, read->state});
        VEC_PUSH(proof->machine.arena, warp->record->ops, read->op);
        VEC_LAST(warp->record->ops).access.unused_for = 0;
    }
    restore_memory(proof, frame);
    const Slot *slot = node->valuation.slots.at;
    VEC_EACH (home, frame->homes) restore_value(proof, home, home->is_slot ? slot++->value : known(home->bits));
    VEC_EACH (fact, node->valuation.facts) VEC_PUSH(run->arena, run->facts, *fact);
    const Terms *terms = proof->unknowns.terms;
    VEC_EACH (fact, node->valuation.facts) {
        const Term *equation = &terms->all.at[fact->condition.term];
        if (fact_kind(fact->key) != FACT_SETTLED || equation->op != T_EQ) continue;
        Value value = as_value(terms, equation->operands[1]);
        if (!value.term) note_settled(proof, (Settled){equation->operands[0], value.bits});
    }
    run->edge.history = frame->history;
}
