/* What the capture lacks is part of the verdict. */
#include "check/workload/state.h"

#include "base/demangle.h"
#include "reports/wording.h"
#include <glib.h>
#include <string.h>

enum { MOST_NAMED = 8 };

/* Has the brief name of each kernel that was launched. */
static Map launched_names(const Review *review) {
    Arena *arena = review->arena;
    Map seen = {0};
    Map names = {0};
    VEC_EACH (work, review->workload->items) {
        if (!work->kernel || !map_add(arena, &seen, work->kernel, strlen(work->kernel))) continue;
        const char *name = demangle_briefly(arena, work->kernel);
        map_add(arena, &names, name, strlen(name));
    }
    return names;
}

/* The distinct texts of one kind of gap as a list, or NULL. */
static const char *gaps_in_words(const Review *review, GapKind kind) {
    Arena *arena = review->arena;
    Strings texts = {0};
    Map seen = {0};
    Map launched = kind == GAP_UNLAUNCHED ? launched_names(review) : (Map){0};
    VEC_EACH (gap, review->workload->gaps) {
        if (gap->kind != kind) continue;
        bool is_kernel = kind == GAP_NO_PTX || kind == GAP_UNLAUNCHED;
        const char *text = is_kernel ? demangle_briefly(arena, gap->text) : gap->text;
        if (map_get(&launched, text, strlen(text))) text = arena_printf(arena, "another instance of %s", text);
        if (map_add(arena, &seen, text, strlen(text))) VEC_PUSH(arena, texts, text);
    }
    if (!texts.count) return NULL;
    size_t more = texts.count - MIN(texts.count, MOST_NAMED);
    texts.count -= more;
    const char *list = joined(arena, texts, ", ");
    return more ? arena_printf(arena, "%s and %zu more", list, more) : list;
}

static void add_gap(const Review *review, GapKind kind, const char *before, const char *after) {
    const char *list = gaps_in_words(review, kind);
    if (!list) return;
    const char *message = arena_printf(review->arena, "%s%s%s", before, list, after);
    remark_obstacle(review->arena, remarks_on_workload(review), message, (Site){0});
}

/* Whether the user asked for only a part of the program, of the capture or of this check. */
static bool is_chosen(const Review *review) {
    for (const Item *item = review->items; item < review->items + review->count; item++)
        if (item->entry && !item->entry->is_wanted) return true;
    return gaps_in_words(review, GAP_CHOSEN) != NULL;
}

static void add_note(const Review *review, GapKind kind, const char *before, const char *after) {
    const char *list = gaps_in_words(review, kind);
    if (!list) return;
    remark_note(review->arena, remarks_on_workload(review), arena_printf(review->arena, "%s%s%s", before, list, after));
}

/* Capture finds only those accesses of the host that change a byte. */
static void name_unseen_accesses(const Review *review) {
    Arena *arena = review->arena;
    Intervals visible = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        const WorkItem *work = item->work;
        if (work->is_host_visible) {
            Intervals bytes = bytes_of_ranges(arena, &work->writes);
            intervals_unite(arena, &visible, &bytes);
        }
        bool may_write = work->kind == WORK_COPY || work->kind == WORK_CLEAR || is_launch(item);
        if (!may_write || !intervals_meet(is_launch(item) ? &item->reach : &item->plain.all.written, &visible))
            continue;
        remark_note(arena, remarks_on_workload(review),
                    "the host's own reads of managed and pinned memory, and its writes that change no byte there, are "
                    "outside the verdict");
        return;
    }
}

static void name_conditions(const Review *review) {
    bool has_body = false;
    VEC_EACH (work, review->workload->items) has_body |= work->body != 0;
    if (has_body)
        remark_note(review->arena, remarks_on_workload(review),
                    "each body of a conditional node is taken to run; how kernels set the conditions, and whether a "
                    "loop ends, are outside the verdict");
}

/* Any argument, copy or branch of the host may come from the meaningless bytes that it has read. */
static void name_launches_after_results(const Review *review) {
    VEC_EACH (gap, review->workload->gaps) {
        if (gap->kind != GAP_RESULTS_READ) continue;
        const char *caveat = arena_printf(
            review->arena, "what the host made of the results that it read by %s is outside the verdict", gap->text);
        for (const Item *item = review->items + gap->items_before; item < review->items + review->count; item++) {
            Report *report = is_launch(item) ? remarks_on(review, item, NULL) : NULL;
            if (report) report->caveat = caveat;
        }
    }
}

static void remark_on_results(const Review *review, Report *report) {
    const char *failure = gaps_in_words(review, GAP_FAILED);
    if (!failure) {
        name_launches_after_results(review);
        if (!is_chosen(review))
            add_note(review, GAP_UNLAUNCHED, "with real results the program might also launch ",
                     ", which is outside the verdict");
        return;
    }
    report->caveat =
        arena_printf(review->arena, "the program %s after reading results that were never computed", failure);
    if (!is_chosen(review))
        add_gap(review, GAP_UNLAUNCHED, "the program failed before it launched ",
                "; have it go on after a wrong result, or choose what to check with --kernel or --launches");
}

void remark_on_gaps(const Review *review) {
    Report *report = remarks_on_workload(review);
    if (!report) return;
    add_gap(review, GAP_MISSING_CALL, "capture lacks ", ", so the program may do more than was recorded");
    add_gap(review, GAP_STOPPED, "later launches are missing: ", "");
    add_gap(review, GAP_PROBLEM, "the capture is not whole: ", "");
    if (is_chosen(review))
        add_note(review, GAP_NO_PTX, "kernels with no PTX are unchecked: ", "");
    else
        add_gap(review, GAP_NO_PTX, "kernels with no PTX are unchecked: ", "");
    add_note(review, GAP_POLLED, "the program is taken to repeat ",
             " until it succeeds; what it does if the work ends sooner or later is outside the verdict");
    add_note(review, GAP_THREADS, "a direct write to ",
             " is taken to be by the thread that next uses it; races among the host's own threads are outside the "
             "verdict");
    name_unseen_accesses(review);
    name_conditions(review);
    if (gaps_in_words(review, GAP_RESULTS_READ)) remark_on_results(review, report);
}
