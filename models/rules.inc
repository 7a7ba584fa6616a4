/* ---- The hardware's rules ----
 *
 * What the `later` of two accesses to the same bytes, or to the same lifetime, must know of the `earlier`. These
 * statements are both C and Promela: analysis/rules.c and conflicts.pml each put them in a function that has
 *
 *   distance        between the two threads, as a scope
 *   lanes_differ    some byte is touched by more than one lane
 *   is_remote       the earlier access is to another CTA's shared memory
 *   in_lock_step    the lanes of a warp run in step
 *   has_clusters    a cluster has several CTAs
 *   demand(condition, knowledge, kind of finding, the assumption that would excuse its lack)
 *
 * The gravest demand comes first. */

bool in_one_warp = earlier.actor == later.actor;
bool in_one_cta = distance == SCOPE_CTA;
bool are_of_bytes = (earlier.event == EVENT_DATA || earlier.event == EVENT_INIT || earlier.event == EVENT_INVAL) &&
                    (later.event == EVENT_DATA || later.event == EVENT_INIT || later.event == EVENT_INVAL);

/* -- An mbarrier is used only between its init and its inval [PTX ISA, Lifecycle of the mbarrier object] -- */

bool follows_init = earlier.event == EVENT_INIT && later.event == EVENT_USE;
demand(follows_init, KNOWS_HAPPENED, KIND_MBARRIER_UNINITIALIZED, ASSUME_NOTHING);
demand(follows_init, KNOWS_ORDERED, KIND_MBARRIER_UNINITIALIZED, ASSUME_INIT_UNFENCED);

bool precedes_inval = earlier.event == EVENT_USE && later.event == EVENT_INVAL;
demand(precedes_inval && !earlier.commit, KNOWS_HAPPENED, KIND_MBARRIER_UNINITIALIZED, ASSUME_NOTHING);
demand(precedes_inval && earlier.commit, KNOWS_HAPPENED, KIND_MBARRIER_UNINITIALIZED, ASSUME_COMMIT_AT_EXIT);
demand(earlier.event == EVENT_INVAL && later.event == EVENT_USE, KNOWS_NEVER, KIND_MBARRIER_UNINITIALIZED,
       ASSUME_NOTHING);

/* -- A CTA's shared memory exists only while the CTA does [PTX ISA, Shared State Space] -- */

demand(earlier.event == EVENT_START && !in_one_cta, KNOWS_HAPPENED, KIND_EARLY_EXIT, ASSUME_NOTHING);
demand(later.event == EVENT_START && !in_one_cta, KNOWS_NEVER, KIND_EARLY_EXIT, ASSUME_NOTHING);

bool outlasts_own_cta = later.event == EVENT_EXIT && in_one_cta && earlier.unit != UNIT_THREAD;
bool is_bulk_store = earlier.unit == UNIT_BULK_SOURCE;
demand(outlasts_own_cta && earlier.commit, KNOWS_HAPPENED, KIND_EARLY_EXIT, ASSUME_COMMIT_AT_EXIT);
demand(outlasts_own_cta && is_bulk_store, KNOWS_HAPPENED, KIND_EARLY_EXIT, ASSUME_STORE_AT_EXIT);
demand(outlasts_own_cta && !earlier.commit && !is_bulk_store, KNOWS_HAPPENED, KIND_EARLY_EXIT, ASSUME_NOTHING);

bool outlasts_peer = later.event == EVENT_EXIT && !in_one_cta && earlier.event != EVENT_PAIRING;
demand(outlasts_peer && earlier.commit == COMMIT_EARLIER, KNOWS_HAPPENED, KIND_EARLY_EXIT, ASSUME_COMMIT_AT_PEER_EXIT);
demand(outlasts_peer && earlier.commit != COMMIT_EARLIER, KNOWS_HAPPENED, KIND_EARLY_EXIT, ASSUME_NOTHING);

bool follows_peer_exit = earlier.event == EVENT_EXIT && !in_one_cta && later.event != EVENT_PAIRING;
demand(follows_peer_exit && later.commit == COMMIT_EARLIER, KNOWS_NEVER, KIND_EARLY_EXIT, ASSUME_COMMIT_AT_PEER_EXIT);
demand(follows_peer_exit && later.commit != COMMIT_EARLIER, KNOWS_NEVER, KIND_EARLY_EXIT, ASSUME_NOTHING);

/* -- Tensor memory is used only between its alloc and its one dealloc [PTX ISA, Tensor Memory Allocation] -- */

demand(earlier.event == EVENT_ALLOC && in_one_cta, KNOWS_HAPPENED, KIND_TMEM_UNALLOCATED, ASSUME_NOTHING);
demand(later.event == EVENT_ALLOC && in_one_cta, KNOWS_NEVER, KIND_TMEM_UNALLOCATED, ASSUME_NOTHING);
demand(earlier.event == EVENT_FREE && later.event == EVENT_FREE && in_one_cta, KNOWS_NEVER, KIND_TMEM_MULTIPLE_DEALLOC,
       ASSUME_NOTHING);
demand(earlier.event == EVENT_FREE && later.event == EVENT_DATA, KNOWS_NEVER, KIND_TMEM_USE_AFTER_DEALLOC,
       ASSUME_NOTHING);

/* -- Some tcgen05 operations run in the order of their issue [PTX ISA, Pipelined tcgen05 Instructions] -- */

bool are_in_tmem = are_of_bytes && earlier.space == SPACE_TMEM;
bool first_is_mma = earlier.pipe == PIPE_MMA_OPERAND || earlier.pipe >= PIPE_FIRST_ACCUMULATOR;
bool second_is_mma = later.pipe == PIPE_MMA_OPERAND || later.pipe >= PIPE_FIRST_ACCUMULATOR;
bool accumulate_alike = earlier.pipe == later.pipe && earlier.pipe >= PIPE_FIRST_ACCUMULATOR;
bool are_pipelined = accumulate_alike || (first_is_mma && later.pipe == PIPE_SHIFT) ||
                     (!first_is_mma && second_is_mma) ||
                     (earlier.pipe == PIPE_SHIFT && later.pipe == PIPE_COPY_4X256);
bool in_one_thread = in_one_warp && earlier.lanes == later.lanes;
bool share_pipe = are_in_tmem && earlier.unit == UNIT_TENSOR_CORE && later.unit == UNIT_TENSOR_CORE &&
                  (in_one_thread || are_pipelined);
demand(share_pipe, KNOWS_ISSUED, KIND_TMEM_RACE, ASSUME_NOTHING);
demand(share_pipe && !are_pipelined, KNOWS_ORDERED, KIND_TMEM_RACE, ASSUME_TENSOR_PIPE_IN_ORDER);

/* -- The rest must be complete, also before a dealloc [PTX ISA, Memory Consistency Model for 5th generation of
 * TensorCore operations] -- */

bool precedes_free = earlier.event == EVENT_DATA && later.event == EVENT_FREE;
int tmem_kind = EITHER(precedes_free, KIND_TMEM_USE_AFTER_DEALLOC, KIND_TMEM_RACE);
bool needs_completion = precedes_free || (are_in_tmem && !share_pipe);

/* No assumption excuses an mma that computes with what an unfinished store writes. */
bool may_follow_store = needs_completion && earlier.unit == UNIT_TMEM_STORE &&
                        (later.unit != UNIT_TENSOR_CORE || later.mode == MODE_WRITE);
demand(may_follow_store, KNOWS_ISSUED, tmem_kind, ASSUME_NOTHING);
demand(may_follow_store, KNOWS_ORDERED, tmem_kind, ASSUME_TMEM_STORE_UNWAITED);

bool must_complete = needs_completion && !may_follow_store;
demand(must_complete, KNOWS_ORDERED, tmem_kind, ASSUME_NOTHING);
demand(must_complete && earlier.unit == UNIT_TMEM_LOAD, KNOWS_WAITED, tmem_kind, ASSUME_TMEM_LOAD_BY_USE);
demand(must_complete && (!in_one_warp || earlier.unit == UNIT_TENSOR_CORE), KNOWS_ACQUIRED, tmem_kind,
       ASSUME_TCGEN05_FENCES);
demand(must_complete, KNOWS_SCOPED, tmem_kind, ASSUME_REMOTE_ARRIVE_SCOPE);

/* -- Shared and global memory -- */

bool are_in_memory = are_of_bytes && earlier.space != SPACE_TMEM;
bool first_is_async = USES_ASYNC_PROXY(earlier.unit);
bool second_is_async = USES_ASYNC_PROXY(later.unit);
int memory_kind = EITHER(earlier.space == SPACE_GLOBAL, KIND_GLOBAL_RACE, KIND_SHARED_RACE);
int race_kind = EITHER(EITHER_HAS(earlier, later, IS_MAP_READ), KIND_TENSORMAP_RACE, memory_kind);

/* No synchronization makes the read-only cache drop a line [PTX ISA, ld.global.nc]. */
bool is_noncoherent = are_in_memory && HAS_FLAG(later, IS_NONCOHERENT);
demand(is_noncoherent, KNOWS_NEVER, race_kind, ASSUME_NOTHING);

/* [PTX ISA, Program Order] */
bool in_program_order = in_one_warp && earlier.unit == UNIT_THREAD && (!lanes_differ || in_lock_step) &&
                        !second_is_async;
bool may_race = are_in_memory && !is_noncoherent && !in_program_order;

/* [PTX ISA, Morally strong operations] */
bool are_strong = first_is_async == second_is_async && earlier.scope >= distance && later.scope >= distance;
bool are_exempt = are_strong && MAY_GO_UNORDERED(earlier, later);

/* Lanes that store one value may each read it back. */
bool store_alike = earlier.mode == MODE_WRITE && later.mode == MODE_WRITE && ARE_ALIKE(earlier, later) &&
                   earlier.event == later.event && (earlier.unit == UNIT_THREAD || !HAS_FLAG(earlier, IS_DUPLICATE));
bool is_duplicate = in_one_warp && HAS_FLAG(earlier, IS_DUPLICATE);
/* A copy that several lanes issue has no values to compare, and its lanes may be in several sets. Its likeness
 * stands for those lanes, so that the copy of other lanes is not taken for a part of it. */
bool is_its_other_set = earlier.unit != UNIT_THREAD && earlier.unit == later.unit && earlier.mode == later.mode &&
                        earlier.lanes != later.lanes && HAS_FLAG(later, IS_DUPLICATE) &&
                        earlier.likeness == later.likeness;
bool is_read_back = earlier.lanes == later.lanes && later.mode == MODE_READ && later.unit == UNIT_THREAD &&
                    earlier.unit == UNIT_THREAD;
bool write_one_value = store_alike || (is_duplicate && (is_its_other_set || is_read_back));

/* Volatile accesses within a warp lean on lock step [PTX ISA, Independent Thread Scheduling]. */
bool are_warp_synchronous = may_race && are_strong && in_one_warp && HAS_FLAG(earlier, IS_VOLATILE) &&
                            HAS_FLAG(later, IS_VOLATILE);
bool have_drifted = EITHER_HAS(earlier, later, IS_SCATTERED) && earlier.lanes != later.lanes && !are_exempt &&
                    !write_one_value;
demand(are_warp_synchronous && have_drifted, KNOWS_ORDERED, race_kind, ASSUME_LANES_REJOIN);
demand(are_warp_synchronous && !have_drifted, KNOWS_ORDERED, race_kind, ASSUME_LOCK_STEP_WARPS);

/* What a flag publishes needs a release, whatever its own strength [PTX ISA, Release and Acquire Patterns]. */
bool is_payload = may_race && !are_warp_synchronous && are_exempt && earlier.mode != MODE_READ &&
                  HAS_FLAG(later, IS_PAYLOAD);
demand(is_payload, KNOWS_PUBLISHED | ONLY_IF_HAPPENED, race_kind, ASSUME_NOTHING);

bool are_data = may_race && !are_warp_synchronous && !are_exempt;
demand(are_data && write_one_value, KNOWS_ORDERED, race_kind, ASSUME_DUPLICATE_WRITES);

bool first_seeds = earlier.mode == MODE_READ && HAS_FLAG(earlier, IS_POLL) && earlier.scope == SCOPE_WEAK &&
                   later.mode == MODE_UPDATE;
bool second_seeds = later.mode == MODE_READ && HAS_FLAG(later, IS_POLL) && later.scope == SCOPE_WEAK &&
                    earlier.mode == MODE_UPDATE;
bool seeds_update = first_seeds || second_seeds;
demand(are_data && !write_one_value && seeds_update, KNOWS_ORDERED, race_kind, ASSUME_PLAIN_READ_SEEDS_CAS);

/* All others must be in causality order [PTX ISA, Conflict and Data-races]. */
bool must_order = are_data && !write_one_value && !seeds_update;
bool passes_l1 = are_strong ||
                 (race_kind == KIND_GLOBAL_RACE && !in_one_cta &&
                  (HAS_FLAG(later, IS_PAST_L1) || later.scope == SCOPE_GPU));
demand(must_order && passes_l1, KNOWS_PUBLISHED, race_kind, ASSUME_NOTHING);
demand(must_order, KNOWS_ORDERED, race_kind, EITHER(passes_l1, ASSUME_RELAXED_FLAG_ACQUIRE, ASSUME_NOTHING));

/* Each scope on the way must include the other thread [PTX ISA, Scope]. These are what an H100 gets wrong when only an
 * arrival of CTA scope lies between the accesses of two CTAs. */
bool overtakes_load = earlier.mode == MODE_READ && earlier.is_pending && !second_is_async;
bool reads_stale_line = earlier.mode != MODE_READ && earlier.unit != UNIT_THREAD && earlier.space == SPACE_GLOBAL &&
                        later.mode == MODE_READ && !second_is_async && !passes_l1;
bool overtakes_store = earlier.mode != MODE_READ && earlier.unit == UNIT_THREAD && (!second_is_async || is_remote);
bool needs_scope = !in_one_cta && earlier.event == EVENT_DATA &&
                   (overtakes_load || reads_stale_line || overtakes_store);
demand(must_order && has_clusters, EITHER(passes_l1, KNOWS_SENT, KNOWS_SCOPED), race_kind,
       EITHER(needs_scope, ASSUME_NOTHING, ASSUME_REMOTE_ARRIVE_SCOPE));
/* A wait whose scope is too narrow acquires no more than a relaxed one. */
demand(must_order && has_clusters && passes_l1 && needs_scope, KNOWS_SCOPED, race_kind, ASSUME_RELAXED_FLAG_ACQUIRE);

/* A load that completes on an mbarrier is in no bulk group [PTX ISA, cp.async.bulk.tensor]. */
demand(must_order && HAS_FLAG(earlier, IS_MAP_READ) && earlier.unit == UNIT_COPY, KNOWS_WAITED, race_kind,
       ASSUME_GROUP_COVERS_MAP_READ);

/* -- From the generic to the async proxy there must be a fence [PTX ISA, Async proxy] -- */

bool second_multiplies = later.unit == UNIT_WGMMA || later.unit == UNIT_TENSOR_CORE;
/* The write that took a store's place has a rule of its own. */
bool needs_fence = must_order && earlier.event == EVENT_DATA && !first_is_async && second_is_async &&
                   !(second_multiplies && earlier.is_overwritten);
demand(needs_fence && earlier.is_pending, KNOWS_WAITED, KIND_MISSING_PROXY_FENCE, ASSUME_PENDING_READ_THEN_ASYNC_WRITE);

int fence_knowledge = EITHER(HAS_FLAG(later, IS_MAP_READ), KNOWS_ACQUIRED, KNOWS_PROXIED);
bool is_read = earlier.mode == MODE_READ;
bool is_alloc = earlier.space == SPACE_SHARED && HAS_FLAG(earlier, IS_ONE_ACTION) && !is_read;
bool feeds_mma = second_multiplies && earlier.unit == UNIT_CP_ASYNC && !is_read;
demand(needs_fence && is_read, fence_knowledge, KIND_MISSING_PROXY_FENCE, ASSUME_READ_THEN_ASYNC_WRITE);
demand(needs_fence && is_alloc, fence_knowledge, KIND_MISSING_PROXY_FENCE, ASSUME_ALLOC_THEN_ASYNC_WRITE);
demand(needs_fence && feeds_mma, fence_knowledge, KIND_MISSING_PROXY_FENCE, ASSUME_CP_ASYNC_FEEDS_MMA);
demand(needs_fence && !is_read && !is_alloc && !feeds_mma, fence_knowledge, KIND_MISSING_PROXY_FENCE, ASSUME_NOTHING);
