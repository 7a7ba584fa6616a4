/* The runtime's calls that copy and clear. Addresses tell where memory lies, so a copy's direction is not needed. */
#include "capture/preload/arrays.h"
#include "capture/preload/session.h"

#define WITHOUT_PARENTHESES(...) __VA_ARGS__

/* A call under its own name, and under that for per-thread default streams. Each calls `function` with the arguments,
 * the stream and the form. */
#define TWO_FORMS(name, function, parameters, arguments)                                                               \
    EXPORT CudaError name parameters { return function(WITHOUT_PARENTHESES arguments, NULL, CALL_SYNCHRONOUS); }       \
    EXPORT CudaError name##_ptds parameters {                                                                          \
        return function(WITHOUT_PARENTHESES arguments, PER_THREAD_HANDLE, CALL_SYNCHRONOUS);                           \
    }
/* The same with the Async call. */
#define FOUR_FORMS(name, function, parameters, arguments)                                                              \
    TWO_FORMS(name, function, parameters, arguments)                                                                   \
    EXPORT CudaError name##Async(WITHOUT_PARENTHESES parameters, void *stream) {                                       \
        return function(WITHOUT_PARENTHESES arguments, stream, CALL_ASYNC);                                            \
    }                                                                                                                  \
    EXPORT CudaError name##Async_ptsz(WITHOUT_PARENTHESES parameters, void *stream) {                                  \
        return function(WITHOUT_PARENTHESES arguments, per_thread(stream), CALL_ASYNC);                                \
    }

static Pitched box_of(PitchedPointer pointer, Size3 position) {
    size_t slice = pointer.pitch * pointer.height;
    return (Pitched){(char *)pointer.start + position.z * slice + position.y * pointer.pitch + position.x,
                     pointer.pitch, slice};
}

Copy copy_of_box(CopyEnd to, CopyEnd from, Size3 size) {
    Copy copy = {to.plain, from.plain, size.x, size.y, size.z, CUDA_OK};
    if (to.is_array) copy.error = array_box(to.array, to.corner, size, &copy.to);
    if (from.is_array && !copy.error) copy.error = array_box(from.array, from.corner, size, &copy.from);
    return copy;
}

Copy copy_of_run(CopyEnd to, CopyEnd from, size_t size) {
    Copy copy = copy_of_bytes(to.plain.start, from.plain.start, size);
    if (to.is_array) copy.error = array_run(to.array, to.corner, size, &copy.to);
    if (from.is_array && !copy.error) copy.error = array_run(from.array, from.corner, size, &copy.from);
    return copy;
}

static CopyEnd end_of(const CopySide *side, size_t element_size) {
    if (!side->array) return (CopyEnd){.plain = box_of(side->pointer, side->position)};
    Size3 corner = {side->position.x * element_size, side->position.y, side->position.z};
    return (CopyEnd){.is_array = true, .array = side->array, .corner = corner};
}

/* With an array on either side, the width counts its elements [CUDA Runtime API, cudaMemcpy3D]. */
Copy copy_of_3d(const Copy3D *copy) {
    const Array *to = array_find(copy->to.array), *from = array_find(copy->from.array);
    bool is_ambiguous = (to && copy->to.pointer.start) || (from && copy->from.pointer.start);
    if (is_ambiguous || (to && from && to->element_size != from->element_size))
        return (Copy){.error = CUDA_INVALID_VALUE};
    const Array *array = to ? to : from;
    size_t element_size = array ? array->element_size : 1;
    return copy_of_box(end_of(&copy->to, element_size), end_of(&copy->from, element_size),
                       (Size3){copy->size.x * element_size, copy->size.y, copy->size.z});
}

/* cudaMemcpy3DPeerParms */
typedef struct {
    CopySide from;
    int from_device;
    CopySide to;
    int to_device;
    Size3 size;
} PeerCopy3D;

static Copy copy_of_peers(const PeerCopy3D *copy) { return copy_of_3d(&(Copy3D){copy->from, copy->to, copy->size, 0}); }

static Copy copy_of_rows(CopyEnd to, CopyEnd from, size_t width, size_t height) {
    return copy_of_box(to, from, (Size3){width, height, 1});
}

static Fill fill_of(Pitched to, int value, Size3 size) {
    return (Fill){to, size.x, size.y, size.z, (uint8_t)value, 1, NULL};
}

CudaError symbol_bytes(const void *symbol, size_t offset, size_t size, void **bytes) {
    LOCK_SESSION;
    const Allocation *variable = modules_symbol(symbol);
    if (!variable) return cuda_fail(CUDA_INVALID_SYMBOL);
    if (offset > variable->size || size > variable->size - offset) return cuda_fail(CUDA_INVALID_VALUE);
    *bytes = variable->bytes + offset;
    return CUDA_OK;
}

static CudaError to_symbol(const void *symbol, const void *from, size_t size, size_t offset, void *stream,
                           CallForm form) {
    void *to = NULL;
    CudaError error = symbol_bytes(symbol, offset, size, &to);
    return error ? error : issue_copy(copy_of_bytes(to, from, size), stream, form);
}

static CudaError from_symbol(void *to, const void *symbol, size_t size, size_t offset, void *stream, CallForm form) {
    void *from = NULL;
    CudaError error = symbol_bytes(symbol, offset, size, &from);
    return error ? error : issue_copy(copy_of_bytes(to, from, size), stream, form);
}

#define UNUSED_INT(name) int name G_GNUC_UNUSED

FOUR_FORMS(cudaMemcpy, issue_copy, (void *to, const void *from, size_t size, UNUSED_INT(direction)),
           (copy_of_bytes(to, from, size)))
FOUR_FORMS(cudaMemcpy2D, issue_copy,
           (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
            UNUSED_INT(direction)),
           (copy_of_rows(in_memory(to, to_pitch), in_memory(from, from_pitch), width, height)))
FOUR_FORMS(cudaMemcpy3D, issue_copy, (const Copy3D *copy), (copy_of_3d(copy)))
FOUR_FORMS(cudaMemcpyPeer, issue_copy,
           (void *to, UNUSED_INT(to_device), const void *from, UNUSED_INT(from_device), size_t size),
           (copy_of_bytes(to, from, size)))
FOUR_FORMS(cudaMemcpy3DPeer, issue_copy, (const PeerCopy3D *copy), (copy_of_peers(copy)))
FOUR_FORMS(cudaMemcpyToSymbol, to_symbol,
           (const void *symbol, const void *from, size_t size, size_t offset, UNUSED_INT(direction)),
           (symbol, from, size, offset))
FOUR_FORMS(cudaMemcpyFromSymbol, from_symbol,
           (void *to, const void *symbol, size_t size, size_t offset, UNUSED_INT(direction)),
           (to, symbol, size, offset))

FOUR_FORMS(cudaMemcpyToArray, issue_copy,
           (void *to, size_t x, size_t y, const void *from, size_t size, UNUSED_INT(direction)),
           (copy_of_run(in_array(to, x, y), in_memory(from, 0), size)))
FOUR_FORMS(cudaMemcpyFromArray, issue_copy,
           (void *to, const void *from, size_t x, size_t y, size_t size, UNUSED_INT(direction)),
           (copy_of_run(in_memory(to, 0), in_array(from, x, y), size)))
TWO_FORMS(cudaMemcpyArrayToArray, issue_copy,
          (void *to, size_t to_x, size_t to_y, const void *from, size_t from_x, size_t from_y, size_t size,
           UNUSED_INT(direction)),
          (copy_of_run(in_array(to, to_x, to_y), in_array(from, from_x, from_y), size)))
FOUR_FORMS(cudaMemcpy2DToArray, issue_copy,
           (void *to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
            UNUSED_INT(direction)),
           (copy_of_rows(in_array(to, x, y), in_memory(from, pitch), width, height)))
FOUR_FORMS(cudaMemcpy2DFromArray, issue_copy,
           (void *to, size_t pitch, const void *from, size_t x, size_t y, size_t width, size_t height,
            UNUSED_INT(direction)),
           (copy_of_rows(in_memory(to, pitch), in_array(from, x, y), width, height)))
TWO_FORMS(cudaMemcpy2DArrayToArray, issue_copy,
          (void *to, size_t to_x, size_t to_y, const void *from, size_t from_x, size_t from_y, size_t width,
           size_t height, UNUSED_INT(direction)),
          (copy_of_rows(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height)))

FOUR_FORMS(cudaMemset, issue_fill, (void *to, int value, size_t size),
           (fill_of((Pitched){.start = to}, value, (Size3){size, 1, 1})))
FOUR_FORMS(cudaMemset2D, issue_fill, (void *to, size_t pitch, int value, size_t width, size_t height),
           (fill_of((Pitched){to, pitch, 0}, value, (Size3){width, height, 1})))
FOUR_FORMS(cudaMemset3D, issue_fill, (PitchedPointer to, int value, Size3 size),
           (fill_of(box_of(to, (Size3){0}), value, size)))
