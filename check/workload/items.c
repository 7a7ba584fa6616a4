/* From a workload's items to jobs and bytes, and from items back to the reports that speak of them. */
#include "check/workload/state.h"

#include "launch/usage.h"
#include "skeleton/inlining.h"
#include <glib.h>
#include <string.h>

enum { HOME_GAP = 1 << 20, MOST_ROWS = 1 << 20 };

Intervals bytes_of_ranges(Arena *arena, const ByteRanges *ranges) {
    Intervals bytes = {0};
    VEC_EACH (range, *ranges) {
        uint64_t rows = MAX(range->rows, 1);
        if (rows > MOST_ROWS || range->pitch == range->size) {
            intervals_add(arena, &bytes, interval_at(range->address, (rows - 1) * range->pitch + range->size));
            continue;
        }
        for (uint64_t row = 0; row < rows; row++)
            intervals_add(arena, &bytes, interval_at(range->address + row * range->pitch, range->size));
    }
    intervals_tidy(&bytes);
    return bytes;
}

/* Where the capture says that a variable lies on a device, or 0. */
static uint64_t recorded_address(const Workload *workload, const Launch *launch, const char *name, unsigned device) {
    VEC_EACH (work, workload->items) {
        bool is_variable = work->symbol && work->writes.count && g_str_equal(work->symbol, name);
        if (!is_variable || work->device != device) continue;
        if (!work->ptx_path || g_str_equal(file_name(work->ptx_path), file_name(launch->ptx_file)))
            return work->writes.at[0].address;
    }
    VEC_EACH (buffer, launch->buffers)
        if (g_strcmp0(buffer->symbol, name) == 0) return buffer->address;
    return 0;
}

/* One address for a variable in all launches on a device. */
static uint64_t home_of(const Review *review, const Launch *launch, const PtxVariable *variable, unsigned device) {
    Driver *driver = review->driver;
    uint32_t *number =
        map_slot(driver->arena, &driver->homes, KEY((uintptr_t)review->workload, (uintptr_t)variable, device));
    if (*number) return driver->home_addresses.at[*number - 1];
    uint64_t address = recorded_address(review->workload, launch, variable->name, device);
    if (!address) {
        address = LAUNCH_HOMES + driver->homes_size;
        driver->homes_size += (variable->size / HOME_GAP + 2) * HOME_GAP;
    }
    VEC_PUSH(driver->arena, driver->home_addresses, address);
    *number = (uint32_t)driver->home_addresses.count;
    return address;
}

static Job *job_for(const Review *review, const Entry *entry, unsigned device, Intervals *constants) {
    Arena *arena = review->arena;
    Launch *launch = copy_of_launch(arena, entry->subject.launch);
    KernelUsage usage = kernel_usage(arena, entry->subject.kernel);
    VEC_EACH (at, usage.variables) {
        const PtxVariable *variable = *at;
        if (variable->space != PTX_GLOBAL && variable->space != PTX_CONST) continue;
        Home home = {variable, home_of(review, launch, variable, device)};
        if (variable->space == PTX_GLOBAL)
            VEC_PUSH(arena, launch->homes, home);
        else
            intervals_add(arena, constants, interval_at(home.address, variable->size));
    }
    intervals_tidy(constants);
    uint64_t first_home = launch->homes.count ? launch->homes.at[0].address : 0;
    Job *job = job_with_key(review->driver, KEY((uintptr_t)entry, (uintptr_t)review->workload, first_home));
    if (job->subject.launch) return job;
    job->subject = entry->subject;
    job->subject.launch = launch;
    job->purpose = entry->is_wanted ? JOB_CHECKS : JOB_HELPS;
    if (entry->is_reported) queue_job(review->driver, job);
    return job;
}

Intervals reach_of(Arena *arena, const Launch *launch, const Intervals *constants) {
    Intervals reach = {0};
    VEC_EACH (buffer, launch->buffers) {
        uint64_t address = buffer_address(launch, buffer);
        /* One of unknown size may reach any other. */
        if (address)
            intervals_add(arena, &reach, (Interval){address, buffer->size ? address + buffer->size : GLOBAL_END});
    }
    VEC_EACH (home, launch->homes) intervals_add(arena, &reach, interval_at(home->address, home->variable->size));
    intervals_unite(arena, &reach, constants);
    return reach;
}

uint64_t address_in(const Review *review, const Item *item, const Launch *launch, const Buffer *buffer) {
    uint64_t address = buffer_address(launch, buffer);
    if (address || !buffer->symbol || !item->constants.count) return address;
    for (const WorkItem *work = review->workload->items.at; work < item->work; work++)
        if (g_strcmp0(work->symbol, buffer->symbol) == 0 && work->writes.count &&
            intervals_touch(&item->constants, interval_at(work->writes.at->address, 1)))
            return work->writes.at->address;
    return 0;
}

static void prepare_launch(const Review *review, Item *item) {
    const Agenda *agenda = review->driver->agenda;
    item->first = job_for(review, item->entry, item->work->device, &item->constants);
    item->alone = item->first;
    item->reach = reach_of(review->arena, item->first->subject.launch, &item->constants);
    if (!item->entry->preferred) return;
    const Entry *preferred = &agenda->entries.at[item->entry->preferred - 1];
    item->first_preferred = job_for(review, preferred, item->work->device, &(Intervals){0});
    item->preferred = item->first_preferred;
}

static void add_plain_access(Arena *arena, Footprint *footprint, Mode mode, Intervals bytes) {
    Access access = {.mode = mode, .is_early = true, .possible = bytes, .witnessed = bytes, .certain = bytes};
    if (bytes.count) VEC_PUSH(arena, footprint->accesses, access);
}

static void prepare_other(Arena *arena, Item *item) {
    const WorkItem *work = item->work;
    if (work->kind == WORK_SHARE) return;
    /* Nothing can name these bytes before the host has them. */
    if (work->kind == WORK_ALLOCATE && (work->symbol || work->stream_kind == STREAM_HOST)) return;
    Bytes bytes = {.read = bytes_of_ranges(arena, &work->reads), .written = bytes_of_ranges(arena, &work->writes)};
    intervals_unite(arena, &item->reach, &bytes.read);
    intervals_unite(arena, &item->reach, &bytes.written);
    if (is_launch(item)) {
        if (!item->reach.count) intervals_add(arena, &item->reach, (Interval){0, GLOBAL_END});
        return;
    }
    item->plain = (Footprint){.all = bytes, .early = bytes};
    add_plain_access(arena, &item->plain, MODE_READ, bytes.read);
    add_plain_access(arena, &item->plain, MODE_WRITE, bytes.written);
}

/* A launch with no neighbour, or after one that cannot be run, keeps the note on its accesses before the wait. */
static void mark_checked_order(const Review *review) {
    uint32_t launches = 0;
    for (const Item *item = review->items; item < review->items + review->count; item++) launches += is_launch(item);
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        if (item->first) item->first->subject.is_order_checked = launches > 1;
        if (item->preferred) item->preferred->subject.is_order_checked = launches > 1;
    }
    for (const Item *item = review->items; item < review->items + review->count; item++)
        VEC_EACH (edge, item->work->after)
            if (item->first && edge->kind != EDGE_FULL && !review->items[edge->from - 1].first)
                item->first->subject.is_order_checked = false;
}

/* Earlier launches may tell what a launch's unknown bytes hold. */
static void await_earlier_stores(const Review *review) {
    Intervals reached = {0};
    Map seen = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        if (!is_launch(item) || !map_add(review->arena, &seen, KEY((uintptr_t)item->reach.at))) continue;
        if (item->first) item->first->request.awaited = intervals_common(review->arena, &item->reach, &reached);
        intervals_unite(review->arena, &reached, &item->reach);
    }
}

Review review_of(Driver *driver, const HostProcess *process) {
    Arena *arena = driver->arena;
    uint32_t count = (uint32_t)process->workload->items.count;
    Review review = {driver, arena, process->workload, NEW_ARRAY(arena, Item, count), .count = count};
    Map prepared = {0}; /* by entry and device: 1 + an item */
    for (uint32_t index = 0; index < count; index++) {
        Item *item = &review.items[index];
        const WorkItem *work = &process->workload->items.at[index];
        uint32_t entry = process->entries[index];
        uint32_t *like = entry ? map_slot(arena, &prepared, KEY(entry, work->device)) : NULL;
        if (like && *like) *item = review.items[*like - 1];
        item->work = work;
        if (!like) {
            prepare_other(arena, item);
        } else if (!*like) {
            item->entry = &driver->agenda->entries.at[entry - 1];
            prepare_launch(&review, item);
            *like = index + 1;
        }
    }
    mark_checked_order(&review);
    await_earlier_stores(&review);
    return review;
}

const Footprint *footprint_of(const Item *item) {
    if (!is_launch(item)) return &item->plain;
    const Job *job = job_of(item);
    if (!job || !job->effects.footprints.count) return NULL;
    return &job->effects.footprints.at[item->joint ? item->member : 0];
}

bool has_other_threads(const Workload *workload) {
    VEC_EACH (item, workload->items)
        VEC_EACH (edge, item->after)
            if (edge->cause == CAUSE_THREAD) return true;
    return false;
}

static const Workload *without_thread_edges(Arena *arena, const Workload *workload) {
    Workload *copy = arena_copy(arena, workload, sizeof *workload);
    copy->items = (__typeof__(copy->items)){0};
    VEC_EACH (item, workload->items) {
        WorkItem kept = *item;
        kept.after = (__typeof__(kept.after)){0};
        VEC_EACH (edge, item->after)
            if (edge->cause != CAUSE_THREAD) VEC_PUSH(arena, kept.after, *edge);
        VEC_PUSH(arena, copy->items, kept);
    }
    return copy;
}

const Ordering *order_items(const Review *review, OrderRule rule) {
    GridControl *controls = NEW_ARRAY(review->arena, GridControl, review->count);
    for (uint32_t index = 0; index < review->count; index++) {
        const Item *item = &review->items[index];
        if (!item->alone) continue;
        /* A member of a group is not run alone again. */
        const Job *job = item->alone->is_done ? item->alone : item->first;
        if (!job->effects.footprints.count || job->effects.is_called_off) continue;
        const Footprint *footprint = job->effects.footprints.at;
        controls[index] = (GridControl){footprint->waits, footprint->trigger_follows_wait,
                                        .trigger_is_end = rule == FOR_READS && !footprint->triggers};
    }
    const Workload *workload = review->workload;
    bool lacks_locks = rule == WITHOUT_LOCKS || rule == AT_WEAKEST;
    if (lacks_locks && has_other_threads(workload)) workload = without_thread_edges(review->arena, workload);
    return order_work(review->arena, workload, controls, rule == AS_ON_HARDWARE || rule == WITHOUT_LOCKS);
}

static Report *remarks_of_entry(const Review *review, const Item *item) {
    if (!item || !item->entry || !item->entry->is_wanted) return NULL;
    return &review->driver->remarks[item->entry - review->driver->agenda->entries.at];
}

Report *remarks_on(const Review *review, const Item *item, const Item *other) {
    Report *report = remarks_of_entry(review, item);
    if (!report) report = remarks_of_entry(review, other);
    bool has_launch = is_launch(item) || (other && is_launch(other));
    return report || has_launch ? report : remarks_on_workload(review);
}

Report *remarks_on_workload(const Review *review) {
    for (uint32_t index = review->count; index--;) {
        Report *report = remarks_of_entry(review, &review->items[index]);
        if (report) return report;
    }
    const Agenda *agenda = review->driver->agenda;
    size_t wanted = 0;
    VEC_EACH (entry, agenda->entries) wanted += entry->is_wanted;
    return wanted ? &review->driver->remarks[wanted - 1] : NULL;
}

void remark_assumption(const Review *review, Report *report, Finding finding) {
    if (!report) return;
    Policy policy = review->driver->agenda->options->policies.of[finding.assumption];
    if (policy != POLICY_REPORT) report->relied_on[finding.assumption] = true;
    if (policy == POLICY_ASSUME) return;
    finding.severity = policy == POLICY_REPORT ? SEVERITY_ERROR : SEVERITY_WARNING;
    if (!has_finding_like(report, &finding)) VEC_PUSH(review->arena, report->findings, finding);
}
