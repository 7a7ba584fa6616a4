/* The check of whole programs. */
#include "launch/launch.h"
#include "launch/workload.h"
#include "tests/written_programs.h"
#include <glib.h>

static Ran check_items(Arena *arena, const char *flag, const char *const *items) {
    return RUN_WARPSPIN("check", write_program(arena, items), flag);
}

#define CHECK_WITH(flag, ...) check_items(arena, flag, (const char *const[]){__VA_ARGS__, NULL})
#define CHECK(...) CHECK_WITH(NULL, __VA_ARGS__)
#define ASSERT_ENDS(ran, status_, part)                                                                                \
    do {                                                                                                               \
        Ran own = ran;                                                                                                 \
        ASSERT_NUMBER(own.status, status_);                                                                            \
        ASSERT_CONTAINS(own.status == 2 ? own.err : own.out, part);                                                    \
    } while (0)
#define ASSERT_VERIFIED(ran) ASSERT_ENDS(ran, 0, "verified")
#define ASSERT_RACE(ran, part) ASSERT_ENDS(ran, 1, part)
#define ASSERT_INCONCLUSIVE(ran, part) ASSERT_ENDS(ran, 3, part)

TEST(a_race_between_streams_names_both_sides_the_host_and_the_wait) {
    Ran ran = CHECK("copy ab", "copy bc");
    ASSERT_RACE(ran, "nothing orders a write by the kernel copy and a read by the kernel copy");
    ASSERT_CONTAINS(ran.out, "host.cu:101: note: the host: launches the kernel copy on stream 1");
    ASSERT_CONTAINS(ran.out, "host.cu:102");
    ASSERT_CONTAINS(ran.out, "stream 2 does not wait for stream 1");
    ASSERT_VERIFIED(CHECK("copy ab", "copy bc <1"));
    ASSERT_VERIFIED(CHECK("copy ab", "copy ac"));
}

TEST(order_that_the_hosts_threads_only_happened_to_have_verifies_nothing) {
    ASSERT_INCONCLUSIVE(CHECK("copy ab", "copy bc ?1"), "may order them by a lock");
    ASSERT_VERIFIED(CHECK("copy ab", "copy ac ?1"));
}

TEST(memory_that_a_stream_has_freed_must_not_be_used) {
    const char *release = "<free id='1' on='blocking' stream='1'><writes address='0x1b000000000' size='256'/></free>";
    const char *again = "<allocate id='2' on='blocking' stream='1'><after item='1'/>"
                        "<writes address='0x1b000000000' size='256'/></allocate>";
    ASSERT_ENDS(CHECK(release, "copy ab <1"), 1, "the kernel copy uses memory that a free has released");
    ASSERT_ENDS(CHECK(release, "copy ac <1", "clear b <2"), 1, "a clear uses memory");
    ASSERT_ENDS(CHECK(release, again, "copy ab <2"), 0, "its use through the old pointer is outside the verdict");
    CU_ASSERT_PTR_NULL(strstr(CHECK(release, "copy ac <1").out, "old pointer"));
}

TEST(copies_and_clears_race_too) {
    ASSERT_RACE(CHECK("clear b", "add ab"), "a write by a clear and an update by the kernel add");
    ASSERT_RACE(CHECK("copy ab", "move bc"), "a read by a copy");
    ASSERT_RACE(CHECK("copy ab", "clear c", "move cd"), "a write by a clear and a read by a copy");
    ASSERT_VERIFIED(CHECK("clear b", "add ab <1", "move bc <2"));
}

TEST(atomics_commute_within_their_scope) {
    ASSERT_VERIFIED(CHECK("add ab", "add cb"));
    ASSERT_RACE(CHECK("add ab", "add cb @1"), "the scope of one does not reach the other");
    ASSERT_VERIFIED(CHECK("add_far ab", "add_far cb @1"));
}

TEST(an_atomics_result_depends_on_an_unordered_launch_that_is_issued_later) {
    ASSERT_INCONCLUSIVE(CHECK("draw aB", "add cb"), "followed in only one order");
    ASSERT_VERIFIED(CHECK("draw aB", "add cb <1"));
}

TEST(each_device_has_its_own_variables) {
    ASSERT_RACE(CHECK("global ab", "global cd"), "writes the bytes at counter");
    ASSERT_VERIFIED(CHECK("global ab", "global cd @1"));
}

TEST(a_race_needs_data_that_brings_it_about) {
    ASSERT_RACE(CHECK("clear b", "filter ab"), "global_race");
    ASSERT_VERIFIED(CHECK("clear b", "filter Ab"));
    ASSERT_INCONCLUSIVE(CHECK("filter ab", "filter cb"), "unknown data decides");
}

TEST(a_dependent_launch_must_wait_in_each_warp) {
    ASSERT_VERIFIED(CHECK("early ab", "waits bc ~1"));
    ASSERT_VERIFIED(CHECK("early ab", "hasty ac ~1"));
    ASSERT_RACE(CHECK("early ab", "hasty bc ~1"), "no griddepcontrol.wait comes before this access");
    ASSERT_RACE(CHECK("early ab", "one_waits bc ~1"), "no griddepcontrol.wait comes before this access");
    ASSERT_VERIFIED(CHECK("early ab", "one_tells bc ~1"));
    ASSERT_VERIFIED(CHECK("early ab", "one_arrives bc ~1"));
}

TEST(a_load_through_the_read_only_cache_may_pass_the_wait) {
    ASSERT_RACE(CHECK("early ab", "cached bc ~1"), "ptxas may move an ld.global.nc");
    ASSERT_VERIFIED(CHECK("early ab", "cached bc <1"));
}

TEST(an_early_trigger_leaves_the_launch_before_unordered) {
    ASSERT_RACE(CHECK("early ab", "early cd ~1", "hasty be ~2"), "triggers before its own griddepcontrol.wait");
    ASSERT_VERIFIED(CHECK("early ab", "late cd ~1", "hasty be ~2"));
}

TEST(a_link_that_never_waits_leans_on_an_assumption) {
    ASSERT_ENDS(CHECK("early ab", "idle cd ~1", "waits be ~2"), 0, "launches-end-in-order");
    ASSERT_RACE(CHECK_WITH("--strict", "early ab", "idle cd ~1", "waits be ~2"), "never runs griddepcontrol.wait");
    ASSERT_VERIFIED(CHECK_WITH("--strict", "early ab", "early cd ~1", "waits be ~2"));
}

TEST(a_lone_kernel_lists_its_accesses_before_the_wait) {
    ASSERT_ENDS(CHECK("hasty ab"), 0, "outside the verdict: ld.global.u32 at");
    CU_ASSERT_PTR_NULL(strstr(CHECK("waits ab").out, "outside the verdict"));
}

TEST(stores_of_earlier_kernels_are_carried_forward) {
    ASSERT_RACE(CHECK("scatter ab"), "global_race");
    ASSERT_VERIFIED(CHECK("reverse ca", "scatter ab <1"));
    ASSERT_VERIFIED(CHECK("reverse cd", "copy de <1", "move ea <2", "scatter ab <3"));
    ASSERT_RACE(CHECK("reverse ca", "scatter ab <1", "zero ca <2", "scatter ab <3"), "global_race");
    ASSERT_VERIFIED(CHECK("zero ca", "reverse ca <1", "scatter ab <2"));
}

#define CLEAR_END_OF(buffer)                                                                                           \
    "<clear id='2' on='non-blocking' stream='9'><writes address='0x1" buffer "0000000f0' size='16'/></clear>"

TEST(clusters_that_another_stands_for_race_with_other_work) {
    ASSERT_RACE(CHECK("wide_zero ab", CLEAR_END_OF("b")), "first in CTA 0");
    ASSERT_RACE(CHECK("wide_zero ab", CLEAR_END_OF("a")), "a read by the kernel wide_zero");
    ASSERT_RACE(CHECK("wide_zero ab", "clear b"), "only some clusters were compared");
    ASSERT_VERIFIED(CHECK("wide_zero ab", "copy ac"));
}

TEST(clusters_that_another_stands_for_write_for_later_kernels) {
    ASSERT_RACE(CHECK("reverse ca", "wide_zero ca <1", "scatter ab <2"), "global_race");
    ASSERT_VERIFIED(CHECK("reverse ca", "wide_zero ad <1", "scatter ab <2"));
}

TEST(an_error_that_rests_on_uncomputed_bytes_names_their_kernel) {
    ASSERT_INCONCLUSIVE(CHECK("copy ca", "scatter ab <1"), "the earlier kernel copy may write");
    ASSERT_INCONCLUSIVE(CHECK("opaque a", "scatter ab <1"), "the earlier kernel opaque may write");
    ASSERT_RACE(CHECK("copy ac", "scatter ab <1"), "global_race");
    ASSERT_INCONCLUSIVE(
        CHECK("<copy id='1' on='default' results-of='sort'><writes address='0x1a000000000' size='256'/></copy>",
              "scatter ab <1"),
        "the earlier kernel sort may write");
}

TEST(a_stored_pointer_is_followed_to_its_buffer) {
    ASSERT_VERIFIED(CHECK("point ab", "follow ab <1"));
    ASSERT_VERIFIED(CHECK("point ab", "follow ac <1", "copy bd <2"));
    ASSERT_RACE(CHECK("point ab", "follow ac <1", "copy bd <1"), "a write by the kernel follow and a read");
    ASSERT_RACE(CHECK("point ab", "move ad <1", "follow dc <2", "clear b <1"), "a write by the kernel follow");
    /* What goes through the pointer is carried on. */
    ASSERT_RACE(CHECK("point ab", "reverse cb <1", "follow ac <2", "scatter bd <3"), "global_race");
    const char *release = "<free id='2' on='host'><after item='1'/><writes address='0x1b000000000' size='256'/></free>";
    ASSERT_INCONCLUSIVE(CHECK("point ab", release, "follow ac <2"), "the earlier kernel point may write");
}

TEST(an_access_that_lies_in_another_allocation_may_be_meant_for_it) {
    const char *next = "<allocate id='1' on='host'><writes address='0x1c000000000' size='256'/></allocate>";
    const char *other = "<allocate id='1' on='host'><writes address='0x1d000000000' size='256'/></allocate>";
    const char *release = "<free id='2' on='host'><writes address='0x1c000000000' size='256'/></free>";
    ASSERT_INCONCLUSIVE(CHECK(next, "leap ab"), "unless it is meant for another allocation");
    ASSERT_ENDS(CHECK(other, "leap ab"), 1, "out_of_bounds");
    ASSERT_ENDS(CHECK(next, release, "leap ab"), 1, "out_of_bounds");
}

TEST(a_variable_that_a_kernel_only_points_to_is_its_buffer) {
    ASSERT_VERIFIED(CHECK("copy va"));
    ASSERT_RACE(CHECK("copy va", "clear 8"), "a read by the kernel copy and a write by a clear");
}

TEST(constants_may_come_from_an_earlier_kernel) {
    const char *table =
        "<allocate id='1' on='host' symbol='table'><writes address='0x19000000000' size='256'/></allocate>";
    ASSERT_VERIFIED(CHECK(table, "reverse ca", "move a9 <2", "look_up cbt <3"));
    ASSERT_RACE(CHECK(table, "zero ca", "move a9 <2", "look_up cbt <3"), "global_race");
    ASSERT_INCONCLUSIVE(CHECK(table, "copy ca", "move a9 <2", "look_up cbt <3"), "come from the earlier kernel copy");
}

TEST(a_kernel_that_is_left_out_still_writes) {
    ASSERT_VERIFIED(CHECK_WITH("--kernel=scatter", "reverse ca", "scatter ab <1"));
    ASSERT_RACE(CHECK_WITH("--kernel=scatter", "reverse ca", "scatter ab"), "the kernel reverse");
}

TEST(launches_that_signal_run_together) {
    ASSERT_ENDS(CHECK("produce Ab", "consume ab"), 0, "streams-overlap");
    ASSERT_ENDS(CHECK("consume Ab", "produce ab"), 0, "checked as one grid");
    ASSERT_RACE(CHECK_WITH("--no-assume=streams-overlap", "consume Ab", "produce ab"), "really run at once");
    ASSERT_RACE(CHECK("produce_loosely Ab", "consume ab"), "global_race");
    ASSERT_VERIFIED(CHECK("zero ca", "consume ab <1", "produce ab <1"));
}

TEST(only_the_system_scope_reaches_another_device) {
    ASSERT_RACE(CHECK("produce Ab", "consume ab @1"), "global_race");
    ASSERT_RACE(CHECK("produce_fenced Ab", "consume ab @1"), "global_race");
    ASSERT_VERIFIED(CHECK("produce_fenced Ab", "consume ab"));
    Ran ran = CHECK("produce_far Ab", "consume ab @1");
    ASSERT_VERIFIED(ran);
    CU_ASSERT_PTR_NULL(strstr(ran.out, "streams-overlap"));
}

TEST(multimem_reaches_every_member) {
    ASSERT_RACE(CHECK("broadcast af", "copy eb @1"), "multimem.st");
    ASSERT_RACE(CHECK("gather aF", "clear d"), "multimem.ld_reduce");
    ASSERT_ENDS(CHECK("broadcast af", "gather af <1"), 0, "fence.proxy.alias");
    ASSERT_VERIFIED(CHECK("signal_all aF", "consume da @1", "consume ea @2"));
    ASSERT_RACE(CHECK("signal_loosely aF", "consume ea @1"), "global_race");
    ASSERT_RACE(CHECK("broadcast fa"), "lies in no multicast object");
    ASSERT_INCONCLUSIVE(CHECK("broadcast ab"), "needs multicast buffers");
}

TEST(members_of_a_group_keep_their_order) {
    ASSERT_VERIFIED(CHECK("produce_far Ab", "consume ab @1", "produce_far ac <1"));
    ASSERT_RACE(CHECK("produce_far Ab", "consume ab @1", "produce_far ab <1"), "global_race");
    ASSERT_RACE(CHECK("produce_far Ab", "consume ab @1", "produce_far ac"), "global_race");
}

TEST(flags_order_the_work_around_their_launches) {
    ASSERT_VERIFIED(CHECK("copy cd", "produce_far Ab <1", "consume Ab @1", "copy de <3 @1"));
    ASSERT_VERIFIED(CHECK("clear d", "produce_far Ab <1", "consume Ab @1", "move de <3 @1"));
    ASSERT_RACE(CHECK("copy cd", "produce_far Ab", "consume Ab @1", "copy de <3 @1"), "global_race");
    ASSERT_RACE(CHECK("copy cd", "produce_far Ab <1", "consume Ab @1", "copy de @1"), "global_race");
    /* The flag goes the other way. */
    ASSERT_RACE(CHECK("copy cd", "consume Ab <1", "produce_far Ab @1", "copy de <3 @1"), "global_race");
}

TEST(flags_order_a_launch_of_their_group_against_other_work) {
    ASSERT_VERIFIED(CHECK("produce_far Ab", "await Ac @1", "copy bd <2 @1"));
    ASSERT_RACE(CHECK("produce_loosely Ab", "await Ac @1", "copy bd <2 @1"), "a write by the kernel produce_loosely");
    ASSERT_VERIFIED(CHECK("clear b", "produce_far Ac <1", "consume Ab @1"));
    ASSERT_RACE(CHECK("clear b", "produce_far Ac <1", "consume_early Ab @1"), "a read by the kernel consume_early");
}

TEST(each_repeat_of_some_work_has_its_own_place_among_the_flags) {
    const char *again = "<launch id='4' on='default' kernel='copy' file='launch-1.xml'><after item='3'/></launch>";
    ASSERT_RACE(CHECK("copy dc", "<join id='2' on='default'><after item='1'/></join>", "await Ab <2", again,
                      "clear d @1", "produce_far Ab <5 @1"),
                "a read by the kernel copy and a write by a clear");
}

TEST(work_that_flags_put_first_may_be_issued_last) {
    ASSERT_VERIFIED(CHECK("await Ab", "copy Dc <1", "reverse ed @1", "produce_far Ab <3 @1"));
    /* Capture saw zeros in d, with which the filter would write nothing. */
    ASSERT_INCONCLUSIVE(CHECK("await Ab", "filter Dc <1", "clear c", "reverse ed @1", "produce_far Ab <4 @1"),
                        "unknown data decides");
    ASSERT_VERIFIED(CHECK("await Ab", "filter Dc <1", "clear c", "reverse e9 @1", "produce_far Ab <4 @1"));
}

TEST(order_through_flags_is_inconclusive_where_the_search_cannot_tell) {
    const char *unsure = "launches that signal each other lie between them";
    ASSERT_INCONCLUSIVE(CHECK("clear d", "signal_relaxed Ab <1", "await Ab @1", "move de <3 @1"), unsure);
    ASSERT_INCONCLUSIVE(
        CHECK("clear d", "produce_far Ab <1", "await Ab @1", "produce_far C9 <3 @1", "await C9 @2", "move de <5 @2"),
        unsure);
    ASSERT_INCONCLUSIVE(CHECK("clear d", "produce_far Ab ?1", "await Ab @1", "move de <3 @1"), unsure);
    const char *release =
        "<free id='4' on='default'><after item='3'/><writes address='0x1d000000000' size='256'/></free>";
    ASSERT_VERIFIED(CHECK("copy dc", "produce_far Ab <1", "await Ab @1", release));
    const char *early = "<free id='3' on='default'><writes address='0x1d000000000' size='256'/></free>";
    ASSERT_INCONCLUSIVE(CHECK("await Ab", "copy dc <1", early, "produce_far Ab <3 @1"), unsure);
    const char *second =
        "<free id='2' on='default'><after item='1'/><writes address='0x1d000000000' size='256'/></free>";
    ASSERT_INCONCLUSIVE(CHECK("await Ab", second, "copy dc @1", "produce_far Ab <3 @1"), "put it first");
}

/* Random work on three devices, with one or two flags. A producer's accesses come before its flag and a consumer's
 * after, so a flag orders the two like an edge. */
enum { RANDOM_ITEMS = 7, RANDOM_DEVICES = 3, RELAY_SEEDS = 24 };

typedef struct {
    const char *text;
    int device;
    char reads, writes; /* a buffer, or 0 */
    uint32_t before;    /* a bit for each item that precedes it */
} RandomItem;

static char random_buffer(GRand *random) { return "cde789"[g_rand_int_range(random, 0, 6)]; }

static void add_random_flag(Arena *arena, GRand *random, RandomItem *items, char flag) {
    int from = g_rand_int_range(random, 0, RANDOM_ITEMS);
    int to = g_rand_int_range(random, 0, RANDOM_ITEMS);
    if (items[from].text || items[to].text || items[from].device == items[to].device) return;
    items[from].writes = random_buffer(random);
    items[from].text = arena_printf(arena, "produce_far %c%c", flag, items[from].writes);
    items[to].reads = random_buffer(random);
    items[to].text = arena_printf(arena, "consume %c%c", flag, items[to].reads);
    items[to].before |= 1U << from;
}

static void fill_random_item(Arena *arena, GRand *random, RandomItem *item) {
    item->writes = random_buffer(random);
    char source = random_buffer(random);
    if (source != item->writes) item->reads = source;
    const char *verb = g_rand_boolean(random) ? "copy" : "move";
    item->text = item->reads ? arena_printf(arena, "%s %c%c", verb, item->reads, item->writes)
                             : arena_printf(arena, "clear %c", item->writes);
}

static void make_random_items(Arena *arena, GRand *random, RandomItem *items) {
    for (int index = 0; index < RANDOM_ITEMS; index++)
        items[index] = (RandomItem){.device = g_rand_int_range(random, 0, RANDOM_DEVICES)};
    add_random_flag(arena, random, items, 'A');
    add_random_flag(arena, random, items, 'B');
    int last[RANDOM_DEVICES] = {0};
    for (int index = 0; index < RANDOM_ITEMS; index++) {
        RandomItem *item = &items[index];
        if (!item->text) fill_random_item(arena, random, item);
        item->text = arena_printf(arena, "%s @%d", item->text, item->device);
        int previous = last[item->device];
        last[item->device] = index + 1;
        if (!previous) continue;
        item->text = arena_printf(arena, "%s <%d", item->text, previous);
        item->before |= 1U << (previous - 1);
    }
    for (int middle = 0; middle < RANDOM_ITEMS; middle++)
        for (int index = 0; index < RANDOM_ITEMS; index++)
            if (items[index].before >> middle & 1) items[index].before |= items[middle].before;
}

/* -1 for a deadlock. */
static int count_races(const RandomItem *items) {
    int races = 0;
    for (int one = 0; one < RANDOM_ITEMS; one++) {
        if (items[one].before >> one & 1) return -1;
        for (int other = 0; other < RANDOM_ITEMS; other++) {
            if (one == other || items[one].before >> other & 1 || items[other].before >> one & 1) continue;
            char written = items[one].writes;
            races += written && (written == items[other].reads || written == items[other].writes);
        }
    }
    return races;
}

/* Whether the flags decide the verdict, or nearly. Most programs race in many ways. */
static bool is_telling(const RandomItem *items, bool wants_race) {
    bool has_flag = false;
    for (int index = 0; index < RANDOM_ITEMS; index++) has_flag |= g_str_has_prefix(items[index].text, "consume");
    return has_flag && count_races(items) == wants_race;
}

TEST(random_work_around_flags_races_only_if_no_path_orders_it) {
    unsigned decided = 0;
    for (unsigned seed = 0; seed < RELAY_SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        bool has_race = seed % 2;
        RandomItem items[RANDOM_ITEMS];
        do make_random_items(arena, random, items);
        while (!is_telling(items, has_race));
        const char *texts[RANDOM_ITEMS + 1] = {0};
        for (int index = 0; index < RANDOM_ITEMS; index++) texts[index] = items[index].text;
        int status = check_items(arena, NULL, texts).status;
        if (status == 3) continue;
        decided++;
        g_autofree char *program = g_strjoinv(", ", (char **)texts);
        ASSERT_TEXT(arena_printf(arena, "%s: %d", program, status), arena_printf(arena, "%s: %d", program, has_race));
    }
    CU_ASSERT(decided > RELAY_SEEDS * 3 / 4);
}

TEST(the_stores_of_a_group_are_carried_forward) {
    const char *wait = "<join id='3' on='host'><after item='1'/><after item='2'/></join>";
    ASSERT_VERIFIED(CHECK("produce_far Ab", "consume ab @1", wait, "produce_again ab <3", "consume_again ab <3 @1"));
    ASSERT_RACE(CHECK("produce_far Ab", "consume ab @1", wait, "produce_again ab <3", "consume ab <3 @1"),
                "global_race");
}

TEST(a_dependent_launch_may_wait_by_a_flag_but_not_be_waited_for) {
    ASSERT_VERIFIED(CHECK("produce Ab", "consume ab ~1"));
    ASSERT_RACE(CHECK("produce_loosely Ab", "consume ab ~1"), "global_race");
    ASSERT_INCONCLUSIVE(CHECK("consume Ab", "produce ab ~1"), "its own dependent launch");
}

TEST(a_copy_may_be_meant_to_set_a_flag_and_a_clear_is_not) {
    ASSERT_INCONCLUSIVE(CHECK("consume ab", "move ca"), "a flag that the host or a copy sets");
    ASSERT_INCONCLUSIVE(CHECK("too_late Ab", "move ca"), "unless the host, a copy");
    ASSERT_RACE(CHECK("too_late Ab", "move ca <1"), "deadlock");
    ASSERT_RACE(CHECK("clear a", "consume Ab", "produce ab"), "a write by a clear");
}

TEST(a_race_between_launches_has_every_format_and_can_be_accepted) {
    const char *baseline = temp_path("baseline.json");
    CHECK("clear b", "copy ab", "copy bc");
    const char *formats[] = {"json", "sarif", "junit", "markdown", "html"};
    for (size_t index = 0; index < LENGTH(formats); index++)
        ASSERT_RACE(RUN_WARPSPIN("check", temp_path("run"), "--format", formats[index]), "nothing orders");
    RUN_WARPSPIN("check", temp_path("run"), "--write-baseline", baseline);
    ASSERT_ENDS(RUN_WARPSPIN("check", temp_path("run"), "--baseline", baseline), 0, "accepted");
}

TEST(shards_find_a_race_between_their_launches_once) {
    CHECK("copy ab", "copy bc");
    ASSERT_NUMBER(RUN_WARPSPIN("check", temp_path("run"), "--shard", "1/2", "-o", temp_path("1.json")).status, 3);
    ASSERT_NUMBER(RUN_WARPSPIN("check", temp_path("run"), "--shard", "2/2", "-o", temp_path("2.json")).status, 1);
    ASSERT_RACE(RUN_WARPSPIN("merge", temp_path("1.json"), temp_path("2.json")), "1 with a violation, 1 verified");
}

TEST(a_wait_that_nothing_could_end_may_lack_a_peer) {
    ASSERT_INCONCLUSIVE(CHECK("consume Ab"), "may be for an absent peer");
    ASSERT_RACE(CHECK("too_late Ab"), "deadlock");
    ASSERT_RACE(CHECK("consume Ab", "produce ab <1"), "deadlock");
}

TEST(gaps_are_part_of_the_verdict) {
    const char *read = "<gap kind='results-read'>cudaMemcpy</gap>";
    const char *failed = "<gap kind='failed'>exited with status 1</gap>";
    const char *unlaunched = "<gap kind='unlaunched'>_Z5laterv</gap>";
    ASSERT_INCONCLUSIVE(CHECK("copy ab", "<gap kind='missing-call'>cudaNovel</gap>"), "capture lacks cudaNovel");
    ASSERT_INCONCLUSIVE(CHECK("copy ab", "<gap kind='no-ptx'>gemm</gap>"), "no PTX are unchecked: gemm");
    ASSERT_INCONCLUSIVE(CHECK("copy ab", "opaque b"), "not all accesses of the kernel opaque are known");
    ASSERT_ENDS(CHECK("copy ab", read, failed), 0, "no error; the program exited with status 1 after reading results");
    ASSERT_INCONCLUSIVE(CHECK("copy ab", read, failed, unlaunched), "failed before it launched later");
    ASSERT_INCONCLUSIVE(CHECK("copy ab", read, failed, "<gap kind='unlaunched'>_Z4copyIfEvv</gap>"),
                        "another instance of copy");
    ASSERT_VERIFIED(CHECK("copy ab", read, failed, unlaunched, "<gap kind='chosen'>--launches</gap>"));
    ASSERT_VERIFIED(CHECK("copy ab", read, unlaunched));
}

TEST(what_capture_cannot_see_of_the_host_is_named) {
    const char *read = "<gap kind='results-read'>cudaMemcpy</gap>";
    const char *made = "no error; what the host made of the results that it read by cudaMemcpy is outside the verdict";
    ASSERT_ENDS(CHECK("copy ab", "<join id='2' on='host'><after item='1'/></join>", read,
                      "<launch id='3' on='default' kernel='copy' file='launch-1.xml'><after item='2'/></launch>"),
                0, made);
    CU_ASSERT_PTR_NULL(strstr(CHECK("copy ab", read).out, made));
    ASSERT_ENDS(CHECK("copy ab", read, "<gap kind='unlaunched'>later</gap>"), 0, "might also launch later");
    ASSERT_ENDS(CHECK("copy ab", "<gap kind='polled'>cudaEventQuery</gap>"), 0, "taken to repeat cudaEventQuery");
    const char *pinned =
        "<allocate id='1' on='host' host-visible='true'><writes address='0x1c000000000' size='256'/></allocate>";
    ASSERT_ENDS(CHECK(pinned, "copy ab", "move bc <2"), 0, "the host's own reads of managed and pinned memory");
    CU_ASSERT_PTR_NULL(strstr(CHECK(pinned, "move ca", "copy ab <2").out, "the host's own reads"));
}

TEST(damaged_order_gets_one_error) {
    ASSERT_ENDS(CHECK("copy ab <2", "copy bc <1"), 2, "workload-1.xml:2: error: item 1 comes after item 2");
    ASSERT_ENDS(CHECK("copy ab <1"), 2, "damaged or cyclic");
    ASSERT_ENDS(CHECK("clear a", "copy ab ~1"), 2, "must come from a launch");
    ASSERT_ENDS(CHECK("copy ab", "<join id='3' on='host'/>"), 2, "expected item 2");
    ASSERT_ENDS(CHECK("copy ab", "<launch id='2' on='host' kernel='k' file='launch-9.xml'/>"), 2, "is missing");
    ASSERT_ENDS(CHECK("copy ab", "<clear id='2' on='host'><writes address='0xffffffffffffff' size='9'/></clear>"), 2,
                "beyond the end of memory");
}

TEST(a_capture_with_no_workload_says_so) {
    CHECK("copy ab", "copy bc");
    RUN_PROGRAM("rm", temp_path("run/workload-1.xml"));
    ASSERT_ENDS(RUN_WARPSPIN("check", temp_path("run")), 0, "the order of the launches was not recorded");
}

TEST(the_file_is_whole_after_each_addition) {
    WorkloadWriter writer;
    Workload workload;
    REQUIRE(workload_create(arena, diag, temp_folder(), "n=\"1\"", &writer));
    WorkItem item = {
        .kind = WORK_COPY, .device = 1, .stream_kind = STREAM_PER_THREAD, .site = {"cudaMemcpy2D", "a<b>.cu", 7}};
    VEC_PUSH(arena, item.reads, (ByteRange){GLOBAL_START, 8, 4, 64});
    for (uint32_t number = 1; number <= 2; number++) {
        ASSERT_NUMBER(workload_add_item(diag, &writer, &item), number);
        REQUIRE(workload_read(arena, diag, writer.path, &workload));
        ASSERT_NUMBER(workload.items.count, number);
        VEC_PUSH(arena, item.after, (WorkEdge){number, .cause = CAUSE_EVENT});
    }
    workload_close(&writer);
    REQUIRE(workload_reopen(arena, diag, writer.path, &writer) && workload_add_gap(diag, &writer, GAP_FAILED, "a & b"));
    workload_close(&writer);
    REQUIRE(workload_read(arena, diag, writer.path, &workload));
    ASSERT_TEXT(workload.label, "n=\"1\"");
    ASSERT_TEXT(workload.gaps.at[0].text, "a & b");
    ASSERT_TEXT(workload.items.at[1].site.file, "a<b>.cu");
    ASSERT_NUMBER(workload.items.at[1].after.at[0].cause, CAUSE_EVENT);
    ASSERT_NUMBER(workload.items.at[1].reads.at[0].pitch, 64);
}
