/* A buffer that only bulk copies access. Their places are worked out for every cluster, tile and round, however the
 * kernel swizzles those, and laid on a grid of cells as coarse as they allow. */
#include "extract/program/uses.h"
#include "extract/proof/ownership.h"
#include "extract/terms/table.h"

enum { MOST_POINTS = 1 << 21, MOST_BOXES = 1 << 21, MOST_CELLS = 1 << 23, MOST_VISITS = 1 << 24 };

/* The rows of one lane's copy. */
typedef struct {
    const BufferUse *use;
    uint32_t corner[TENSOR_MAP_RANKS], serial;
    uint8_t lane;
} Copy;

/* The copies that have the same unknowns, under the same conditions. */
typedef struct {
    TermTable table;
    Indexes leaves; /* terms */
    Indexes conditions;
    uint32_t owner;
    VEC(Copy) copies;
} Family;

/* One copy at one value of its unknowns. */
typedef struct {
    const Copy *copy;
    uint64_t serial;
    uint32_t owner;
} Box;

typedef struct {
    Ownership *owners;
    Arena *arena;
    const TensorMap *map; /* NULL for plain bytes, which have one axis */
    unsigned axes;
    VEC(Family *) families;
    Map family_index;
    VEC(Box) boxes;
    VEC(int64_t) corners; /* `axes` for each box */
    uint64_t points;
} Tiling;

static uint64_t values_of(const Tiling *t, uint32_t leaf) {
    const Term *term = &t->owners->terms->all.at[leaf];
    if (term->op != T_OPAQUE || term->taints || term->high >= MOST_PROVED_TICKETS * UINT64_C(2)) return 0;
    return is_tile(term) ? MIN(term->high + 1, t->owners->tiles) : term->high + 1;
}

/* False if its value follows from no numbers that can be listed. */
static bool add_leaves(Tiling *t, Value value, Indexes *leaves) {
    Unknowns *unknowns = &t->owners->proof->unknowns;
    if (taints(unknowns->terms, value)) return false;
    term_leaves(unknowns->terms, t->arena, value, leaves);
    VEC_EACH (leaf, *leaves)
        if (*leaf != hidden_leaf(unknowns).term && !values_of(t, *leaf)) return false;
    return true;
}

static Values conditions_on(Tiling *t, const BufferUse *use, const Indexes *leaves) {
    Values conditions = {0};
    for (size_t index = 0; index < use->access->conditions; index++) {
        Indexes own = {0};
        bool is_listed = add_leaves(t, use->edge->conditions.at[index], &own);
        VEC_EACH (leaf, own) is_listed &= lists_register(leaves, *leaf);
        if (is_listed) VEC_PUSH(t->arena, conditions, use->edge->conditions.at[index]);
    }
    return conditions;
}

static Family *family_of(Tiling *t, const BufferUse *use, const Indexes *leaves) {
    Values conditions = conditions_on(t, use, leaves);
    uint64_t hash = XXH3_64bits_withSeed(leaves->at, leaves->count * sizeof *leaves->at, use->tile);
    uint32_t *index = map_slot(t->arena, &t->family_index, KEY(hash_values(conditions.at, conditions.count, hash)));
    if (*index) return t->families.at[*index - 1];
    Family *family = NEW(t->arena, Family);
    *family = (Family){{t->owners->terms, .arena = t->arena}, .leaves = *leaves};
    family->owner = table_row(&family->table, (Value){0, use->tile});
    VEC_EACH (condition, conditions) VEC_PUSH(t->arena, family->conditions, table_row(&family->table, *condition));
    VEC_PUSH(t->arena, t->families, family);
    *index = (uint32_t)t->families.count;
    return family;
}

static bool add_copy(Tiling *t, const BufferUse *use, unsigned lane, bool minds_order) {
    const GlobalAccess *access = use->access;
    const Value *corner = t->map ? access->addresses : &access->addresses[lane];
    Value serial = minds_order ? access->serial : known(0);
    Indexes leaves = {0};
    bool is_listed = add_leaves(t, hidden_leaf(&t->owners->proof->unknowns), &leaves) &&
                     add_leaves(t, (Value){0, use->tile}, &leaves) && add_leaves(t, serial, &leaves);
    for (unsigned axis = 0; axis < t->axes; axis++) is_listed = is_listed && add_leaves(t, corner[axis], &leaves);
    if (!is_listed) return false;
    Family *family = family_of(t, use, &leaves);
    Copy copy = {use, .serial = table_row(&family->table, serial), .lane = (uint8_t)lane};
    for (unsigned axis = 0; axis < t->axes; axis++) copy.corner[axis] = table_row(&family->table, corner[axis]);
    VEC_PUSH(t->arena, family->copies, copy);
    return true;
}

static void add_boxes(Tiling *t, Family *family) {
    table_evaluate(&family->table);
    const TableRow *rows = family->table.rows.at;
    VEC_EACH (condition, family->conditions)
        if (!rows[*condition].bits) return;
    VEC_EACH (copy, family->copies) {
        VEC_PUSH(t->arena, t->boxes, (Box){copy, rows[copy->serial].bits, (uint32_t)rows[family->owner].bits});
        for (unsigned axis = 0; axis < t->axes; axis++) {
            uint64_t bits = rows[copy->corner[axis]].bits;
            VEC_PUSH(t->arena, t->corners, t->map ? (int32_t)bits : (int64_t)bits);
        }
    }
}

/* Gives the leaves from `first` on each of their values. False if that is too much. */
static bool list_boxes(Tiling *t, Family *family, size_t first) {
    if (first == family->leaves.count) {
        add_boxes(t, family);
        return ++t->points <= MOST_POINTS && t->boxes.count <= MOST_BOXES;
    }
    uint32_t row = table_row(&family->table, (Value){0, family->leaves.at[first]});
    for (uint64_t value = 0, count = values_of(t, family->leaves.at[first]); value < count; value++) {
        family->table.rows.at[row].bits = value;
        if (!list_boxes(t, family, first + 1)) return false;
    }
    return true;
}

static bool has_few_points(const Tiling *t) {
    double points = 0;
    VEC_EACH (family, t->families) {
        double own = 1;
        for (size_t index = 1; index < (*family)->leaves.count; index++)
            own *= (double)values_of(t, (*family)->leaves.at[index]);
        points += own;
    }
    return points <= MOST_POINTS;
}

static bool find_boxes(Tiling *t, bool minds_order) {
    Unknowns *unknowns = &t->owners->proof->unknowns;
    VEC_EACH (use, t->owners->uses)
        EACH_LANE (lane, use->access->lanes)
            if (!add_copy(t, use, lane, minds_order)) return false;
    if (!has_few_points(t)) return false;
    /* The first leaf of each family is that of the hidden zero. */
    uint64_t hidden = -(uint64_t)linear_of(unknowns->terms, hidden_zero(unknowns)).constant;
    VEC_EACH (family, t->families) {
        uint32_t row = table_row(&(*family)->table, hidden_leaf(unknowns));
        (*family)->table.rows.at[row].bits = hidden;
        if (!list_boxes(t, *family, 1)) return false;
    }
    return true;
}

/* A box is cut to its tensor. Plain bytes have been seen to keep to their buffer, if that has a size. */
static Interval side_of(const Tiling *t, size_t box, unsigned axis) {
    int64_t start = t->corners.at[box * t->axes + axis];
    if (!t->map) return interval_at((uint64_t)start % GLOBAL_END, t->boxes.at[box].copy->use->access->size);
    int64_t size = t->map->sizes[axis] ?: INT64_C(1) << 32;
    return (Interval){(uint64_t)CLAMP(start, 0, size), (uint64_t)CLAMP(start + t->map->box[axis], 0, size)};
}

typedef struct {
    uint64_t start, cell, cells; /* of one axis */
} Axis;

static Axis find_axis(const Tiling *t, unsigned axis) {
    Interval all = {UINT64_MAX, 0};
    for (size_t box = 0; box < t->boxes.count; box++) {
        Interval side = side_of(t, box, axis);
        if (side.start < side.end) all = (Interval){MIN(all.start, side.start), MAX(all.end, side.end)};
    }
    uint64_t cell = 0;
    for (size_t box = 0; box < t->boxes.count; box++) {
        Interval side = side_of(t, box, axis);
        if (side.start == side.end) continue;
        cell = common_divisor(side.start - all.start, cell);
        if (side.end < all.end) cell = common_divisor(side.end - all.start, cell);
    }
    if (!all.end) return (Axis){0, 1, 1};
    if (!cell) cell = all.end - all.start;
    return (Axis){all.start, cell, (all.end - all.start + cell - 1) / cell};
}

/* Only the first box in a cell is kept. Once one of another kind has joined it, all others must join likewise. */
typedef enum { HAS_ONE_KIND, HAS_SEVERAL_THREADS, HAS_SEVERAL_KINDS } Company;

typedef struct {
    uint32_t box : 30; /* 1 + its index */
    uint32_t company : 2;
} GridCell;

typedef struct {
    Tiling *tiling;
    Axis axes[TENSOR_MAP_RANKS];
    GridCell *cells;
    uint64_t visits;
    bool is_order_moot; /* no thread writes any byte twice, but to update it in one commuting way */
} CellGrid;

static bool joins(CellGrid *grid, GridCell *cell, const Box *box) {
    const Box *first = &grid->tiling->boxes.at[cell->box - 1];
    const GlobalAccess *a = first->copy->use->access;
    const GlobalAccess *b = box->copy->use->access;
    bool is_one_thread = first->owner == box->owner && a->actor == b->actor && first->copy->lane == box->copy->lane;
    bool is_one_kind = commute(a, b, false);
    Company company = !is_one_thread ? HAS_SEVERAL_THREADS : is_one_kind ? HAS_ONE_KIND : HAS_SEVERAL_KINDS;
    if (!is_one_kind && !(is_one_thread && suit_one_thread(a, b))) return false;
    grid->is_order_moot &= is_one_kind || first->serial == box->serial;
    if (!company) return true;
    if (!cell->company) cell->company = company;
    return cell->company == company;
}

static bool lay_box(CellGrid *grid, size_t box, unsigned axis, uint64_t place) {
    if (axis == grid->tiling->axes) {
        GridCell *cell = &grid->cells[place];
        if (++grid->visits > MOST_VISITS) return false;
        if (cell->box) return joins(grid, cell, &grid->tiling->boxes.at[box]);
        cell->box = (uint32_t)box + 1;
        return true;
    }
    Axis own = grid->axes[axis];
    Interval side = side_of(grid->tiling, box, axis);
    for (uint64_t at = side.start; at < side.end; at += own.cell)
        if (!lay_box(grid, box, axis + 1, place * own.cells + (at - own.start) / own.cell)) return false;
    return true;
}

static bool lay_boxes(Tiling *t, bool minds_order) {
    CellGrid grid = {t, .is_order_moot = minds_order};
    double cells = 1;
    for (unsigned axis = 0; axis < t->axes; axis++) {
        grid.axes[axis] = find_axis(t, axis);
        cells *= (double)grid.axes[axis].cells;
    }
    if (cells > MOST_CELLS) return false;
    grid.cells = NEW_ARRAY(t->arena, GridCell, (size_t)cells);
    for (size_t box = 0; box < t->boxes.count; box++)
        if (!lay_box(&grid, box, 0, 0)) return false;
    t->owners->is_order_moot = grid.is_order_moot;
    return true;
}

static bool try_tiling(Ownership *o, bool minds_order) {
    const TensorMap *map = o->uses.at[0].access->map;
    Tiling t = {o, arena_new(), map, .axes = map ? map->rank : 1};
    bool keeps_apart = find_boxes(&t, minds_order) && lay_boxes(&t, minds_order);
    arena_free(t.arena);
    return keeps_apart;
}

bool tiling_keeps_all_apart(Ownership *o) {
    bool hands_out_tiles = proof_takes_tiles(o->proof);
    VEC_EACH (use, o->uses) {
        if (!use->access->is_async || !have_one_layout(use->access, o->uses.at[0].access)) return false;
        if (hands_out_tiles && !use->tile) return false;
    }
    return (!hands_out_tiles && try_tiling(o, true)) || try_tiling(o, false);
}
