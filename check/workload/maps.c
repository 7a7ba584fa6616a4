/* A device may keep a tensor map that an earlier launch has read. One that the host has rewritten since must be
 * acquired [CUDA C++ Programming Guide, Using a Modified Tensor Map]. */
#include "check/workload/state.h"

#include "reports/explain/work.h"

static void warn_of_map(const Review *review, const Item *reader, const Item *writer) {
    Arena *arena = review->arena;
    Report *report = remarks_on(review, reader, NULL);
    if (!report) return;
    Finding finding = {
        .kind = KIND_MISSING_PROXY_FENCE,
        .severity = SEVERITY_WARNING,
        .message = "a copy reads a tensor map that the host has rewritten since an earlier launch read it, "
                   "with no fence.proxy.tensormap::generic.acquire",
        .help = "run fence.proxy.tensormap::generic.acquire on the map before its first use in each CTA"};
    VEC_PUSH(arena, finding.sites,
             (FindingSite){job_of(reader)->effects.unacquired_site, work_name(arena, reader->work), "reads the map"});
    add_host_site(arena, &finding, writer->work);
    if (!has_finding_like(report, &finding)) VEC_PUSH(arena, report->findings, finding);
}

void find_stale_maps(const Review *review) {
    Arena *arena = review->arena;
    Intervals cached = {0};
    Map rewriters = {0}; /* by the address of a cached map: 1 + the item that last wrote it */
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        if (item->work->kind == WORK_COPY) {
            Intervals rewritten = intervals_common(arena, &item->plain.all.written, &cached);
            VEC_EACH (bytes, rewritten)
                for (uint64_t address = bytes->start; address < bytes->end; address++)
                    *map_slot(arena, &rewriters, KEY(address)) = (uint32_t)(item - review->items) + 1;
        }
        const Job *job = job_of(item);
        if (!job || !job->effects.maps.count) continue;
        VEC_EACH (maps, job->effects.unacquired_maps)
            for (uint64_t address = maps->start; address < maps->end; address += TENSOR_MAP_SIZE) {
                uint32_t writer = map_get(&rewriters, KEY(address));
                if (writer) warn_of_map(review, item, &review->items[writer - 1]);
            }
        intervals_unite(arena, &cached, &job->effects.maps);
    }
}
