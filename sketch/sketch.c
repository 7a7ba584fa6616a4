/* From what a model says to a skeleton: its declarations here, and its statements in statement.c. */
#include "sketch/sketch.h"

#include "skeleton/xml/fields.h"
#include "sketch/reader.h"
#include "sketch/source.h"

enum { ROW_BYTES = 4 * WARP_SIZE, MOST_SHARED = 227 * 1024, MOST_MAP_BYTES = 1 << 24 };
enum { MOST_CTAS = 256, MOST_CLUSTER_SIZE = 16, MOST_CTAS_PER_SM = 64, MOST_RUNS = 1 << 22 };

static const char *string_at(const Reader *reader, unsigned index) {
    return string_on_line(reader->arena, &reader->transcript->lines, reader->message->line, index);
}

/* By ITEM_*. A size is a multiple of `grain`, and takes `scale` addresses for each unit. */
static const struct {
    const char *macro;
    Space space;
    int base, grain, scale, room;
} item_types[] = {
    [ITEM_BUFFER] = {"shared_buffers", SPACE_SHARED, SHARED_BASE, ROW_BYTES, 1, MOST_SHARED},
    [ITEM_MBARRIER] = {"mbarriers", SPACE_SHARED, SHARED_BASE, MBARRIER_SIZE, 1, MOST_SHARED},
    [ITEM_ACCUMULATOR] = {"tmem_buffers", SPACE_TMEM, TMEM_BASE, 1, TMEM_LANES, TMEM_COLUMNS},
    [ITEM_TENSORMAP] = {"tensormaps", SPACE_GLOBAL, GLOBAL_BASE, TENSOR_MAP_SIZE, 1, MOST_MAP_BYTES},
};

static void add_region(Reader *reader, const char *name, int address, uint64_t size) {
    bool is_global = address >= GLOBAL_BASE;
    uint64_t start = is_global ? MODEL_GLOBAL_START + (uint64_t)(address - GLOBAL_BASE) : (uint64_t)OFFSET_IN(address);
    VEC_PUSH(reader->arena, reader->skeleton->regions,
             (Region){name, is_global ? SPACE_GLOBAL : SPACE_SHARED, start, size});
}

static bool declare_item(Reader *reader) {
    Message message = *reader->message;
    const char *array = message.name;
    if (!is_within(reader, message.a, "a sort of item", ITEM_BUFFER, ITEM_TENSORMAP, 1)) return false;
    __typeof__(*item_types) type = item_types[message.a];
    /* Errors name the macro. */
    message.name = type.macro;
    reader->message = arena_copy(reader->arena, &message, sizeof message);
    if (reader->skeleton->ctas.count) return REFUSE("belongs before %s", "begin_kernel");
    if (!is_within(reader, message.d, "a size", type.grain, type.room, type.grain)) return false;
    int64_t end = ((int64_t)message.c - type.base) / type.scale + message.d;
    if (end > type.room || message.c < type.base)
        return REFUSE("goes past the %d %s that there are", type.room, type.space == SPACE_TMEM ? "columns" : "bytes");
    VEC_PUSH(reader->arena, reader->items, (Item){message.a, message.c, (uint32_t)(message.d * type.scale)});
    if (type.space == SPACE_SHARED) reader->skeleton->shared_bytes = (uint32_t)end;
    if (type.space != SPACE_TMEM)
        add_region(reader, arena_printf(reader->arena, "%s[%d]", array, message.b), message.c, (uint64_t)message.d);
    return true;
}

static bool declare_footprint(Reader *reader, size_t clauses) {
    VEC(Run) runs = {0};
    for (const Message *clause = reader->message + 1; clause <= reader->message + clauses; clause++) {
        if (clause->verb != SAY_STRIPE) return REFUSE("takes only %s", "spans and stripes");
        if (!is_within(reader, clause->b, "a length", 1, INT32_MAX, 1) ||
            !is_within(reader, clause->d, "a count", 1, MOST_RUNS - (int64_t)runs.count, 1) ||
            !is_within(reader, clause->f, "a lane stride", 1 - WARP_SIZE, WARP_SIZE - 1, 1) ||
            !is_within(reader, clause->e, "a stride", 0, INT32_MAX, 1))
            return false;
        if (runs.count && clause->a < VEC_LAST(runs).offset)
            return REFUSE("needs its runs in %s", "the order of their offsets");
        Run run = {clause->a, (uint32_t)clause->b, (Lanes)clause->c};
        for (int index = 0; index < clause->d; index++) {
            if (!run.lanes) return REFUSE("has a run with %s lanes", "no");
            VEC_PUSH(reader->arena, runs, run);
            run.offset += clause->e;
            run.lanes = lanes_shifted(run.lanes, clause->f);
        }
    }
    if (!runs.count) return REFUSE("needs a span or %s", "a stripe");
    uint32_t *slot = map_slot(reader->arena, &reader->footprints, KEY((uint64_t)reader->message->a));
    if (*slot) return REFUSE("%d is declared twice", reader->message->a);
    *slot = 1 + add_shape(reader, runs.at, runs.count);
    return true;
}

static bool begin_kernel(Reader *reader) {
    Skeleton *skeleton = reader->skeleton;
    const Message *message = reader->message;
    if (skeleton->ctas.count) return REFUSE("runs a second time, but a model has %s kernel", "one");
    if (!is_within(reader, message->a, "an architecture", 10, 999, 1) ||
        !is_within(reader, message->b, "warps", 1, WARP_SIZE, 1) ||
        !is_within(reader, message->d, "a cluster size", 1, MOST_CLUSTER_SIZE, 1) ||
        !is_within(reader, message->c, "a number of CTAs", 1, MOST_CTAS, message->d))
        return false;
    skeleton->arch = (unsigned)message->a;
    skeleton->warps_per_cta = (uint32_t)message->b;
    skeleton->cluster_size = (uint32_t)message->d;
    for (uint32_t index = 0; index < (uint32_t)message->c; index++) {
        Cta cta = {.index = {index}, .sm = map_get(&reader->placements, KEY(index)), .started = true};
        cta.warps = NEW_ARRAY(reader->arena, Warp, skeleton->warps_per_cta);
        for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++) cta.warps[warp] = DEFAULT_WARP;
        cta.warps[skeleton->warps_per_cta - 1].lanes = reader->last_lanes;
        VEC_PUSH(reader->arena, skeleton->ctas, cta);
    }
    return true;
}

static bool end_kernel(Reader *reader) {
    reader->has_ended = true;
    /* What a CTA does as a whole stands at the last site. */
    if (reader->exit_ptx_line)
        VEC_PUSH(reader->arena, reader->skeleton->sites, (Site){reader->exit_ptx_line, .opcode = "exit"});
    return reader->speaker == reader->skeleton->ctas.count * reader->skeleton->warps_per_cta ||
           REFUSE("is reached before every warp is listed; a %s must not leave the kernel", "break or goto");
}

static bool declare_launch(Reader *reader) {
    Skeleton *skeleton = reader->skeleton;
    const Message *message = reader->message;
    if (skeleton->ctas.count) return REFUSE("belongs before %s", "begin_kernel");
    switch (message->verb) {
    case SAY_RESIDENCY:
        skeleton->resident_clusters = (uint32_t)message->a;
        skeleton->ctas_per_sm = (uint32_t)message->b;
        return is_within(reader, message->a, "clusters", 1, INT32_MAX, 1) &&
               is_within(reader, message->b, "CTAs on an SM", 1, MOST_CTAS_PER_SM, 1);
    case SAY_PLACEMENT:
        *map_slot(reader->arena, &reader->placements, KEY((uint64_t)message->a)) = (uint32_t)message->b;
        return is_within(reader, message->b, "an SM", 0, UINT16_MAX, 1);
    case SAY_COOPERATIVE: skeleton->cooperative = true; return true;
    default: reader->last_lanes = (Lanes)message->a; return message->a || REFUSE("has %s lanes", "no");
    }
}

static void note_origin(Reader *reader) {
    Skeleton *skeleton = reader->skeleton;
    skeleton->kernel = string_at(reader, 0);
    skeleton->ptx_path = string_at(reader, 1);
    skeleton->launch = arena_printf(reader->arena, "a model of %s", string_at(reader, 2));
    reader->exit_ptx_line = MAX(reader->message->a, 0);
}

static bool set_policy(Reader *reader, const Message *message) {
    if (!is_within(reader, message->a, "an assumption", 1, ASSUMPTION_END - 1, 1)) return false;
    if (!is_within(reader, message->b, "a policy", POLICY_ASSUME, POLICY_BY_ARCH, 1)) return false;
    Skeleton *skeleton = reader->skeleton;
    if (!skeleton->policies) {
        skeleton->policies = NEW(reader->arena, Policies);
        *skeleton->policies = policies_default(false);
    }
    skeleton->policies->of[message->a] = (Policy)message->b;
    return true;
}

static bool read_message(Reader *reader, size_t clauses) {
    const Message *message = reader->message;
    if (message->verb == SAY_OP) return read_statement(reader, clauses);
    if (message->verb == SAY_FOOTPRINT) return declare_footprint(reader, clauses);
    if (clauses) return REFUSE("takes no %s", "clause");
    switch (message->verb) {
    case SAY_KERNEL: return begin_kernel(reader);
    case SAY_END_OF_WARP:
        reader->speaker++;
        reader->active_lanes = ALL_LANES;
        return true;
    case SAY_END_OF_KERNEL: return end_kernel(reader);
    case SAY_ITEM: return declare_item(reader);
    case SAY_LANES: reader->active_lanes = (Lanes)message->a; return true;
    case SAY_ORIGIN: note_origin(reader); return true;
    case SAY_SOURCE_FILE: VEC_PUSH(reader->arena, reader->source_files, string_at(reader, 0)); return true;
    case SAY_SHARED_MEMORY:
        reader->skeleton->shared_bytes = (uint32_t)MAX(message->a, 0);
        reader->skeleton->shared_for_neighbour = MAX(message->b, -1);
        return true;
    case SAY_REGION: add_region(reader, string_at(reader, 0), message->a, 0); return true;
    case SAY_RESIDENCY:
    case SAY_PLACEMENT:
    case SAY_COOPERATIVE:
    case SAY_LAST_LANES: return declare_launch(reader);
    case SAY_POLICY: return set_policy(reader, message);
    case SAY_RELIANCE:
        if (!is_within(reader, message->a, "an assumption", 1, ASSUMPTION_END - 1, 1)) return false;
        reader->skeleton->relied_on |= UINT64_C(1) << message->a;
        return true;
    case SAY_APART:
    case SAY_MEETING:
    case SAY_AGREEMENT:
        VEC_PUSH(reader->arena, reader->facts, (Fact){message->verb, (uint32_t)message->a, (uint32_t)message->b});
        return true;
    case SAY_INCOMPLETE: reader->skeleton->gap = string_at(reader, 0); return true;
    default:
        return diag_error(reader->diag, reader_place(reader), "only the library may print a line that starts with '@'");
    }
}

static bool read_messages(Reader *reader) {
    const Message *end = reader->transcript->messages.at + reader->transcript->messages.count;
    for (const Message *message = reader->transcript->messages.at, *next; message && message < end; message = next) {
        for (next = message + 1; next < end && !next->name;) next++;
        reader->message = message;
        if (!message->name) return diag_error(reader->diag, reader_place(reader), "a clause must follow a statement");
        if (!read_message(reader, (size_t)(next - message) - 1)) return false;
    }
    return true;
}

const Skeleton *sketch_read(Arena *arena, Diag *diag, const char *path, Strings defines, unsigned timeout_seconds) {
    Transcript transcript = {0};
    if (!sketch_list(arena, diag, path, defines, timeout_seconds, &transcript)) return NULL;
    g_autofree char *name = g_path_get_basename(path);
    Skeleton *skeleton = NEW(arena, Skeleton);
    *skeleton = DEFAULT_SKELETON;
    skeleton->kernel = arena_strdup(arena, name);
    skeleton->ptx_path = arena_strdup(arena, path);
    skeleton->resident_clusters = MOST_CTAS;
    Reader reader = {
        arena, diag, skeleton->ptx_path, &transcript, skeleton, .last_lanes = ALL_LANES, .active_lanes = ALL_LANES};
    if (!read_messages(&reader)) return NULL;
    if (!reader.has_ended || (!reader.has_ops && !skeleton->launch)) {
        diag_error(diag, (Loc){.file = path}, "a sketch needs begin_kernel, at least one step, and end_kernel");
        return NULL;
    }
    settle_ops(&reader);
    if (!skeleton->launch)
        skeleton->launch =
            arena_printf(arena, "a sketch, block %u, sm_%u", skeleton->warps_per_cta * WARP_SIZE, skeleton->arch);
    VEC_EACH (define, defines) skeleton->launch = arena_printf(arena, "%s, %s", skeleton->launch, *define);
    return skeleton;
}
