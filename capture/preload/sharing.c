#include "capture/preload/sharing.h"

#include "capture/preload/host_site.h"
#include "capture/preload/issue.h"
#include "capture/preload/session.h"
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* An id is a process number above a serial number. That starts at the clock, since process numbers come again. */
enum { SERIAL_BITS = 40 };

uint64_t sharing_identify(uint64_t *id) {
    static uint64_t serial;
    if (!serial) serial = (uint64_t)g_get_monotonic_time();
    if (!*id) *id = (uint64_t)getpid() << SERIAL_BITS | ++serial % (UINT64_C(1) << SERIAL_BITS);
    return *id;
}

bool sharing_is_own(uint64_t id) { return id >> SERIAL_BITS == (uint64_t)getpid(); }

void sharing_expose(Allocation *allocation) {
    if (allocation->is_shared) return;
    memory_share(allocation);
    ByteRange range = {.address = (uintptr_t)allocation->bytes, .size = allocation->size};
    WorkItem item = host_item(WORK_SHARE);
    item.writes = (ByteRanges){&range, 1, 1};
    order_add(item, (Edges){0});
}

Allocation *sharing_import(const SharedHandle *handle) {
    Allocation *allocation = memory_allocate(handle->size, MEMORY_DEVICE);
    if (!allocation) return NULL;
    allocation->share_id = handle->id;
    order_add_allocation(host_item(WORK_ALLOCATE), (Edges){0}, allocation);
    sharing_expose(allocation);
    return allocation;
}

static _Noreturn void stop_at_handle(const char *which) {
    stop_at_missing_call(arena_printf(session()->arena, "%s with %s", host_site(NULL).call ?: "sharing", which));
}

CudaError sharing_write_descriptor(int *descriptor, int type, SharedHandle handle) {
    if (type != HANDLE_FILE_DESCRIPTOR) stop_at_handle("a handle that is no file descriptor");
    *descriptor = memfd_create("warpspin-handle", 0);
    if (*descriptor < 0 || write(*descriptor, &handle, sizeof handle) != sizeof handle)
        order_stop("because no file descriptor could be made for a shareable handle");
    return CUDA_OK;
}

SharedHandle sharing_read_descriptor(intptr_t descriptor, int type, SharedKind kind) {
    if (type != HANDLE_FILE_DESCRIPTOR) stop_at_handle("a handle that is no file descriptor");
    SharedHandle handle;
    if (pread((int)descriptor, &handle, sizeof handle, 0) != sizeof handle || handle.kind != kind)
        stop_at_handle("a handle that no captured process exported");
    return handle;
}

static bool has_file_of_another(const char *prefix, const char *own_path) {
    g_autofree char *folder = g_path_get_dirname(prefix);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    const char *own_number = strrchr(own_path, '-');
    for (const char *name; files && (name = g_dir_read_name(files));)
        if (g_str_has_prefix(name, strrchr(prefix, '/') + 1) && !g_str_has_suffix(name, own_number)) return true;
    return !files;
}

/* A wait follows an event's last record in any process. So it is sure to follow the process's own record only if no
 * other records the event too. Each side leaves a file beside the event file and then looks for the other's, so at
 * least one of them sees both. */
static void note_use(const Event *event, const char *use, const char *rival_use) {
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", session()->events);
    g_autofree char *events = g_file_read_link(link, NULL);
    g_autofree char *own = g_strdup_printf("%s-%" PRIx64 "-%s-%d", events ?: "", event->share_id, use, getpid());
    g_autofree char *rivals = g_strdup_printf("%s-%" PRIx64 "-%s-", events ?: "", event->share_id, rival_use);
    int file = events ? open(own, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file >= 0) close(file);
    if (file < 0 || has_file_of_another(rivals, own))
        session_tell(EVENT_PROBLEM, "a process waits for its own record of an event that another process may record "
                                    "too, and capture cannot tell which record is the last");
}

void event_set_record(Event *event, Event record) {
    record.is_interprocess = event->is_interprocess;
    record.share_id = event->share_id;
    *event = record;
    if (event->share_id) note_use(event, "recorded", "awaited");
}

WorkEdge event_awaited(const Event *event) {
    if (event->share_id && event->edge.from) note_use(event, "awaited", "recorded");
    return event->edge;
}
