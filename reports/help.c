#include "reports/help.h"

#include "base/embed.h"
#include <assert.h>
#include <glib.h>

EMBED(findings_page, "docs/findings.md");

static const char *const kind_remedies[KIND_COUNT] = {
    [KIND_DEADLOCK] = "make every thread that is waited for arrive, on every path",
    [KIND_BARRIER_MISMATCH] = "have all the threads that this instruction counts run it, with the same operands",
    [KIND_MBARRIER_UNINITIALIZED] =
        "put a barrier between mbarrier.init and the first use, and one before mbarrier.inval",
    [KIND_MBARRIER_OVERFLOW] = "make the count of mbarrier.init and the expected bytes match what is sent",
    [KIND_MBARRIER_PHASE_OVERRUN] =
        "have the producer wait, before it arrives again, on an mbarrier that each consumer signals after its wait",
    [KIND_SHARED_RACE] = "put a barrier between the two accesses, or give them different bytes",
    [KIND_GLOBAL_RACE] = "give the two accesses different bytes, or order them with a release and an acquire",
    [KIND_TMEM_RACE] = "wait for the first access to finish, and only then hand the columns on",
    [KIND_TENSORMAP_RACE] = "wait for the mbarriers of the loads that use the map, or alternate two maps",
    [KIND_REGISTER_RACE] =
        "touch the register only after the wgmma.wait_group that covers its mma, and run wgmma.fence before the next",
    [KIND_MISSING_PROXY_FENCE] = "run fence.proxy.async after the thread's access, before the barrier that hands it on",
    [KIND_TMEM_MULTIPLE_DEALLOC] = "let one warp free it, once",
    [KIND_TMEM_USE_AFTER_DEALLOC] =
        "have every user arrive at a barrier after its last access, and free after that barrier",
    [KIND_TMEM_UNALLOCATED] =
        "allocate enough columns, a power of two from 32 to 512, and put a barrier between that and their first use",
    [KIND_TMEM_LEAK] = "free it on every path, or leave before allocating",
    [KIND_TMEM_PAIR_MISMATCH] = "run each alloc, dealloc and relinquish in one warp of both CTAs, with equal counts",
    [KIND_EARLY_EXIT] = "put a cluster barrier before the first remote access and after the last",
    [KIND_OUT_OF_BOUNDS] = "bound or align the index, or correct the launch if it understates a size",
    [KIND_LAUNCH_TOO_SMALL] = "check a larger launch too; --arg INDEX=LOW..HIGH sweeps a size",
    [KIND_UNINITIALIZED_READ] = "read only what was written, or clear the rest",
    [KIND_FAILED_ASSERT] = "give the kernel a launch that meets the assert, or mend the code that it guards",
};

static const char *const assumption_remedies[ASSUMPTION_END] = {
    [ASSUME_REMOTE_ARRIVE_SCOPE] = "write .release.cluster and .acquire.cluster",
    [ASSUME_READ_THEN_ASYNC_WRITE] = "run fence.proxy.async after the reads",
    [ASSUME_CP_ASYNC_FEEDS_MMA] = "run fence.proxy.async after the wait",
    [ASSUME_TCGEN05_FENCES] = "put the two tcgen05.fence forms around the synchronization",
    [ASSUME_TENSOR_PIPE_IN_ORDER] = "commit and wait between the two",
    [ASSUME_TMEM_LOAD_BY_USE] = "run tcgen05.wait::ld",
    [ASSUME_TMEM_STORE_UNWAITED] = "run tcgen05.wait::st before signalling",
    [ASSUME_WARPGROUP_COMPLETION] = "synchronize the warpgroup first, or let each warp arrive",
    [ASSUME_ALIGNED_PER_WARP] = "use barrier without .aligned",
    [ASSUME_INIT_UNFENCED] = "run fence.mbarrier_init after the last init",
    [ASSUME_EXIT_CLEANUP] = "end with a bulk wait that has no .read",
    [ASSUME_CTA_LAUNCH_ORDER] = "launch cooperatively",
    [ASSUME_RELAXED_FLAG_ACQUIRE] = "read the flag with .acquire, or fence after it",
    [ASSUME_GROUP_COVERS_MAP_READ] = "wait for the loads' mbarriers, or alternate two maps",
    [ASSUME_DUPLICATE_WRITES] = "let one lane write, once",
    [ASSUME_LOCK_STEP_WARPS] = "run bar.warp.sync",
    [ASSUME_SETMAXNREG_UNCHANGED] = "remove the instruction",
    [ASSUME_COMMIT_AT_EXIT] = "wait for the commit's mbarrier",
    [ASSUME_STORE_AT_EXIT] = "end with cp.async.bulk.wait_group.read 0",
    [ASSUME_REUSE_WITHOUT_INVAL] = "run mbarrier.inval first",
    [ASSUME_UNWAITED_BARRIER] = "wait at the barrier, or remove it",
    [ASSUME_CONVERGED_LANES] =
        "put bar.warp.sync between a step of the whole warp and the step of one lane that must follow it",
    [ASSUME_ALLOC_THEN_ASYNC_WRITE] = "run fence.proxy.async after reading the address, or give it a word of its own",
    [ASSUME_PENDING_READ_THEN_ASYNC_WRITE] = "run fence.proxy.async after the loads",
    [ASSUME_SYNCTHREADS_BY_COUNT] = "have every thread reach one __syncthreads, or use a barrier with a count",
    [ASSUME_ABSENT_LANE_UNUSED] = "keep all lanes of the mask in the shuffle, with a neutral value",
    [ASSUME_ACTIVEMASK_IS_WHOLE] = "compute the mask with a vote before the lanes diverge",
    [ASSUME_WARPID_IS_INDEX] = "use %tid",
    [ASSUME_UNWRITTEN_IS_UNUSED] = "write it first, or do not read it",
    [ASSUME_INPUTS_IN_RANGE] = "test the index in the kernel, or give it a range with --range",
    [ASSUME_ARRIVE_THEN_SYNC] = "let that warp only sync, and lower the count",
    [ASSUME_EARLY_ARRIVAL] = "wait for the last phase before arriving in the next",
    [ASSUME_COMMIT_AT_PEER_EXIT] = "wait for that commit's mbarrier in the peer",
    [ASSUME_PLAIN_READ_SEEDS_CAS] = "make the read relaxed",
    [ASSUME_LANES_REJOIN] = "run bar.warp.sync after the branch",
    [ASSUME_STREAMS_OVERLAP] = "order them with an event, or make them one cooperative launch",
    [ASSUME_LAUNCHES_END_IN_ORDER] = "run griddepcontrol.wait in every dependent launch",
};

/* A skeleton's file keeps only the message of a fault, so messages are what tells one from the others of its kind. */
static const struct {
    const char *pattern, *remedy;
} fault_remedies[] = {
    {"lanes * wait here for lanes *", "have all lanes of the mask run this one instruction, with the same mask"},
    {"all 32 lanes of a warp must run this*",
     "have the whole warp run it: move it out of the branch, and let no lane exit before it"},
    {"nothing in this loop can end it*",
     "poll with a volatile or atomic read, in an asm that is volatile; or leave the loop"},
    {"*an address is not a multiple of *", "align the data, as with __align__, or use narrower accesses"},
    {"* bytes of local memory", "bound the index, or enlarge the array"},
    {"a wait names an mbarrier of another CTA", "wait on the CTA's own mbarrier, and have the others arrive there"},
    {"the destination lies in the CTA of rank *", "map the mbarrier into the CTA of the destination, with mapa"},
    {"the warp * the cluster barrier * without having *",
     "pair each barrier.cluster.arrive with one barrier.cluster.wait"},
    {"setmaxnreg goes the wrong way*", "use .inc to raise the count and .dec to lower it, and check --regs"},
    {"a thread tries to cancel a cluster after *", "stop asking for work once a try_cancel has failed"},
    {"an mbarrier is initialized more than once *", "let one thread initialize it, once"},
    {"* with no mbarrier.inval*", "run mbarrier.inval first, after a barrier that follows its last use"},
    {"a pair can allocate tensor memory before *", "put a cluster barrier before the tcgen05.alloc"},
    {"a bulk copy's size is *", "round the size to a multiple of 16"},
    {"warp * may touch only lanes *", "give each warp the quarter of the lanes that its index modulo 4 names"},
};

/* For the assumptions that order two accesses. The others come with a message of their own. */
static const char *const hazards[ASSUMPTION_END] = {
    [ASSUME_REMOTE_ARRIVE_SCOPE] = "an arrival or a wait of CTA scope is all that orders the accesses of two CTAs",
    [ASSUME_READ_THEN_ASYNC_WRITE] = "an asynchronous write follows a read of the same bytes with no proxy fence",
    [ASSUME_CP_ASYNC_FEEDS_MMA] = "an mma reads what cp.async wrote with no proxy fence between",
    [ASSUME_TCGEN05_FENCES] = "tensor memory passes between threads with no tcgen05.fence",
    [ASSUME_TENSOR_PIPE_IN_ORDER] = "two tcgen05 operations that are not pipelined touch the same columns with no wait",
    [ASSUME_TMEM_LOAD_BY_USE] = "only the use of its result shows that a tcgen05.ld is complete",
    [ASSUME_TMEM_STORE_UNWAITED] = "columns are handed on while a tcgen05.st to them is not waited for",
    [ASSUME_INIT_UNFENCED] = "only a relaxed barrier lies between an mbarrier.init and a use",
    [ASSUME_RELAXED_FLAG_ACQUIRE] = "data is accessed after a read of its flag that does not acquire it",
    [ASSUME_GROUP_COVERS_MAP_READ] = "a tensor map changes after a wait that does not cover the loads that read it",
    [ASSUME_DUPLICATE_WRITES] = "nothing orders two writes of one value to one place",
    [ASSUME_COMMIT_AT_EXIT] = "an mbarrier or its CTA can end before a tcgen05.commit arrives there",
    [ASSUME_STORE_AT_EXIT] = "a CTA can exit while its bulk store still reads shared memory",
    [ASSUME_ALLOC_THEN_ASYNC_WRITE] = "a copy overwrites the address that tcgen05.alloc stored, with no proxy fence",
    [ASSUME_PENDING_READ_THEN_ASYNC_WRITE] =
        "bytes are released to an asynchronous write, with no fence.proxy.async, while a load of them is still unused",
    [ASSUME_COMMIT_AT_PEER_EXIT] = "a CTA can exit before a tcgen05.commit of its peer arrives there",
    [ASSUME_PLAIN_READ_SEEDS_CAS] = "a plain read that seeds a compare-and-swap races with atomics",
    [ASSUME_LANES_REJOIN] = "lanes that have waited apart share volatile data with no bar.warp.sync",
    [ASSUME_LAUNCHES_END_IN_ORDER] = "only the end of a launch that never waits orders two accesses of global memory",
};

const char *kind_remedy(FindingKind kind) {
    assert(kind < KIND_COUNT && kind_remedies[kind]);
    return kind_remedies[kind];
}

const char *assumption_remedy(Assumption assumption) { return assumption_remedies[assumption]; }

const char *finding_help(const Finding *finding) {
    if (finding->help) return finding->help;
    const char *remedy = assumption_remedy(finding->assumption);
    if (remedy) return remedy;
    for (size_t index = 0; finding->message && index < LENGTH(fault_remedies); index++)
        if (g_pattern_match_simple(fault_remedies[index].pattern, finding->message))
            return fault_remedies[index].remedy;
    return kind_remedy(finding->kind);
}

typedef struct {
    uint64_t number, cta, cluster;
} Win;

static bool read_win(const char *input, Win *win) {
    g_auto(GStrv) parts =
        g_regex_split_simple("^try_cancel number (\\d+) of CTA (\\d+) wins cluster (\\d+)$", input, 0, 0);
    if (g_strv_length(parts) < 4) return false;
    *win = (Win){g_ascii_strtoull(parts[1], NULL, 10), g_ascii_strtoull(parts[2], NULL, 10),
                 g_ascii_strtoull(parts[3], NULL, 10)};
    return true;
}

/* Whether the input has a CTA win a lower cluster after a higher one. A check tries that only once the rising order has
 * shown no error. */
static bool has_falling_tiles(const Finding *finding) {
    Win one;
    Win other;
    VEC_EACH (earlier, finding->inputs)
        VEC_EACH (later, finding->inputs)
            if (read_win(*earlier, &one) && read_win(*later, &other) && one.cta == other.cta &&
                one.number < other.number && one.cluster > other.cluster)
                return true;
    return false;
}

const char *help_for_input(Arena *arena, const Finding *finding) {
    if (!has_falling_tiles(finding)) return finding->help;
    return arena_printf(arena,
                        "try_cancel can give a lower tile after a higher one, as here: work out each tile from its own "
                        "index, and carry no cursor over from the last; otherwise %s",
                        finding_help(finding));
}

const char *assumption_hazard(Arena *arena, Assumption assumption) {
    if (hazards[assumption]) return hazards[assumption];
    return arena_printf(arena, "two accesses conflict, unless %s", assumption_info(assumption)->meaning);
}

const char *kind_manual(Arena *arena, FindingKind kind) {
    const char *heading = arena_printf(arena, "\n### `%s`\n\n", kind_name(kind));
    const char *start = strstr(findings_page, heading);
    assert(start);
    start += strlen(heading);
    const char *end = strstr(start, "\n##");
    g_autoptr(GRegex) link = g_regex_new("\\[([^][]*)\\]\\([^)]*\\)", 0, 0, NULL);
    g_autofree char *text = g_regex_replace(link, start, end ? end - start : -1, 0, "\\1", 0, NULL);
    return arena_strdup(arena, g_strchomp(text));
}
