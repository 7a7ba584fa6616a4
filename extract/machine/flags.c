/* Telling flags from data. Each order of the accesses to a flag is a scenario, so they need not be ordered
 * [PTX ISA, Morally strong operations]. Any other strong access is data, and is checked for races as a plain one is. */
#include "extract/machine/flags.h"

#include "extract/machine/awaits.h"
#include "extract/machine/counters.h"
#include "extract/machine/draws.h"
#include "extract/machine/histories.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/polls.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/script.h"
#include "extract/machine/statuses.h"
#include "extract/machine/ticket_reach.h"
#include "extract/machine/unknown.h"
#include "extract/program/purpose.h"

#include <assert.h>

/* What a read makes of the bytes that it reads. Each level includes those before it. */
typedef enum {
    LEVEL_NONE,
    LEVEL_FLAG,   /* the orders of their accesses are followed */
    LEVEL_TESTED, /* and signals, which are known values, may be written to them in any order */
    LEVEL_POLLED, /* and so may anything, since the reader waits for what it wants */
} Level;

static Level level_of(const Extractor *extractor, uint64_t key, unsigned size) {
    Level level = LEVEL_NONE;
    for (unsigned byte = 0; extractor->flags.count && byte < size; byte++)
        level = MAX(level, map_get(&extractor->flags, KEY(common_key(key) + byte)));
    return level;
}

bool is_flag(const Machine *machine, uint64_t key, unsigned size) {
    return level_of(machine->extractor, key, size) != LEVEL_NONE;
}

static void raise_level(Machine *machine, uint64_t key, unsigned size, Level level) {
    Extractor *extractor = machine->extractor;
    for (unsigned byte = 0; byte < size; byte++) {
        uint32_t *own = map_slot(extractor->arena, &extractor->flags, KEY(common_key(key) + byte));
        if (*own >= level) continue;
        if (!*own) VEC_PUSH(extractor->arena, extractor->flag_keys, common_key(key) + byte);
        *own = level;
        /* What has run so far took these bytes for less. */
        bool is_new =
            memory_is_untouched(machine, key + byte) && !machine->flags.has_read_strongly && common_key(key) == key;
        if (!is_new) repeat_run(machine);
    }
}

void note_change(Machine *machine, uint64_t key, unsigned size) {
    for (unsigned byte = 0; byte < size; byte++) ++*map_slot(machine->arena, &machine->flags.versions, KEY(key + byte));
    machine->progress.changes++;
}

static uint64_t version_of(const Machine *machine, uint64_t key, unsigned size) {
    uint64_t version = 0;
    for (unsigned byte = 0; byte < size; byte++) version += map_get(&machine->flags.versions, KEY(key + byte));
    return version;
}

static bool is_explicitly_relaxed(const Form *form) { return form->has_order && form->order == ORDER_RELAXED; }

/* A volatile value that steers is still data if it also says what to work on, or if barriers are there to hand it over.
 */
static bool is_broadcast(const Step *step, Space space) {
    unsigned purpose = purpose_of(step->machine->program, step->pc);
    if (step->form->has_order) return false;
    if (purpose & PURPOSE_SPINS) return space == SPACE_SHARED && purpose & PURPOSE_PACED;
    return !(purpose & PURPOSE_STARTS_SPIN) && purpose & (PURPOSE_INDEXES | PURPOSE_FEEDS_ATOMIC);
}

static Level level_of_load(const Step *step, Space space, bool spins) {
    Program *program = step->machine->program;
    if (!is_strong(step)) return spins ? LEVEL_POLLED : LEVEL_NONE;
    /* An acquire is there to synchronize [PTX ISA, Release and Acquire Patterns]. */
    if (step->form->order & ORDER_ACQUIRE) return LEVEL_POLLED;
    if (!step->insn->needs_data || step->insn->is_only_compared) return LEVEL_NONE;
    unsigned purpose = purpose_of(program, step->pc);
    if (purpose & PURPOSE_STEERS && is_broadcast(step, space) && !seeds_cas(program, step->pc)) return LEVEL_FLAG;
    /* A -G build passes every value through its frame, so there any loop may be a spin. */
    if (purpose & (PURPOSE_SPINS | PURPOSE_STARTS_SPIN) || (spins && program->module->is_debug)) return LEVEL_POLLED;
    if (seeds_cas(program, step->pc)) return LEVEL_FLAG;
    bool updates_by_hand = purpose & PURPOSE_WRITTEN_BACK && !is_explicitly_relaxed(step->form);
    return purpose & (PURPOSE_STEERS | PURPOSE_HANDED_ON) && !updates_by_hand ? LEVEL_TESTED : LEVEL_NONE;
}

static Level level_of_atomic(const Step *step, bool reads_value) {
    if (reads_value)
        return purpose_of(step->machine->program, step->pc) & (PURPOSE_STEERS | PURPOSE_HANDED_ON) ? LEVEL_POLLED
                                                                                                   : LEVEL_FLAG;
    /* These do not race with their own kind, yet even a read that follows them all sees whichever came last. */
    bool replaces = has(step->form, W_exch) || has(step->form, W_cas);
    return replaces && step->insn->needs_data ? LEVEL_FLAG : LEVEL_NONE;
}

/* A relaxed read that only decides whether some work is worth doing. */
static bool is_hint(const Step *step) {
    if (!is_explicitly_relaxed(step->form)) return false;
    unsigned purpose = purpose_of(step->machine->program, step->pc);
    return purpose & (PURPOSE_STEERS | PURPOSE_FEEDS_ATOMIC) && !(purpose & (PURPOSE_HANDED_ON | PURPOSE_WRITTEN_BACK));
}

/* Neither a spin nor a hint minds an old value. */
static bool is_payload(const Step *step) {
    unsigned purpose = purpose_of(step->machine->program, step->pc);
    bool waits =
        purpose & (PURPOSE_SPINS | PURPOSE_STARTS_SPIN) || (step->machine->program->module->is_debug && may_spin(step));
    return !waits && !(is_explicitly_relaxed(step->form) && purpose & PURPOSE_STEERS);
}

static unsigned marks_of_load(const Step *step, Level own, Level found) {
    if (seeds_cas(step->machine->program, step->pc)) return IS_POLL;
    if (!step->form->scope) return 0;
    unsigned payload = is_payload(step) ? IS_PAYLOAD : 0;
    if (own == LEVEL_POLLED || is_hint(step) || (own == LEVEL_TESTED && is_explicitly_relaxed(step->form)))
        return IS_POLL | payload;
    return own == LEVEL_TESTED || found == LEVEL_POLLED ? payload : IS_DATA;
}

static bool stores_known_values(const Step *step, Lanes lanes) {
    const Operand *values = operand(step->insn, 1);
    for (const Arg *arg = values->items; arg < values->items + values->count; arg++)
        EACH_LANE (lane, lanes)
            if (read_arg(step, arg, lane).term) return false;
    return true;
}

/* `found` is the lowest level among the places that the lanes touch. */
static unsigned marks_of(const Step *step, const Op *access, Level own, Level found, Lanes lanes) {
    if (access->mode == MODE_READ) return marks_of_load(step, own, found);
    if (!access->scope || found == LEVEL_POLLED) return 0;
    bool signals = found == LEVEL_TESTED && (access->mode == MODE_UPDATE || stores_known_values(step, lanes));
    if (!signals) return IS_DATA;
    return has(step->form, W_volatile) ? IS_SIGNAL : 0;
}

void emit_flags(Step *step, const Spread *spread, const Op *access, FlagAccess flagged) {
    assert(!(flagged.lanes & spread->unsure));
    for (Lanes lanes = flagged.lanes, same; lanes; lanes &= ~same) {
        const Place *place = &spread->places[first_lane(lanes)];
        same = 0;
        EACH_LANE (lane, lanes) same |= (Lanes)(spread->places[lane].key == place->key) << lane;
        Op op = {.kind = OP_FLAG,
                 .lanes = same,
                 .mode = access->mode,
                 .space = place->space,
                 .cta = place->cta ? place->cta->index : 0,
                 .address = place->address,
                 .order = step->form->order,
                 .scope = access->scope,
                 .flags = flagged.flags,
                 .flag = {.bytes = (int16_t)spread->size, .age = flagged.age}};
        if (place->start == GRID_WORKSPACE) op.flags |= IS_GRID_BARRIER;
        if (!flagged.age && flagged.flags == IS_COMMUTING) op.flag.addend = counter_addend(step, same);
        if (!flagged.age && flagged.flags == IS_SPINNING && op.mode == MODE_READ)
            op.flag.excess = counter_excess(step, spread, same);
        bool may_be_ticket = !flagged.age && flagged.flags != IS_COMMUTING && access->mode == MODE_UPDATE;
        if (may_be_ticket && !step->machine->extractor->finds_awaited_writes) find_ticket_reach(step, place->key, &op);
        note_flag_op(step, place->key, &op);
        note_history(step, place->key, emit(step, op));
        if (place->space == SPACE_GLOBAL && flagged.flags & IS_SPINNING)
            step->machine->grid.depends_on_residency = true;
    }
}

static bool may_hit_flag(const Step *step, const Spread *spread, unsigned lane) {
    VEC_EACH (key, step->machine->extractor->flag_keys)
        if (interval_holds(interval_at(common_key(spread->places[lane].key), spread->spans[lane]), *key)) return true;
    return false;
}

/* A flag has one address, so an unknown one that may name a flag splits the scenario. */
static void locate_flags(Step *step, Spread *spread, Mode mode, Level own) {
    EACH_LANE (lane, spread->unsure) {
        Place *place = &spread->places[lane];
        /* A read with more candidates gives any value, whatever the schedule. */
        bool matters = mode == MODE_READ ? own && lane_candidates(spread, lane) <= MOST_CANDIDATES
                                         : may_hit_flag(step, spread, lane);
        uint64_t address;
        if (place->space == SPACE_ANY || !matters) continue;
        if (!require_certainty(step) || !concrete(step, spread->addresses[lane], "a flag's address", &address)) {
            spread->valid = 0;
            return;
        }
        move_place(place, address - place->address);
        spread->spans[lane] = spread->size;
        spread->unsure &= ~LANE_BIT(lane);
    }
}

/* Raises the places to the level `own`. Returns the lanes at flags, and the lowest level of any lane in `lowest`. */
static Lanes flag_lanes(Step *step, const Spread *spread, Level own, Level *lowest) {
    Lanes lanes = 0;
    *lowest = spread->valid & spread->unsure ? LEVEL_NONE : LEVEL_POLLED;
    EACH_LANE (lane, spread->valid & ~spread->unsure) {
        const Place *place = &spread->places[lane];
        if (place->space == SPACE_ANY) continue;
        if (own) raise_level(step->machine, place->key, spread->size, own);
        Level level = level_of(step->machine->extractor, place->key, spread->size);
        *lowest = MIN(*lowest, level);
        if (level) lanes |= LANE_BIT(lane);
    }
    return lanes;
}

static bool reads_value(const Step *step, Mode mode) {
    const Insn *insn = step->insn;
    if (mode == MODE_WRITE || !insn->needs_data) return false;
    return mode == MODE_READ || (insn->defs.count && step->machine->program->needed[item(insn, 0, 0)->reg]);
}

static bool gives_draws(const Step *step, Mode mode, Level own) {
    if (mode == MODE_UPDATE) return may_draw(step);
    if (own != LEVEL_TESTED || step->form->opcode != I_LD) return false;
    bool is_kept = purpose_of(step->machine->program, step->pc) & (PURPOSE_HANDED_ON | PURPOSE_WRITTEN_BACK);
    return !is_kept && may_draw(step);
}

/* Takes the lanes' turn, and blocks those that have none or that spin in vain. */
static void wait_for_turn(Step *step, const Spread *spread, FlagAccess *flagged, Scope scope) {
    Machine *machine = step->machine;
    Step polling = *step;
    polling.lanes = take_turn(step, flagged->lanes);
    if (polling.lanes && keeps_to_turns(machine, step->warp->cta)) flagged->age = next_turn(machine)->age;
    if (!(flagged->flags & IS_SPINNING) || !polling.lanes) return;
    uint64_t seen[WARP_SIZE];
    EACH_LANE (lane, polling.lanes)
        seen[lane] = version_of(machine, spread->places[lane].key, spread->size) | (uint64_t)flagged->age << 48;
    if (!spins_in_vain(&polling, seen)) return;
    step->blocked |= polling.lanes;
    if (machine->progress.ending)
        emit_flags(step, spread, &(Op){.mode = MODE_READ, .scope = scope},
                   (FlagAccess){.lanes = polling.lanes, .flags = IS_SPINNING | IS_STUCK});
}

/* Lanes that draw ticket after ticket take tiles from a counter. A proof covers every share of those, so the run stops
 * as it does in any long loop. */
static bool has_drawn_enough(Step *step) {
    enum { ROUNDS_PER_TICKET = 1 << 12, FEWEST_TICKETS = 2 };
    Machine *machine = step->machine;
    Extractor *extractor = machine->extractor;
    if (!extractor->most_rounds || !has(step->form, W_add)) return false;
    if (8 * extractor->flags.count != step->form->types[0].bits || lane_count(step->lanes) > 1) return false;
    uint32_t *drawn = map_slot(machine->arena, &machine->decisions.counts,
                               KEY(step->warp->cta->index, step->warp->index, step->pc, step->lanes));
    if (++*drawn <= MAX(extractor->most_rounds / ROUNDS_PER_TICKET, FEWEST_TICKETS)) return false;
    extractor->has_long_loop = true;
    machine->extraction->shortfall = "only the first tickets of this counter were followed";
    stop(step, "%s", machine->extraction->shortfall);
    return true;
}

FlagAccess admit(Step *step, Spread *spread, Op *access) {
    Machine *machine = step->machine;
    bool reads = reads_value(step, access->mode);
    bool spins = reads && may_spin(step);
    Space space = spread->valid ? spread->places[first_lane(spread->valid)].space : SPACE_ANY;
    Level own = LEVEL_NONE;
    if (access->mode == MODE_READ) own = level_of_load(step, space, spins);
    if (access->mode == MODE_UPDATE) own = level_of_atomic(step, reads);
    Level found = LEVEL_NONE;
    FlagAccess flagged = {.draws = reads && space != SPACE_ANY && gives_draws(step, access->mode, own)};
    flagged.reads_statuses = reads && own == LEVEL_POLLED && may_read_statuses(step, spread);
    bool is_orderless = flagged.draws || flagged.reads_statuses;
    Level raised = is_orderless ? LEVEL_NONE : own;
    if (access->scope && (own || access->mode == MODE_UPDATE || is_strong(step)))
        locate_flags(step, spread, access->mode, raised);
    if (access->scope || own) flagged.lanes = flag_lanes(step, spread, raised, &found);
    if (is_orderless && flagged.lanes) keep_exact_order(machine, step->pc);
    machine->flags.has_read_strongly |= access->mode == MODE_READ && access->scope && flagged.lanes != spread->valid;
    /* What is written to a flag must be computed. */
    if (flagged.lanes && access->mode != MODE_READ && !step->insn->needs_data) {
        program_demand(machine->program, step->pc);
        repeat_run(machine);
    }
    access->flags |= marks_of(step, access, own, found, spread->valid);
    if (!flagged.lanes) return flagged;
    if (spread->size > WIDEST_FLAG) stop(step, "a flag of more than %d bytes is not modelled", WIDEST_FLAG);
    if (has_ended(step) || !require_certainty(step)) {
        spread->valid = 0;
        return (FlagAccess){0};
    }
    if (spins)
        flagged.flags = IS_SPINNING;
    else if (access->mode == MODE_UPDATE && !reads && has(step->form, W_add))
        flagged.flags = IS_COMMUTING;
    bool is_ticket = access->mode == MODE_UPDATE && !flagged.flags && space == SPACE_GLOBAL;
    if (is_ticket && holds_tickets(machine, step->warp->cta)) step->blocked |= flagged.lanes;
    wait_for_turn(step, spread, &flagged, access->scope);
    if (access->mode == MODE_UPDATE && reads && space == SPACE_GLOBAL && !step->blocked && has_drawn_enough(step)) {
        spread->valid = 0;
        return (FlagAccess){0};
    }
    spread->valid &= ~step->blocked;
    flagged.lanes &= ~step->blocked;
    assert(!flagged.age || !flagged.lanes || is_replaying(machine));
    return flagged;
}
