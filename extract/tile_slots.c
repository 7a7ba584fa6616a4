/* In a compaction each cluster fills the part of an array behind what the earlier ones have counted. Its accesses may
 * then lie nearly anywhere, and every two would be a question for the solver. But if each cluster's accesses end where
 * those of the next begin, only those of one cluster can meet. Their footprints are then those that they would have if
 * all the earlier flags held. */
#include "extract/machine/extractor.h"
#include "extract/machine/symbolic.h"
#include "extract/pieces.h"
#include "extract/terms/totals.h"
#include "skeleton/warps.h"

/* A lane that may name more places than this is taken to touch the bytes between them too. */
enum { MOST_ROWS = 1024 };

typedef struct {
    Op *op;
    Pieces pieces;
    VEC(Run) runs; /* that it is to have, from address 0 */
} Move;

/* One cluster's accesses to the array. */
typedef struct {
    uint32_t cluster;
    VEC(Move) moves;
    Count floor;    /* none of them lies below; only flags and a constant */
    uint64_t place; /* the floor if all its flags hold */
} Tile;

typedef struct {
    Extractor *extractor;
    const Extraction *extraction;
    Arena *arena;
    Interval reach;
    VEC(Tile) tiles;
} Array;

static bool has_unknown_addresses(const Extraction *extraction, const Op *op) {
    const SymbolicAccess *symbolic = symbolic_access(extraction->symbolic, op);
    return symbolic && symbolic->size;
}

/* False if some access to the array has no bounds, or no piece for each lane. */
static bool find_tiles(Array *array) {
    const Skeleton *skeleton = array->extraction->skeleton;
    EACH_OP (op, cta, skeleton) {
        if (op->kind != OP_ACCESS || op->space != SPACE_GLOBAL) continue;
        if (!intervals_overlap(access_hull(skeleton, op), array->reach)) continue;
        const SymbolicAccess *symbolic = symbolic_access(array->extraction->symbolic, op);
        if (op->flags & IS_COLLECTIVE || (symbolic && (symbolic->unbounded || symbolic->boxes.count))) return false;
        Move move = {op, .pieces = pieces_of(&array->extractor->terms, array->arena, array->extraction, op)};
        if (!move.pieces.count) return false;
        uint32_t cluster = cta / skeleton->cluster_size;
        if (!array->tiles.count || VEC_LAST(array->tiles).cluster != cluster)
            VEC_PUSH(array->arena, array->tiles, (Tile){.cluster = cluster});
        VEC_PUSH(array->arena, VEC_LAST(array->tiles).moves, move);
    }
    return true;
}

/* The extremes of a piece's address less the floor, which `above` gets. */
static bool find_height(const Terms *terms, const Tile *tile, const Piece *piece, Count *above,
                        CountExtremes *extremes) {
    count_of(terms, piece->address, (Given){{piece->guard}}, above);
    return count_add(above, &tile->floor, UINT64_MAX) &&
           count_extremes(terms, above, (Given){{piece->guard}}, extremes);
}

/* Its flags are those of the piece whose flags can come to least. So a tile with a known address has none, and stays.
 */
static bool find_floor(const Terms *terms, Tile *tile) {
    int64_t weight = INT64_MAX;
    VEC_EACH (move, tile->moves)
        VEC_EACH (piece, move->pieces) {
            Count address, flags;
            CountExtremes extremes;
            count_of(terms, piece->address, (Given){{piece->guard}}, &address);
            count_put_in_given(terms, &address, (Given){{piece->guard}});
            count_take_flags(&address, &flags);
            if (!count_extremes(terms, &flags, (Given){0}, &extremes) || extremes.least < 0) return false;
            if (extremes.most >= weight) continue;
            weight = extremes.most;
            tile->floor = flags;
        }
    int64_t least = INT64_MAX;
    VEC_EACH (move, tile->moves)
        VEC_EACH (piece, move->pieces) {
            Count above;
            CountExtremes extremes;
            if (!find_height(terms, tile, piece, &above, &extremes)) return false;
            least = MIN(least, extremes.least);
        }
    tile->floor.constant = (uint64_t)least;
    tile->place = (uint64_t)(least + weight);
    return true;
}

static void add_runs(Arena *arena, Move *move, const Piece *piece, Span span) {
    uint32_t size = (uint32_t)piece->size;
    bool has_gaps = span.stride > size && span.width / span.stride < MOST_ROWS;
    if (!has_gaps) VEC_PUSH(arena, move->runs, (Run){(int64_t)span.first, (uint32_t)span.width + size, piece->lanes});
    for (uint64_t at = 0; has_gaps && at <= span.width; at += span.stride)
        VEC_PUSH(arena, move->runs, (Run){(int64_t)(span.first + at), size, piece->lanes});
}

/* `room` is the distance to the next floor, or NULL for the last tile. False if the piece may pass that. */
static bool place_piece(Array *array, Totals *totals, const Tile *tile, const Count *room, Move *move,
                        const Piece *piece) {
    Terms *t = &array->extractor->terms;
    Count above;
    CountExtremes height, space;
    if (!find_height(t, tile, piece, &above, &height) || height.most > INT32_MAX) return false;
    if (room) {
        Count left = *room;
        left.constant -= piece->size;
        if (!count_extremes(t, &left, (Given){0}, &space) || !count_add(&left, &above, UINT64_MAX) ||
            !is_never_negative(totals, array->extractor->solver, &left, piece->guard))
            return false;
        height.most = MIN(height.most, MAX(space.most, height.least));
    }
    Span span = {(uint64_t)height.least, (uint64_t)(height.most - height.least), height.most > height.least};
    Value value;
    if (!has_only_flags(&above) && count_with_totals(totals, &above, &value)) {
        Span strided = span_of(t, value, known(1));
        if (span_clip(&strided, span.first, span.first + span.width)) span = strided;
    }
    span.first += tile->place;
    add_runs(array->arena, move, piece, span);
    return true;
}

static bool place_tile(Array *array, Tile *tile, const Tile *next) {
    Terms *t = &array->extractor->terms;
    Count room;
    CountExtremes extremes;
    if (next) {
        room = next->floor;
        if (!count_add(&room, &tile->floor, UINT64_MAX) || !count_extremes(t, &room, (Given){0}, &extremes) ||
            extremes.least < 0)
            return false;
    }
    Totals totals;
    totals_begin(&totals, t);
    bool fits = true;
    VEC_EACH (move, tile->moves)
        VEC_EACH (piece, move->pieces)
            fits = fits && place_piece(array, &totals, tile, next ? &room : NULL, move, piece);
    totals_end(&totals);
    return fits;
}

static void give_slots(Array *array) {
    if (!find_tiles(array) || array->tiles.count < 2) return;
    VEC_EACH (tile, array->tiles)
        if (!find_floor(&array->extractor->terms, tile)) return;
    VEC_EACH (tile, array->tiles)
        if (!place_tile(array, tile, tile == &VEC_LAST(array->tiles) ? NULL : tile + 1)) return;
    VEC_EACH (tile, array->tiles)
        VEC_EACH (move, tile->moves)
            if (has_unknown_addresses(array->extraction, move->op))
                skeleton_move_access(array->extraction->symbolic->arena, array->extraction->skeleton, move->op,
                                     move->runs.at, move->runs.count);
}

/* The buffers that later clusters write at a count of flags. */
static Intervals find_arrays(Extractor *extractor, const Extraction *extraction, Arena *arena) {
    const Skeleton *skeleton = extraction->skeleton;
    Intervals arrays = {0};
    EACH_OP (op, cta, skeleton) {
        if (op->kind != OP_ACCESS || op->space != SPACE_GLOBAL || op->mode == MODE_READ) continue;
        if (cta < skeleton->cluster_size || !has_unknown_addresses(extraction, op)) continue;
        const SymbolicAccess *symbolic = symbolic_access(extraction->symbolic, op);
        unsigned lane = (unsigned)__builtin_ctz(op->lanes);
        Count address;
        count_of(&extractor->terms, symbolic->address[lane], (Given){{symbolic->guard[lane]}}, &address);
        if (address.run_count && is_flag_run(address.runs))
            intervals_add(arena, &arrays, area_reach(area_at(extractor, op->address)));
    }
    intervals_tidy(&arrays);
    return arrays;
}

void extractor_give_tiles_slots(Extractor *extractor, const Extraction *extraction) {
    /* With clusters that have not run, those that have are no neighbours. */
    if (!extraction->symbolic->accesses.count || extractor->chosen) return;
    Arena *arena = arena_new();
    Intervals arrays = find_arrays(extractor, extraction, arena);
    VEC_EACH (reach, arrays) give_slots(&(Array){extractor, extraction, arena, .reach = *reach});
    arena_free(arena);
}
