/* A finding names work by its line and its stream, so all items that agree in those are one statement. */
#include "review/host_waits.h"

#include "reports/explain/work.h"
#include "reports/wording.h"
#include <glib.h>

static bool are_alike(const WorkItem *a, const WorkItem *b) {
    return a->kind == b->kind && a->device == b->device && a->stream_kind == b->stream_kind && a->stream == b->stream &&
           !a->graph == !b->graph && a->site.line == b->site.line && !g_strcmp0(a->site.file, b->site.file) &&
           !g_strcmp0(a->site.call, b->site.call) && !g_strcmp0(a->kernel, b->kernel);
}

/* A finding that has nothing but the item's site, or the note that stands for it. */
static Finding mention_of(Arena *arena, const WorkItem *item) {
    Finding mention = {0};
    add_host_site(arena, &mention, item);
    return mention;
}

static bool is_named(Arena *arena, const Finding *finding, const WorkItem *item) {
    Finding mention = mention_of(arena, item);
    VEC_EACH (note, finding->notes)
        if (mention.notes.count && g_str_equal(*note, mention.notes.at[0])) return true;
    VEC_EACH (own, mention.sites)
        VEC_EACH (site, finding->sites)
            if (!g_strcmp0(site->what, own->what) && is_same_place(&site->site, &own->site)) return true;
    return false;
}

/* The first item of each statement that the finding names. */
static Indexes named_items(Arena *arena, const Workload *workload, const Finding *finding) {
    Indexes named = {0};
    Arena *scratch = arena_new();
    VEC_EACH (item, workload->items) {
        bool is_known = false;
        VEC_EACH (index, named) is_known |= are_alike(item, &workload->items.at[*index]);
        if (!is_known && is_named(scratch, finding, item))
            VEC_PUSH(arena, named, (uint32_t)(item - workload->items.at));
    }
    arena_free(scratch);
    return named;
}

bool names_host_work(Arena *arena, const Agenda *agenda, const Finding *finding) {
    VEC_EACH (process, agenda->processes)
        if (named_items(arena, process->workload, finding).count) return true;
    return false;
}

static bool share_a_graph(const WorkItem *a, const WorkItem *b) { return a->graph && a->graph == b->graph; }

/* By item: the number of the one that it must wait for, or 0. */
static const uint32_t *awaited_items(Arena *arena, const Workload *workload, HostWait wait) {
    const WorkItem *items = workload->items.at;
    bool is_in_graph = share_a_graph(&items[wait.earlier], &items[wait.later]);
    uint32_t *awaited = NEW_ARRAY(arena, uint32_t, workload->items.count);
    uint32_t last = 0;
    for (uint32_t index = 0; index < workload->items.count; index++) {
        if (last && are_alike(&items[index], &items[wait.later]) &&
            share_a_graph(&items[last - 1], &items[index]) == is_in_graph)
            awaited[index] = last;
        if (are_alike(&items[index], &items[wait.earlier])) last = index + 1;
    }
    return awaited;
}

const Workload *workload_with_wait(Arena *arena, const Workload *workload, HostWait wait) {
    const uint32_t *awaited = awaited_items(arena, workload, wait);
    Workload *copy = arena_copy(arena, workload, sizeof *workload);
    copy->items = (__typeof__(copy->items)){0};
    VEC_EACH (item, workload->items) {
        WorkItem own = *item;
        own.after = (__typeof__(own.after)){0};
        VEC_EACH (edge, item->after) VEC_PUSH(arena, own.after, *edge);
        uint32_t from = awaited[item - workload->items.at];
        if (from) VEC_PUSH(arena, own.after, (WorkEdge){from, EDGE_FULL, CAUSE_EVENT});
        VEC_PUSH(arena, copy->items, own);
    }
    return copy;
}

static Site site_of(Arena *arena, const WorkItem *item) {
    Finding mention = mention_of(arena, item);
    return mention.sites.count ? mention.sites.at[0].site : (Site){0};
}

static const char *words_for(Arena *arena, const WorkItem *earlier, const WorkItem *later, size_t edges) {
    Strings details = {0};
    Site first = site_of(arena, earlier);
    if (!share_a_graph(earlier, later)) VEC_PUSH(arena, details, missing_wait(arena, earlier, later));
    if (first.source)
        VEC_PUSH(arena, details, arena_printf(arena, "the earlier work is issued at %s", line_in_brief(arena, &first)));
    if (edges > 1)
        VEC_PUSH(arena, details, arena_printf(arena, "in all %zu places where they follow each other", edges));
    const char *words = wait_to_add(arena, earlier, later);
    return details.count ? arena_printf(arena, "%s (%s)", words, joined(arena, details, "; ")) : words;
}

static void offer_wait(Arena *arena, const Workload *workload, HostWait wait, Proposals *proposals) {
    const uint32_t *awaited = awaited_items(arena, workload, wait);
    size_t edges = 0;
    for (size_t index = 0; index < workload->items.count; index++) edges += awaited[index] != 0;
    if (!edges) return;
    const WorkItem *later = &workload->items.at[wait.later];
    Edits edits = {0};
    VEC_PUSH(arena, edits,
             (Edit){.kind = EDIT_ORDER,
                    .is_direct = true,
                    .wait = wait,
                    .statement = site_of(arena, later),
                    .shown = site_of(arena, later),
                    .who = "the host",
                    .words = words_for(arena, &workload->items.at[wait.earlier], later, edges)});
    VEC_PUSH(arena, *proposals, edits);
}

void propose_host_waits(Arena *arena, const Agenda *agenda, const Finding *finding, Proposals *proposals) {
    VEC_EACH (process, agenda->processes) {
        const WorkItem *items = process->workload->items.at;
        Indexes named = named_items(arena, process->workload, finding);
        VEC_EACH (earlier, named)
            VEC_EACH (later, named) {
                /* No event can be recorded after what another thread of the host does itself. */
                if (items[*earlier].stream_kind == STREAM_HOST) continue;
                /* A dependent launch has its edge, and the help tells it from work that has none. */
                if (g_strcmp0(finding->help, wait_to_add(arena, &items[*earlier], &items[*later])) != 0) continue;
                HostWait wait = {(uint32_t)(process - agenda->processes.at), *earlier, *later};
                offer_wait(arena, process->workload, wait, proposals);
            }
    }
}
