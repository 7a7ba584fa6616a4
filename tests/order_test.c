/* The undisturbed run that gives ops their times. */
#include "skeleton/order.h"
#include "skeleton/warps.h"
#include "skeleton/xml.h"
#include "tests/folded.h"
#include "tests/sample_protocols.h"
#include <glib.h>

/* The PTX lines of the ops, which are their places in the text, in the order of their times. */
static const char *order_of(Arena *arena, Diag *diag, const char *ops, OrderHooks hooks) {
    const Skeleton *read = skeleton_read(arena, diag, protocol_file(arena, "protocol.xml", ops));
    REQUIRE(read);
    Skeleton skeleton = *read;
    skeleton_order(&skeleton, hooks);
    int lines[64] = {0};
    EACH_WARP (cta, warp, &skeleton)
        VEC_EACH (op, warp->ops) {
            REQUIRE(op->time && op->time < LENGTH(lines) && !lines[op->time]);
            lines[op->time] = skeleton.sites.at[op->site].ptx_line;
        }
    const char *text = "";
    for (size_t time = 0; time < LENGTH(lines); time++)
        if (lines[time]) text = arena_printf(arena, "%s%s%d", text, *text ? " " : "", lines[time]);
    return text;
}

#define ASSERT_ORDER(ops, expected) ASSERT_TEXT(order_of(arena, diag, ops, (OrderHooks){0}), expected)
#define CLUSTER_SYNC "bar.arrive id='16' threads='0'; bar.wait id='16'"
#define ALLOC "tcgen05.alloc column='0' columns='32'"
#define FREE "tcgen05.dealloc column='0' columns='32'"

TEST(a_wait_follows_the_init_and_the_arrival) { ASSERT_ORDER(WAIT "|" ARRIVE "|" INIT(32), "3 2 1"); }

TEST(a_signal_lands_at_once) {
    ASSERT_ORDER(INIT(1) "; tcgen05.commit address='512' arrivals='1' lanes='0';" WAIT "|" LOAD, "1 2 3 4");
}

TEST(an_inval_ends_a_life) {
    ASSERT_ORDER(INIT(32) "; mbarrier.inval address='512' lanes='0';" ARRIVE "|" INIT(32), "1 2 4 3");
}

TEST(a_barrier_waits_for_its_count_or_for_all_that_have_not_exited) {
    ASSERT_ORDER(SYNC "|" SYNC "|" LOAD, "1 3 5 2 4");
    ASSERT_ORDER(
        "bar.arrive id='1' threads='64'; bar.wait id='1' | bar.arrive id='1' threads='64'; bar.wait id='1' |" LOAD,
        "1 3 4 5 2");
    ASSERT_ORDER(CLUSTER_SYNC "#" CLUSTER_SYNC, "1 3 4 2");
}

TEST(an_allocation_waits_for_columns_and_setmaxnreg_for_registers) {
    ASSERT_ORDER(ALLOC "|" ALLOC "|" FREE, "1 3 2");
    ASSERT_ORDER("setmaxnreg take='8' | setmaxnreg take='-8'", "2 1");
}

TEST(lanes_run_on_only_when_nothing_else_can_move) {
    ASSERT_ORDER(INIT(1) ";" WAIT " lanes='0';" LOAD "; mbarrier.arrive address='512' arrivals='1' lanes='1' |" LOAD,
                 "1 5 2 3 4");
    ASSERT_ORDER(INIT(1) ";" WAIT " lanes='0'; mbarrier.arrive address='512' arrivals='1' lanes='1';" LOAD
                         " lanes='1' |" LOAD,
                 "1 5 3 2 4");
}

TEST(what_stays_blocked_comes_last) { ASSERT_ORDER(WAIT ";" LOAD "|" STORE, "3 1 2"); }

static bool reads_after_a_write(void *has_written, const Op *op) {
    return op->mode != MODE_READ || *(bool *)has_written;
}
static void note_write(void *has_written, const Op *op) { *(bool *)has_written |= op->mode == MODE_WRITE; }

TEST(a_hook_holds_an_op_back) {
    bool has_written = false;
    OrderHooks hooks = {reads_after_a_write, note_write, &has_written};
    ASSERT_TEXT(order_of(arena, diag, LOAD "|" STORE "|" LOAD, hooks), "2 3 1");
}

TEST(it_finds_the_order_of_extraction) {
    const Skeleton *original = extracted(arena, diag, "--block 384 --arg 2=9 --grid 2", read_text(SSD(fixed)));
    REQUIRE(original);
    Indexes times = {0};
    EACH_WARP (cta, warp, original)
        VEC_EACH (op, warp->ops) VEC_PUSH(arena, times, op->time);
    REQUIRE(times.at);
    Skeleton skeleton = *original;
    skeleton_order(&skeleton, (OrderHooks){0});
    size_t index = 0;
    size_t moved = 0;
    EACH_WARP (cta, warp, &skeleton)
        VEC_EACH (op, warp->ops) moved += op->time != times.at[index++];
    ASSERT_NUMBER(moved, 0);
}
