#include "check/head_start.h"

#include <glib.h>

struct HeadStart {
    Arena *arena;
    Proof *proof;
    uint64_t lessons;
    GThread *thread;
};

static gpointer build(gpointer proof) {
    proof_build(proof);
    return NULL;
}

static void discard(HeadStart *start) {
    proof_free(start->proof);
    arena_free(start->arena);
}

void begin_head_start(Check *check, const ProofRequest *request) {
    if (check->head_start || check->options->jobs < 2) return;
    Arena *arena = arena_within(check->arena);
    HeadStart *start = NEW(arena, HeadStart);
    *start =
        (HeadStart){arena, proof_new(arena, check->extractor, request), .lessons = hash_of_lessons(check->extractor)};
    start->thread = g_thread_try_new("proof", build, start->proof, NULL);
    if (start->thread)
        check->head_start = start;
    else
        discard(start);
}

Proof *take_head_start(Check *check) {
    if (check->head_start && check->head_start->lessons != hash_of_lessons(check->extractor)) drop_head_start(check);
    HeadStart *start = g_steal_pointer(&check->head_start);
    if (!start) return NULL;
    g_thread_join(start->thread);
    return start->proof;
}

void drop_head_start(Check *check) {
    HeadStart *start = g_steal_pointer(&check->head_start);
    if (!start) return;
    proof_call_off(start->proof);
    g_thread_join(start->thread);
    discard(start);
}
