/* Tries every input, and every schedule of each group of clusters that share flags. Groups cannot affect each other,
 * so whatever two of them reach can happen at the same time. No cluster is taken to be like another. */
#include "tests/oracle_search.h"

#include "tests/oracle_machine.h"
#include <glib.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_STATES = 30000 };

typedef struct {
    const Protocol *protocol;
    Opinion *opinion;
    OracleProgram *program;
    GHashTable *visited;     /* the hashes of one group's states */
    GArray *global_accesses; /* that the groups so far can reach */
    GRand *random;           /* if set, one random schedule is tried in place of all */
} OracleSearch;

static bool is_new(OracleSearch *search, const Machine *machine, const MachineState *state) {
    G_STATIC_ASSERT(sizeof(gpointer) == sizeof(XXH64_hash_t));
    return g_hash_table_add(search->visited, GSIZE_TO_POINTER(XXH3_64bits(state, machine_state_size(machine))));
}

static void explore(OracleSearch *search, Machine *machine, const MachineState *state) {
    Opinion *opinion = search->opinion;
    if (machine->is_derailed || !is_new(search, machine, state)) return;
    if (++opinion->states == MOST_STATES) opinion->gave_up = true;
    Move moves[MOST_MOVES];
    int first = 0, end = machine_moves(machine, state, moves);
    if (search->random && end) {
        first = g_rand_int_range(search->random, 0, end);
        end = first + 1;
    }
    for (int index = first; index < end && !opinion->gave_up; index++) {
        MachineState next;
        memcpy(&next, state, machine_state_size(machine));
        machine_move(machine, &next, moves[index]);
        explore(search, machine, &next);
    }
}

static void explore_from_start(OracleSearch *search, Machine *machine) {
    MachineState start;
    g_hash_table_remove_all(search->visited);
    machine_start(machine, &start);
    explore(search, machine, &start);
}

static void find_races_with_other_groups(OracleSearch *search, const Machine *machine) {
    const Protocol *protocol = search->protocol;
    guint others = search->global_accesses->len;
    for (int index = 0; index < search->program->access_count; index++) {
        const Access *own = &search->program->accesses[index];
        if (own->medium != ON_GLOBAL_TILE || !machine->reached[index]) continue;
        for (guint number = 0; number < others; number++) {
            const Access *other = &g_array_index(search->global_accesses, Access, number);
            Flaw flaw = {.kind = requirement_between(protocol, other, own).kind,
                         .first = (int)(other->act - protocol->acts),
                         .second = (int)(own->act - protocol->acts)};
            if (flaw.kind) note_flaw(search->opinion, flaw);
        }
        g_array_append_vals(search->global_accesses, own, 1);
    }
}

static void search_group(OracleSearch *search, unsigned input, unsigned ctas) {
    lay_out_program(search->program, search->protocol, input, ctas);
    search->opinion->gave_up |= search->program->is_too_large;
    if (search->opinion->gave_up) return;
    Machine machine = {.program = search->program, .opinion = search->opinion};
    explore_from_start(search, &machine);
    /* PTX leaves open whether the first CTA of a pair blocks for the second. */
    machine.pairs_block = search->protocol->family == FAMILY_TCGEN05_PAIR;
    if (machine.pairs_block) explore_from_start(search, &machine);
    find_races_with_other_groups(search, &machine);
}

static unsigned input_bits_in_use(const Protocol *protocol) {
    unsigned bits = 0;
    for (const Act *act = protocol->acts; act < protocol->acts + protocol->length; act++)
        if (act->guard == IF_INPUT_SET || act->guard == IF_INPUT_CLEAR) bits |= 1U << act->input_bit;
    return bits;
}

static void search_inputs(const Protocol *protocol, Opinion *opinion, GRand *random) {
    OracleSearch search = {.protocol = protocol,
                           .opinion = opinion,
                           .program = g_new(OracleProgram, 1),
                           .visited = g_hash_table_new(NULL, NULL),
                           .global_accesses = g_array_new(false, false, sizeof(Access)),
                           .random = random};
    *opinion = (Opinion){0};
    for (unsigned input = 0; input < 1U << INPUT_BITS; input++) {
        if (input & ~input_bits_in_use(protocol)) continue;
        g_array_set_size(search.global_accesses, 0);
        for (unsigned left = (1U << protocol_ctas(protocol)) - 1; left;) {
            unsigned group = linked_ctas(protocol, input, __builtin_ctz(left));
            search_group(&search, input, group);
            left &= ~group;
        }
    }
    g_array_unref(search.global_accesses);
    g_hash_table_destroy(search.visited);
    g_free(search.program);
}

void oracle_judge(const Protocol *protocol, Opinion *opinion) { search_inputs(protocol, opinion, NULL); }

int oracle_count_failures(const Protocol *protocol, int schedules) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int failures = 0;
    while (schedules--) {
        Opinion opinion;
        search_inputs(protocol, &opinion, random);
        failures += opinion.count > 0;
    }
    return failures;
}
