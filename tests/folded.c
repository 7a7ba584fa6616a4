#include "tests/folded.h"

#include "skeleton/warps.h"
#include "skeleton/xml.h"
#include "tests/framed.h"
#include <glib.h>

const Skeleton *extracted(Arena *arena, Diag *diag, const char *flags, const char *ptx) {
    if (strstr(flags, "--launch")) return NULL;
    g_autoptr(GRegex) others = g_regex_new(" ?--(strict|((no-)?assume|search|max-scenarios) \\S+)", 0, 0, NULL);
    g_autofree char *kept = g_regex_replace(others, flags, -1, 0, "", 0, NULL);
    g_auto(GStrv) around = g_strsplit(g_strstrip(kept), "--cooperative", 2);
    g_autofree char *valued = g_strjoinv("--cooperative true", around);
    Subject subject = ptx_subject(arena, diag, valued, ptx);
    CheckOptions options = check_default_options();
    return check_extract(arena, diag, &subject, &options);
}

typedef struct {
    Arena *arena;
    Map executed; /* from a statement to how often it has run */
    const Op *next;
    size_t wrong;
} Replay;

static bool agree(const Op *a, const Op *b) {
    return a->site == b->site && a->kind == b->kind && a->unit == b->unit && a->mode == b->mode &&
           a->space == b->space && a->order == b->order && a->scope == b->scope && a->flags == b->flags &&
           (a->kind != OP_FENCE || a->fence.kind == b->fence.kind);
}

static void replay_op(Replay *replay, const Statement *statement, const Point *at) {
    uint32_t index = (*map_slot(replay->arena, &replay->executed, KEY((uintptr_t)statement)))++;
    if (index >= statement->executions.count) {
        replay->wrong++;
        return;
    }
    const Execution *execution = &statement->executions.at[index];
    replay->wrong += execution->op != replay->next++ || memcmp(&execution->at, at, sizeof *at) != 0 ||
                     !agree(execution->op, statement->executions.at->op);
}

static void replay_body(Replay *replay, Statements body, Point at) {
    VEC_EACH (statement, body) {
        if (statement->guard && !formula_value(statement->guard, &at)) continue;
        if (!statement->rounds) {
            replay_op(replay, statement, &at);
            continue;
        }
        int64_t rounds = formula_value(statement->rounds, &at);
        for (Point inner = at; inner.of[statement->counter] < rounds; inner.of[statement->counter]++)
            replay_body(replay, statement->body, inner);
    }
}

RolePrograms folded_exactly(Arena *arena, const Skeleton *skeleton) {
    Indexes ctas = {0};
    for (uint32_t cta = 0; cta < skeleton->ctas.count; cta++) VEC_PUSH(arena, ctas, cta);
    RolePrograms roles = fold_roles(arena, skeleton, &ctas);
    Replay replay = {.arena = arena};
    size_t members = 0;
    VEC_EACH (role, roles)
        VEC_EACH (member, role->members) {
            const Warp *warp = &skeleton->ctas.at[member->cta].warps[member->warp];
            replay.next = warp->ops.at;
            replay_body(&replay, role->body, (Point){{(int32_t)member->cta, (int32_t)member->warp}});
            replay.wrong += replay.next != warp->ops.at + warp->ops.count;
            members++;
        }
    EACH_WARP (cta, warp, skeleton) members -= warp->ops.count != 0;
    ASSERT_NUMBER(members, 0);
    ASSERT_NUMBER(replay.wrong, 0);
    return roles;
}

const char *written(const Skeleton *skeleton) {
    const char *path = temp_path("written.xml");
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    skeleton_write(file, skeleton);
    fclose(file);
    return path;
}

static bool is_same_op(const Op *a, const Op *b) {
    OpOperands first = op_operands(a);
    OpOperands second = op_operands(b);
    return agree(a, b) && a->lanes == b->lanes && a->cta == b->cta && a->address == b->address &&
           memcmp(&first, &second, sizeof first) == 0;
}

typedef struct {
    uint32_t before, after;
} Times;

static int by_time_before(const void *a, const void *b) {
    return COMPARE(((const Times *)a)->before, ((const Times *)b)->before);
}

void assert_survives_writing(Arena *arena, const Skeleton *skeleton) {
    Diag *diag = NEW(arena, Diag);
    const Skeleton *read = skeleton_read(arena, diag, written(skeleton));
    ASSERT_TEXT(diag->text, "");
    REQUIRE(read && read->ctas.count == skeleton->ctas.count);
    VEC(Times) times = {0};
    size_t wrong = 0;
    EACH_WARP (cta, warp, skeleton) {
        const Warp *twin = &read->ctas.at[cta - skeleton->ctas.at].warps[warp - cta->warps];
        REQUIRE(twin->ops.count == warp->ops.count);
        VEC_EACH (op, warp->ops) {
            const Op *other = &twin->ops.at[op - warp->ops.at];
            wrong += !is_same_op(op, other);
            VEC_PUSH(arena, times, (Times){op->time, other->time});
            if (op->kind == OP_SIGNAL) VEC_PUSH(arena, times, (Times){op->arrival.landed, other->arrival.landed});
        }
    }
    VEC_SORT(times, by_time_before);
    VEC_EACH (next, times)
        if (next > times.at) wrong += COMPARE(next[-1].before, next->before) != COMPARE(next[-1].after, next->after);
    ASSERT_NUMBER(wrong, 0);
}

static size_t count_in(Statements body) {
    size_t count = body.count;
    VEC_EACH (statement, body) count += count_in(statement->body);
    return count;
}

size_t statement_count(RolePrograms roles) {
    size_t count = 0;
    VEC_EACH (role, roles) count += count_in(role->body);
    return count;
}
