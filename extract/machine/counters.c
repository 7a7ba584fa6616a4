/* Counters that only grow, and loops that wait for them to reach a number. The search takes such a loop as one blocking
 * step, where it would otherwise try each poll in each order with the additions. */
#include "extract/machine/counters.h"

#include "extract/machine/alu.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/registers.h"
#include "extract/program/stretch.h"

enum { MOST_COUNTED = 1 << 30 };

/* Whether the loop goes round again if its load gives `loaded`. */
static bool goes_round(const Step *load, const Insn *test, const Insn *branch, unsigned lane, uint64_t loaded) {
    Step step = *load;
    step.insn = test;
    step.form = test->form;
    Value in[MOST_INPUTS + 1] = {0};
    Value out[2];
    for (unsigned index = 0; index < 2; index++) {
        const Arg *arg = item(test, index + 1, 0);
        bool is_loaded = arg->kind == ARG_REGISTER && arg->reg == load->insn->defs.at[0];
        in[index] = is_loaded ? known(loaded) : read_arg(&step, arg, lane);
    }
    compute(&step, in, out);
    return out[0].term || out[0].bits != branch->guard.negated;
}

/* The body of a loop that is only a load, an ordered comparison of its result, and a branch on that. */
typedef struct {
    const Insn *test, *branch;
} CountedLoop;

static bool is_ordered_comparison(const Insn *test, unsigned size) {
    const Form *form = test->form;
    if (form->opcode != I_SETP || test->operand_count != 3 || test->defs.count != 1 || test->guard.kind) return false;
    bool compares_word = form->types[0].class <= TYPE_SIGNED && form->types[0].bits == 8 * size && size >= 4;
    return compares_word && !has(form, W_eq) && !has(form, W_ne);
}

static bool find_counted_loop(const Step *load, unsigned size, CountedLoop *loop) {
    Program *program = load->machine->program;
    const Block *block = block_at(program, load->pc);
    const Insn *insns = program->insns.at;
    const Insn *branch = &insns[block->end - 1];
    if (insns[block->first].next != load->pc || branch == load->insn) return false;
    if (load->insn->defs.count != 1 || load->insn->guard.kind) return false;

    const Insn *test = &insns[load->insn[1].next];
    if (test == branch || &insns[test[1].next] != branch || !is_ordered_comparison(test, size)) return false;

    bool branches_on_test = branch->guard.kind == ARG_REGISTER && branch->guard.reg == test->defs.at[0];
    if (branch->form->opcode != I_BRA || !branches_on_test || branch->targets.at[0] != block->first) return false;

    *loop = (CountedLoop){test, branch};
    /* It must leave nothing behind. */
    return !stretch_live(program, stretch_of_loop(program, load->pc))->count &&
           !stretch_live(program, stretch_of_side(program, block->end - 1, block->first))->count;
}

static uint32_t excess_seen(const Step *step, unsigned lane, uint64_t key, unsigned size) {
    CountedLoop loop;
    if (!find_counted_loop(step, size, &loop)) return 0;
    Value now = memory_load(step->machine, key, size);
    if (now.term || now.bits >= MOST_COUNTED) return 0;
    if (goes_round(step, loop.test, loop.branch, lane, now.bits) || !goes_round(step, loop.test, loop.branch, lane, 0))
        return 0;
    /* Bisects for the least value that ends the loop. */
    uint64_t fails = 0;
    uint64_t passes = now.bits;
    while (fails + 1 < passes) {
        uint64_t middle = (fails + passes) / 2;
        if (goes_round(step, loop.test, loop.branch, lane, middle))
            fails = middle;
        else
            passes = middle;
    }
    return (uint32_t)(now.bits - passes) + 1;
}

uint32_t counter_addend(const Step *step, Lanes lanes) {
    uint64_t total = 0;
    EACH_LANE (lane, lanes) {
        Value amount = read_operand(step, step->form->has_result + 1, lane);
        if (amount.term || amount.bits >= MOST_COUNTED || step->form->types[0].class > TYPE_SIGNED) return 0;
        total += amount.bits;
    }
    return total < MOST_COUNTED ? (uint32_t)total : 0;
}

uint32_t counter_excess(const Step *step, const Spread *spread, Lanes lanes) {
    if (!step->form->scope || spread->size > sizeof(uint64_t)) return 0;
    uint32_t excess = 0;
    EACH_LANE (lane, lanes) {
        uint32_t own = excess_seen(step, lane, spread->places[lane].key, spread->size);
        if (lane != first_lane(lanes) && own != excess) return 0;
        excess = own;
    }
    return excess;
}
