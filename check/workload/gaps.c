/* What the capture lacks is part of the verdict. */
#include "check/workload/state.h"

#include "base/demangle.h"
#include "reports/wording.h"
#include <glib.h>
#include <string.h>

enum { MOST_NAMED = 8 };

/* The distinct texts of one kind of gap as a list, or NULL. */
static const char *gaps_in_words(const Review *review, GapKind kind) {
    Arena *arena = review->arena;
    Strings texts = {0};
    Map seen = {0};
    VEC_EACH (gap, review->workload->gaps) {
        if (gap->kind != kind) continue;
        bool is_kernel = kind == GAP_NO_PTX || kind == GAP_UNLAUNCHED;
        const char *text = is_kernel ? demangle_briefly(arena, gap->text) : gap->text;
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

void remark_on_gaps(const Review *review) {
    Arena *arena = review->arena;
    Report *report = remarks_on_workload(review);
    if (!report) return;
    add_gap(review, GAP_MISSING_CALL, "capture lacks ", ", so the program may do more than was recorded");
    add_gap(review, GAP_STOPPED, "later launches are missing: ", "");
    add_gap(review, GAP_PROBLEM, "the capture is not whole: ", "");
    const char *no_ptx = gaps_in_words(review, GAP_NO_PTX);
    if (no_ptx && is_chosen(review))
        remark_note(arena, report, arena_printf(arena, "kernels with no PTX are unchecked: %s", no_ptx));
    else
        add_gap(review, GAP_NO_PTX, "kernels with no PTX are unchecked: ", "");
    const char *failure = gaps_in_words(review, GAP_FAILED);
    if (!failure || !gaps_in_words(review, GAP_RESULTS_READ)) return;
    report->caveat = arena_printf(arena, "the program %s after reading results that were never computed", failure);
    if (!is_chosen(review))
        add_gap(review, GAP_UNLAUNCHED, "the program failed before it launched ",
                "; choose what to check with --kernel or --launches");
}
