/* The bytes that a matrix descriptor names [PTX ISA, Matrix Descriptor Format; Canonical Layouts]. */
#include "extract/instructions/matrices.h"

#include "extract/machine/footprints.h"
#include "extract/machine/places.h"
#include "extract/machine/record.h"

enum { CHUNK = 16, SWIZZLE_PERIOD = 1024 };

uint64_t swizzled(uint64_t address, unsigned width, unsigned atom) {
    return width ? address ^ (address >> 7 & (width / atom - 1)) * atom : address;
}

typedef struct {
    uint64_t start, leading, stride;
    unsigned width, atom;
} Layout;

static uint64_t field(uint64_t descriptor, unsigned bit) { return (descriptor >> bit & 0x3fff) * CHUNK; }

static bool decode_layout(Matrix matrix, Layout *layout) {
    static const int widths[] = {0, 128, 128, -1, 64, -1, 32, -1};
    unsigned mode = (unsigned)(matrix.descriptor >> 61) & (matrix.is_tcgen05 ? 7 : 6);
    *layout = (Layout){field(matrix.descriptor, 0), field(matrix.descriptor, 16), field(matrix.descriptor, 32),
                       (unsigned)widths[mode], mode == 1 ? 32 : CHUNK};
    /* The effect of a base offset, and of an absolute leading address, is not known exactly. */
    return widths[mode] >= 0 && !(matrix.descriptor >> 49 & (matrix.is_tcgen05 ? 15 : 7));
}

static uint64_t chunk_offset(const Layout *layout, bool is_mn_major, uint64_t line, uint64_t byte) {
    uint64_t width = layout->width;
    uint64_t group = layout->atom == CHUNK ? 8 : 4;
    uint64_t span = width ? width : CHUNK;
    if (!is_mn_major) return line / 8 * layout->stride + line % 8 * span + byte % span + byte / span * layout->leading;
    if (!width) return byte / CHUNK * layout->stride + line % 8 * CHUNK + line / 8 * layout->leading;
    return byte % width + byte / width * layout->leading + line % group * width + line / group * layout->stride;
}

void read_matrix(Step *step, Op access, RunningCta *cta, Matrix matrix) {
    Machine *machine = step->machine;
    Layout layout;
    if (!decode_layout(matrix, &layout))
        return stop(step, "the matrix descriptor 0x%lx has a swizzle mode or base offset that is not modelled",
                    matrix.descriptor);
    const uint64_t key[] = {'m',
                            layout.start % SWIZZLE_PERIOD,
                            layout.leading,
                            layout.stride,
                            layout.width,
                            layout.atom,
                            matrix.is_mn_major,
                            matrix.rows,
                            matrix.depth_bytes,
                            matrix.element_bytes};
    if (!find_cached_shape(machine, key, sizeof key, &access.access.shape)) {
        uint64_t lines = matrix.is_mn_major ? matrix.depth_bytes / matrix.element_bytes : matrix.rows;
        uint64_t bytes = matrix.is_mn_major ? matrix.rows * matrix.element_bytes : matrix.depth_bytes;
        Runs runs = {0};
        for (uint64_t line = 0; line < lines; line++)
            for (uint64_t byte = 0; byte < bytes; byte += CHUNK) {
                uint64_t address = swizzled(layout.start + chunk_offset(&layout, matrix.is_mn_major, line, byte),
                                            layout.width, layout.atom);
                VEC_PUSH(machine->arena, runs,
                         (Run){(int64_t)(address - layout.start), (uint32_t)MIN(CHUNK, bytes - byte), ALL_LANES});
            }
        access.access.shape = cache_shape(machine, key, sizeof key, &runs);
    }
    const Shape *shape = &machine->skeleton->shapes.at[access.access.shape];
    if (!shape->count) return;
    int64_t first = shape->runs[0].offset;
    int64_t end = shape->runs[shape->count - 1].offset + shape->runs[shape->count - 1].length;
    Place place;
    if (!check_place(step, STATE_CLUSTER, ((uint64_t)cta->rank << RANK_SHIFT) + layout.start + (uint64_t)first,
                     first_lane(step->lanes), (uint64_t)(end - first), 1, &place))
        return;
    place.address -= (uint64_t)first;
    access.mode = MODE_READ;
    record_access(step, access, &place, true);
}
