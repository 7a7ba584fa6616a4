#include "review/propose_across.h"

#include "base/demangle.h"
#include "reports/wording.h"
#include "review/host_waits.h"
#include "review/patch.h"
#include <glib.h>

#define GRID_WAIT "griddepcontrol.wait"
#define GRID_TRIGGER "griddepcontrol.launch_dependents"

typedef struct {
    Arena *arena;
    const Agenda *agenda;
    const Finding *finding;
    bool has_peers; /* the work is on several devices */
    Proposals proposals;
} Proposer;

/* An earlier edit may have changed the modifiers. */
static bool have_one_name(const char *a, const char *b) {
    size_t length = strcspn(a, ".");
    return length == strcspn(b, ".") && !strncmp(a, b, length);
}

Located locate_site(const Agenda *agenda, const Site *site) {
    Located found = {0};
    if (!site_has_ptx(site) || !site->opcode) return found;
    VEC_EACH (entry, agenda->entries)
        VEC_EACH (instruction, entry->subject.kernel->body) {
            const Site *own = &instruction->site;
            if (own->ptx_line != site->ptx_line || !have_one_name(own->opcode, site->opcode)) continue;
            /* Each module counts its lines from 1. */
            if (g_str_equal(own->opcode, site->opcode) && is_same_place(own, site))
                return (Located){&entry->subject, instruction};
            if (!found.subject) found = (Located){&entry->subject, instruction};
        }
    return found;
}

static Edit editing(const Proposer *proposer, Located at, const Site *shown, EditKind kind, const char *ptx,
                    const char *words) {
    const PtxFunction *kernel = at.subject->kernel;
    return (Edit){.kind = kind,
                  .is_direct = true,
                  .statement = at.instruction->site,
                  .ptx = ptx,
                  .words = words,
                  .kernel = kernel,
                  .who =
                      arena_printf(proposer->arena, "the kernel %s", demangle_briefly(proposer->arena, kernel->name)),
                  .shown = *shown};
}

static void offer_all(Proposer *proposer, Edits edits) {
    if (edits.count) VEC_PUSH(proposer->arena, proposer->proposals, edits);
}

static void offer(Proposer *proposer, Edit edit) {
    offer_all(proposer, (Edits){arena_copy(proposer->arena, &edit, sizeof edit), 1, 1});
}

/* -- Dependent launches -- */

/* Whether some launch of the kernel is at that end of an edge that lets two launches overlap. */
static bool overlaps(const Agenda *agenda, const PtxFunction *kernel, bool as_dependent) {
    VEC_EACH (process, agenda->processes)
        VEC_EACH (item, process->workload->items)
            VEC_EACH (edge, item->after) {
                if (edge->kind != EDGE_PROGRAMMATIC && edge->kind != EDGE_AT_START) continue;
                uint32_t entry = process->entries[as_dependent ? item - process->workload->items.at : edge->from - 1];
                if (entry && agenda->entries.at[entry - 1].subject.kernel == kernel) return true;
            }
    return false;
}

static const PtxInstruction *first_with(const PtxFunction *kernel, const char *opcode) {
    VEC_EACH (instruction, kernel->body)
        if (g_str_equal(instruction->site.opcode, opcode)) return instruction;
    return NULL;
}

static void propose_grid_wait(Proposer *proposer, const Site *site) {
    Located at = locate_site(proposer->agenda, site);
    if (!at.subject || !overlaps(proposer->agenda, at.subject->kernel, true)) return;
    /* ptxas may move such a load above any wait. */
    const char *plain = opcode_uncached(proposer->arena, site->opcode);
    if (plain) {
        offer(proposer, editing(proposer, at, site, EDIT_REPLACE, plain,
                                "make this a plain load, with no __restrict__ or __ldg"));
        offer(proposer, editing(proposer, at, site, EDIT_UNCACHE, NULL,
                                "make this and all its other loads plain, with no __restrict__ or __ldg"));
        return;
    }
    offer(proposer, editing(proposer, at, site, EDIT_ADD_BEFORE, GRID_WAIT ";", "add " GRID_WAIT " before this line"));
    offer(proposer, editing(proposer, at, site, EDIT_ADD_AT_START, GRID_WAIT ";",
                            "run " GRID_WAIT " first of all, in every thread, so that it comes before this line"));
}

/* For a launch in the middle of a chain, which lets the next start before the one before has ended. */
static void propose_later_trigger(Proposer *proposer, const Subject *subject) {
    const PtxFunction *kernel = subject->kernel;
    Located trigger = {subject, first_with(kernel, GRID_TRIGGER)};
    Located wait = {subject, first_with(kernel, GRID_WAIT)};
    if (!trigger.instruction || (wait.instruction && wait.instruction < trigger.instruction)) return;
    if (!overlaps(proposer->agenda, kernel, true) || !overlaps(proposer->agenda, kernel, false)) return;
    const Site *from = &trigger.instruction->site;
    if (!wait.instruction)
        return offer(proposer, editing(proposer, trigger, from, EDIT_ADD_BEFORE, GRID_WAIT ";",
                                       "add " GRID_WAIT " before this line"));
    Edit move[] = {editing(proposer, trigger, from, EDIT_DROP, NULL, "remove this " GRID_TRIGGER),
                   editing(proposer, wait, &wait.instruction->site, EDIT_ADD_AFTER, GRID_TRIGGER ";",
                           "add " GRID_TRIGGER " after this line")};
    offer_all(proposer, (Edits){arena_copy(proposer->arena, move, sizeof move), LENGTH(move), LENGTH(move)});
}

static void propose_grid_control(Proposer *proposer) {
    VEC_EACH (site, proposer->finding->sites) propose_grid_wait(proposer, &site->site);
    if (!proposer->proposals.count) return;
    Map seen = {0};
    VEC_EACH (entry, proposer->agenda->entries)
        if (map_add(proposer->arena, &seen, KEY((uintptr_t)entry->subject.kernel)))
            propose_later_trigger(proposer, &entry->subject);
}

/* -- Flags and atomics -- */

static bool is_strong(const char *opcode) {
    return g_regex_match_simple("^(atom|red)\\.|\\.(volatile|relaxed|acquire|release)\\.", opcode, 0, 0);
}

/* [PTX ISA, ld] A volatile access is a relaxed one of .sys scope. */
static bool reaches_system(const char *opcode) { return strstr(opcode, ".sys") || strstr(opcode, ".volatile"); }

/* What a flag's instruction must do for a handover. An atom may be on either side, and its cause tells which. */
static Order order_wanted(const FindingSite *cause) {
    const char *opcode = cause->site.opcode;
    if (have_one_name(opcode, "ld")) return ORDER_ACQUIRE;
    if (have_one_name(opcode, "atom")) return g_str_has_prefix(cause->what, "waits") ? ORDER_ACQUIRE : ORDER_RELEASE;
    return have_one_name(opcode, "st") || have_one_name(opcode, "red") ? ORDER_RELEASE : ORDER_RELAXED;
}

static void add_stronger(Proposer *proposer, Edits *edits, Located at, const Site *site, Order order) {
    Arena *arena = proposer->arena;
    const char *scope = proposer->has_peers || strstr(site->opcode, ".sys") ? "sys" : "gpu";
    const char *opcode = opcode_with_order(arena, site->opcode, order, scope);
    if (!opcode) return;
    const char *words =
        order & ~opcode_order(site->opcode)
            ? arena_printf(arena, "make this .%s.%s", order == ORDER_RELEASE ? "release" : "acquire", scope)
            : arena_printf(arena, "widen the scope of this to .%s", scope);
    VEC_PUSH(arena, *edits, editing(proposer, at, site, EDIT_REPLACE, opcode, words));
}

static Edit fencing(const Proposer *proposer, Located at, const Site *site, Order order) {
    bool releases = order == ORDER_RELEASE;
    const char *words = arena_printf(proposer->arena, "add __threadfence%s() %s this line",
                                     proposer->has_peers ? "_system" : "", releases ? "before" : "after");
    return editing(proposer, at, site, releases ? EDIT_ADD_BEFORE : EDIT_ADD_AFTER,
                   proposer->has_peers ? "fence.acq_rel.sys;" : "fence.acq_rel.gpu;", words);
}

/* The causes of a race are the ends of the flag that nearly orders it. */
static void propose_stronger_flag(Proposer *proposer) {
    Edits fences = {0};
    Edits orders = {0};
    bool lacks_order = false;
    VEC_EACH (cause, proposer->finding->causes) {
        Located at = locate_site(proposer->agenda, &cause->site);
        Order order = at.subject ? order_wanted(cause) : ORDER_RELAXED;
        if (order == ORDER_RELAXED) continue;
        lacks_order |= !(opcode_order(cause->site.opcode) & order);
        VEC_PUSH(proposer->arena, fences, fencing(proposer, at, &cause->site, order));
        add_stronger(proposer, &orders, at, &cause->site, order);
    }
    if (lacks_order) offer_all(proposer, fences);
    offer_all(proposer, orders);
}

/* For two strong accesses that do not reach each other. */
static void propose_wider_scopes(Proposer *proposer) {
    Edits edits = {0};
    VEC_EACH (site, proposer->finding->sites) {
        Located at = locate_site(proposer->agenda, &site->site);
        if (!at.subject) continue;
        if (!is_strong(site->site.opcode)) return;
        bool is_known = reaches_system(site->site.opcode);
        VEC_EACH (edit, edits)
            is_known |= edit->kernel == at.subject->kernel && is_same_place(&edit->shown, &site->site);
        if (!is_known) add_stronger(proposer, &edits, at, &site->site, ORDER_RELAXED);
    }
    offer_all(proposer, edits);
}

static bool has_peers(const Agenda *agenda) {
    VEC_EACH (process, agenda->processes)
        VEC_EACH (item, process->workload->items)
            if (item->kind == WORK_LAUNCH && item->device) return true;
    return false;
}

Proposals propose_across(Arena *arena, const Agenda *agenda, const Finding *finding) {
    Proposer proposer = {arena, agenda, finding, .has_peers = has_peers(agenda)};
    if (finding->kind != KIND_GLOBAL_RACE) return proposer.proposals;
    propose_host_waits(arena, agenda, finding, &proposer.proposals);
    if (proposer.proposals.count) return proposer.proposals;
    if (names_host_work(arena, agenda, finding)) propose_grid_control(&proposer);
    propose_stronger_flag(&proposer);
    propose_wider_scopes(&proposer);
    return proposer.proposals;
}
