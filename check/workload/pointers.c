/* A launch file lacks the buffers to which only a kernel's stores point, since that kernel did not run. */
#include "check/workload/player.h"

#include <string.h>

enum { POINTER_MARGIN = 1 << 28 }; /* a pointer may lie so far outside its buffer */

static Interval surroundings(uint64_t word) { return (Interval){word - POINTER_MARGIN, word + POINTER_MARGIN}; }

Intervals all_buffers(const Review *review) {
    Intervals buffers = {0};
    Map seen = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++)
        if (item->first && map_add(review->arena, &seen, KEY((uintptr_t)item->reach.at)))
            VEC_EACH (bytes, item->reach) intervals_add(review->arena, &buffers, *bytes);
    intervals_tidy(&buffers);
    return buffers;
}

static bool points_near(const Intervals *buffers, uint64_t word) {
    return word >= GLOBAL_START && word < GLOBAL_END && intervals_touch(buffers, surroundings(word));
}

static uint64_t first_word(const ShadowRun *run) { return (run->bytes.start + 7) / 8 * 8; }

static uint64_t word_at(const ShadowRun *run, uint64_t address) {
    uint64_t word;
    memcpy(&word, run->values + (address - run->bytes.start), sizeof word);
    return word;
}

void note_pointers(Player *player, const Item *item, const Intervals *written) {
    VEC_EACH (bytes, *written) {
        ShadowRuns runs = shadow_runs(player->arena, &player->shadow, *bytes);
        VEC_EACH (run, runs)
            for (uint64_t at = first_word(run); run->origin == FROM_STORED && at + 8 <= run->bytes.end; at += 8)
                if (points_near(&player->memory, word_at(run, at)))
                    *map_slot(player->arena, &player->pointers, KEY(word_at(run, at))) =
                        origin_for(player, item->work->kernel);
    }
}

/* The kernel that stored the word, if it points at a buffer that the item cannot reach; or 0. */
static Provenance origin_if_loose(const Player *player, const Item *item, uint64_t word) {
    Provenance origin = (Provenance)map_get(&player->pointers, KEY(word));
    return origin && !intervals_touch(&item->reach, surroundings(word)) ? origin : 0;
}

void add_without_loose_pointers(Arena *arena, const Player *player, const Item *item, ShadowRun run, ShadowRuns *runs) {
    bool may_point = run.origin == FROM_STORED && player->pointers.count;
    for (uint64_t at = first_word(&run); may_point && at + 8 <= run.bytes.end; at += 8) {
        Provenance origin = origin_if_loose(player, item, word_at(&run, at));
        if (!origin) continue;
        if (at > run.bytes.start) VEC_PUSH(arena, *runs, (ShadowRun){{run.bytes.start, at}, run.origin, run.values});
        VEC_PUSH(arena, *runs, (ShadowRun){interval_at(at, 8), origin, NULL});
        run.values += at + 8 - run.bytes.start;
        run.bytes.start = at + 8;
    }
    if (run.bytes.start < run.bytes.end) VEC_PUSH(arena, *runs, run);
}

/* The buffer as the last launch before `reader` had it. Empty if it was freed since, or is no plain buffer. */
static Interval buffer_near(const Review *review, const Item *reader, uint64_t word) {
    for (const Item *item = reader; item-- > review->items;) {
        if (!intervals_touch(&item->reach, surroundings(word))) continue;
        if (item->work->kind == WORK_FREE) break;
        if (!item->first) continue;
        VEC_EACH (buffer, item->first->subject.launch->buffers) {
            Interval bytes = interval_at(buffer->address, buffer->size);
            if (!buffer->symbol && !buffer->members.count && intervals_overlap(bytes, surroundings(word))) return bytes;
        }
    }
    return (Interval){0};
}

void find_pointed_at(const Player *player, const Item *item, Variants *variants) {
    const Review *review = player->review;
    Intervals found = {0};
    bool is_needed = false;
    VEC_EACH (bytes, item->reach) {
        ShadowRuns runs =
            player->pointers.count ? shadow_runs(player->arena, &player->shadow, *bytes) : (ShadowRuns){0};
        VEC_EACH (run, runs)
            for (uint64_t at = first_word(run); run->origin == FROM_STORED && at + 8 <= run->bytes.end; at += 8) {
                uint64_t word = word_at(run, at);
                Provenance origin = origin_if_loose(player, item, word);
                if (!origin) continue;
                is_needed |= intervals_touch(&job_of(item)->effects.unknown_reads, interval_at(at, 8));
                variants->pointer_by = player->kernels.at[origin - FROM_FIRST_KERNEL];
                if (intervals_touch(&found, surroundings(word))) continue;
                Interval buffer = buffer_near(review, item, word);
                if (buffer.end) intervals_unite(review->arena, &found, &(Intervals){&buffer, 1, 1});
            }
    }
    /* A run ends at its first unknown pointer, so one that is needed stands for the whole table. */
    variants->pointed_at = is_needed ? found : (Intervals){0};
}
