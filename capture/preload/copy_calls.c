/* The runtime's calls that copy and clear. Addresses tell where memory lies, so a copy's direction is not needed. */
#include "capture/preload/copies.h"
#include "capture/preload/session.h"

#define WITHOUT_PARENTHESES(...) __VA_ARGS__

/* The synchronous and the Async call, each also under its name for per-thread default streams. Each calls `function`
 * with the arguments, the stream and the form. */
#define FOUR_FORMS(name, function, parameters, arguments)                                                              \
    EXPORT CudaError name parameters { return function(WITHOUT_PARENTHESES arguments, NULL, CALL_SYNCHRONOUS); }       \
    EXPORT CudaError name##_ptds parameters {                                                                          \
        return function(WITHOUT_PARENTHESES arguments, PER_THREAD_HANDLE, CALL_SYNCHRONOUS);                           \
    }                                                                                                                  \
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

Copy copy_of_3d(const Copy3D *copy) {
    if (copy->from.array || copy->to.array) stop_at_missing_call("a copy of a CUDA array");
    return (Copy){box_of(copy->to.pointer, copy->to.position), box_of(copy->from.pointer, copy->from.position),
                  copy->size.x, copy->size.y, copy->size.z};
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

static Copy copy_of_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height) {
    return (Copy){{to, to_pitch, 0}, {(void *)from, from_pitch, 0}, width, height, 1};
}

static Fill fill_of(Pitched to, int value, Size3 size) { return (Fill){to, size.x, size.y, size.z, (uint8_t)value, 1}; }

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
           (copy_of_rows(to, to_pitch, from, from_pitch, width, height)))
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

FOUR_FORMS(cudaMemset, issue_fill, (void *to, int value, size_t size),
           (fill_of((Pitched){.start = to}, value, (Size3){size, 1, 1})))
FOUR_FORMS(cudaMemset2D, issue_fill, (void *to, size_t pitch, int value, size_t width, size_t height),
           (fill_of((Pitched){to, pitch, 0}, value, (Size3){width, height, 1})))
FOUR_FORMS(cudaMemset3D, issue_fill, (PitchedPointer to, int value, Size3 size),
           (fill_of(box_of(to, (Size3){0}), value, size)))
