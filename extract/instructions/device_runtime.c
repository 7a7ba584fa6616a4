/* The instructions in the bodies of extract/program/device_runtime.c. A launch is only listed here; check/family/
 * checks the child. */
#include "extract/program/device_runtime.h"

#include "base/demangle.h"
#include "extract/instructions/handlers.h"
#include "extract/machine/footprints.h"
#include "extract/machine/heap.h"
#include "extract/machine/launch_order.h"
#include "extract/machine/memory.h"
#include "extract/machine/polls.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"
#include "extract/program/handles.h"
#include "launch/contents.h"

/* A CTA's default stream is this plus its index, and a created one this plus its number. */
#define DEFAULT_STREAMS (UINT64_C(1) << 32)
#define CREATED_STREAMS (UINT64_C(1) << 33)
enum { NON_BLOCKING = 1, MOST_LAUNCHES = 2048, MOST_BLOCKS = 4096, LARGEST_BLOCK = 1 << 30 };

/* False if the warp's run has ended instead. */
static bool enter_runtime(Step *step) {
    Machine *machine = step->machine;
    if (!machine->extractor->kin || !machine->hooks->is_full_run) {
        stop(step, "this calls the device runtime, which is followed only in the check of one launch at one size");
        return false;
    }
    if (!require_certainty(step)) return false;
    rely_on(machine, ASSUME_RUNTIME_CALLS_SUCCEED);
    /* No round of a poll's loop that has such a call can be taken back. */
    step->warp->acted |= step->lanes;
    if (step->warp->owing & step->lanes) take_as_probe(machine, step->warp->owed_pc);
    return true;
}

static bool read_sides(Step *step, unsigned index, unsigned lane, uint32_t sides[3]) {
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t side;
        if (!concrete(step, read_arg(step, item(step->insn, index, axis), lane), "a child's size", &side)) return false;
        sides[axis] = (uint32_t)side;
    }
    return true;
}

static bool read_stream(Step *step, unsigned lane, uint64_t *stream) {
    if (!concrete_operand(step, LAUNCH_STREAM, lane, "a child's stream", stream)) return false;
    bool is_created = *stream - CREATED_STREAMS < step->machine->streams_created;
    if (!*stream)
        *stream = DEFAULT_STREAMS + step->warp->cta->index;
    else if (!is_created && *stream != TAIL_STREAM && *stream != FIRE_AND_FORGET_STREAM)
        stop(step, "this launches into a stream that its grid has not created");
    return !has_ended(step);
}

/* Such an address would name the child's own memory. */
static bool has_local_pointer(const Step *step, unsigned lane, const Argument *argument) {
    Place place;
    for (uint64_t offset = 0, word; offset + sizeof word <= argument->size; offset += sizeof word)
        if (contents_read(&argument->contents, offset, sizeof word, &word) &&
            find_place(step, STATE_GENERIC, word, lane, &place) && place.space != SPACE_GLOBAL)
            return true;
    return false;
}

/* Each unknown word keeps the bounds that the parent has given it, as by a mask. */
static void bound_words(Step *step, uint64_t key, Argument *argument) {
    unsigned size = argument->size <= sizeof(uint64_t) ? (unsigned)argument->size : sizeof(uint32_t);
    for (uint64_t offset = 0; size && !(size & (size - 1)) && offset + size <= argument->size; offset += size) {
        Value word = memory_load(step->machine, key + offset, size);
        uint64_t high = highest(step->terms, word);
        if (!word.term || high > low_bits(8 * size - 1)) continue;
        Bounds bounds = {offset, size, (int64_t)lowest(step->terms, word), (int64_t)high, .count = 1};
        VEC_PUSH(step->machine->arena, argument->contents.bounds, bounds);
    }
}

/* A byte that has no one value is any value to the child. */
static Argument read_argument(Step *step, uint64_t key, uint64_t size) {
    Arena *arena = step->machine->arena;
    Argument argument = {.given = true, .size = size, .is_uncomputed = true};
    uint8_t *bytes = arena_alloc(arena, size);
    uint64_t start = 0; /* of the known bytes just before `offset` */
    for (uint64_t offset = 0; offset < size; offset++) {
        Value byte = memory_load(step->machine, key + offset, 1);
        bytes[offset] = (uint8_t)byte.bits;
        if (!byte.term) continue;
        if (taints(step->terms, byte) & (TAINT_OMITTED | TAINT_PEEK)) is_usable(step, byte, "a child's argument");
        contents_set(arena, &argument.contents, start, offset - start, bytes + start);
        start = offset + 1;
    }
    contents_set(arena, &argument.contents, start, size - start, bytes + start);
    bound_words(step, key, &argument);
    return argument;
}

static bool read_arguments(Step *step, unsigned lane, ChildLaunch *child) {
    Place buffer;
    if (!operand_place(step, LAUNCH_PARAMETERS, lane, STATE_GENERIC, MOST_CHILD_PARAMETER_BYTES, 1, &buffer))
        return false;
    uint64_t offset = 0;
    VEC_EACH (at, child->kernel->parameters) {
        const PtxVariable *parameter = *at;
        offset = (offset + parameter->align - 1) / parameter->align * parameter->align;
        if (offset + parameter->size > MOST_CHILD_PARAMETER_BYTES) {
            stop(step, "a child's parameters have over %d bytes", MOST_CHILD_PARAMETER_BYTES);
            break;
        }
        VEC_PUSH(step->machine->arena, child->arguments, read_argument(step, buffer.key + offset, parameter->size));
        if (has_local_pointer(step, lane, &VEC_LAST(child->arguments)))
            stop(step, "this gives a child the address of shared, local or constant memory, which is not followed");
        offset += parameter->size;
    }
    return !has_ended(step);
}

static bool read_kernel(Step *step, unsigned lane, const PtxFunction **kernel) {
    uint64_t handle;
    if (!concrete_operand(step, LAUNCH_KERNEL, lane, "the kernel to launch", &handle)) return false;
    *kernel = NULL;
    VEC_EACH (function, step->machine->program->module->functions)
        if ((*function)->is_entry && function_handle(*function) == handle) *kernel = *function;
    if (!*kernel)
        stop(step, "this launches a kernel that the code does not name");
    else if (!(*kernel)->has_body)
        stop(step, "this launches %s, which has no body here", demangle_briefly(step->machine->arena, (*kernel)->name));
    return *kernel && !has_ended(step);
}

void run_launch(Step *step) {
    if (!enter_runtime(step)) return;
    Machine *machine = step->machine;
    Children *children = &machine->extraction->children;
    EACH_LANE (lane, step->lanes) {
        ChildLaunch child = {.site = step->pc,
                             .cta = step->warp->cta->index,
                             .thread = step->warp->index * WARP_SIZE + lane,
                             .time = machine->recording.time};
        uint64_t shared;
        if (!read_kernel(step, lane, &child.kernel) || !read_sides(step, LAUNCH_GRID, lane, child.grid) ||
            !read_sides(step, LAUNCH_BLOCK, lane, child.block) ||
            !concrete_operand(step, LAUNCH_SHARED, lane, "a child's shared memory", &shared) ||
            !read_stream(step, lane, &child.stream) || !read_arguments(step, lane, &child))
            return;
        if (children->launches.count == MOST_LAUNCHES)
            return stop(step, "the grid launches more than the %d children that are followed", MOST_LAUNCHES);
        child.shared = (uint32_t)shared;
        child.seen = times_seen_by(step, lane);
        VEC_PUSH(machine->arena, children->launches, child);
    }
}

void run_create_stream(Step *step) {
    if (!enter_runtime(step)) return;
    EACH_LANE (lane, step->lanes) {
        uint64_t flags;
        if (!concrete_operand(step, 1, lane, "a stream's flags", &flags)) return;
        if (flags != NON_BLOCKING) return stop(step, "a kernel can create only non-blocking streams");
        write_arg(step, item(step->insn, 0, 0), LANE_BIT(lane),
                  known(CREATED_STREAMS + step->machine->streams_created++));
    }
    settle_results(step);
}

void run_malloc(Step *step) {
    if (!enter_runtime(step)) return;
    EACH_LANE (lane, step->lanes) {
        uint64_t size;
        if (!concrete_operand(step, 1, lane, "the size of a block", &size)) return;
        if (!size || size > LARGEST_BLOCK) return stop(step, "a block of %lu bytes is not followed", size);
        if (step->machine->extractor->blocks.count >= MOST_BLOCKS)
            return stop(step, "the grid allocates more than the %d blocks that are followed", MOST_BLOCKS);
        write_arg(step, item(step->insn, 0, 0), LANE_BIT(lane), known(heap_allocate(step, lane, size)));
    }
    settle_results(step);
}

/* A free counts as a write of the whole block. */
static void free_block(Step *step, unsigned lane, uint64_t address) {
    Machine *machine = step->machine;
    const Area *block = area_at(machine->extractor, address);
    Place place;
    if (!block || block->address != address || !interval_holds(LAUNCH_HEAP, address) ||
        !find_place(step, STATE_GLOBAL, address, lane, &place))
        return stop(step, "this frees an address that no malloc has returned");
    Op write = {.lanes = LANE_BIT(lane), .mode = MODE_WRITE, .access.shape = solid_shape(machine, block->size)};
    record_access(step, write, &place, true);
    heap_free(machine, block);
}

void run_free(Step *step) {
    if (!enter_runtime(step)) return;
    EACH_LANE (lane, step->lanes) {
        Value pointer = read_operand(step, 0, lane);
        /* The block is then an earlier launch's, and no access of this family is followed to it. */
        bool is_loaded = pointer.term && step->terms->all.at[pointer.term].op == T_INPUT && !pointer.bits;
        if (is_loaded && !heap_has_blocks(step->machine->extractor)) continue;
        uint64_t address;
        if (!concrete(step, pointer, "the block to free", &address)) return;
        if (address) free_block(step, lane, address);
    }
}
