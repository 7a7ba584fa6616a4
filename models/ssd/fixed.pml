/* The synchronization of ssd, made by warpspin.
 * grid 1, block 384, sm_100 with 148 SMs
 *
 *   spin -run -DNOREDUCE -E -m1000000 MODEL.pml    the verdict
 *   spin -t MODEL.pml                             the schedule of an error
 *   warpspin check MODEL.pml                      a full report
 *
 * Its formulas fit the rounds of this launch. For longer loops, print a larger one. */
#ifndef ROOM
#define ROOM 1
#endif
#include "warpspin.pml"

#define shared SHARED(1024)
#define arg1 GLOBAL(33554560)
#define shared_10240(stage) (shared + 10240 + 8 * (stage))                                      /* mbarrier from load_chunks to multiply_chunks */
#define shared_10256(stage) (shared + 10256 + 8 * (stage))                                      /* mbarrier from multiply_chunks to load_chunks */
#define shared_10272(stage) (shared + 10272 + 8 * (stage))                                      /* mbarrier from multiply_chunks to read_chunks */
#define shared_10288(stage) (shared + 10288 + 8 * (stage))                                      /* mbarrier from read_chunks to multiply_chunks */
#define shared_10304(stage) (shared + 10304 + 8 * (stage))                                      /* mbarrier from multiply_chunks to read_chunks_2 */
#define shared_10320(stage) (shared + 10320 + 8 * (stage))                                      /* mbarrier from read_chunks_2 to multiply_chunks */

proctype load_chunks(byte warp) {                                                               /* warp 0 */
    int i;
    mbarrier_init(shared_10240(0), 1) by(LANE(0)) at(59);                                       /* ssd.cu:185, PTX 59 */
    mbarrier_init(shared_10256(0), 1) by(LANE(0)) at(72);                                       /* ssd.cu:186, PTX 72 */
    mbarrier_init(shared_10272(0), 1) by(LANE(0)) at(85);                                       /* ssd.cu:188, PTX 85 */
    mbarrier_init(shared_10288(0), 128) by(LANE(0)) at(99);                                     /* ssd.cu:189, PTX 99 */
    mbarrier_init(shared_10304(0), 1) by(LANE(0)) at(110);                                      /* ssd.cu:188, PTX 110 */
    mbarrier_init(shared_10320(0), 128) by(LANE(0)) at(121);                                    /* ssd.cu:189, PTX 121 */
    mbarrier_init(shared_10240(1), 1) by(LANE(0)) at(132);                                      /* ssd.cu:185, PTX 132 */
    mbarrier_init(shared_10256(1), 1) by(LANE(0)) at(143);                                      /* ssd.cu:186, PTX 143 */
    mbarrier_init(shared_10272(1), 1) by(LANE(0)) at(154);                                      /* ssd.cu:188, PTX 154 */
    mbarrier_init(shared_10288(1), 128) by(LANE(0)) at(165);                                    /* ssd.cu:189, PTX 165 */
    mbarrier_init(shared_10304(1), 1) by(LANE(0)) at(176);                                      /* ssd.cu:188, PTX 176 */
    mbarrier_init(shared_10320(1), 128) by(LANE(0)) at(187);                                    /* ssd.cu:189, PTX 187 */
    fence_mbarrier_init() by(LANE(0)) at(191);                                                  /* ssd.cu:192, PTX 191 */
    bar_sync(0, ALL_THREADS) at(195);                                                           /* ssd.cu:201, PTX 195 */
    for (i : 0 .. 2) {                                                                          /* ssd.cu:144 */
        if :: i >= 2 -> mbarrier_wait(shared_10256(0), 0) by(LANE(0)) at(246) :: else fi;       /* ssd.cu:145, PTX 246 */
        mbarrier_arrive_expect(shared_10240(i % 2), 5120) by(LANE(0)) at(267);                  /* ssd.cu:77, PTX 267 */
        cp_async_bulk() writes(shared + 5120 * (i % 2), BYTES(5120)) complete_tx(shared_10240(i % 2)) by(LANE(0)) at(278); /* ssd.cu:80, PTX 278 */
    };
    mbarrier_wait(shared_10256(1), 0) by(LANE(0)) at(316);                                      /* ssd.cu:149, PTX 316 */
    mbarrier_wait(shared_10256(0), 1) by(LANE(0)) at(350);                                      /* ssd.cu:149, PTX 350 */
}

proctype multiply_chunks(byte warp) {                                                           /* warp 1 */
    int i;
    bar_sync(0, ALL_THREADS) at(195);                                                           /* ssd.cu:201, PTX 195 */
    tcgen05_alloc() writes(shared + 10336, BYTES(4)) with(IS_COLLECTIVE | IS_ONE_ACTION) at(371); /* ssd.cu:206, PTX 371 */
    tcgen05_relinquish_alloc_permit() at(375);                                                  /* ssd.cu:206, PTX 375 */
    tcgen05_fence_before() at(380);                                                             /* ssd.cu:207, PTX 380 */
    bar_sync(1, 288) at(387);                                                                   /* ssd.cu:208, PTX 387 */
    for (i : 0 .. 2) {                                                                          /* ssd.cu:154 */
        mbarrier_wait(shared_10240(i % 2), i / 2 % 2) by(LANE(0)) at(427);                      /* ssd.cu:156, PTX 427 */
        if :: i >= 2 -> mbarrier_wait(shared_10288(0), 0) by(LANE(0)) at(451) :: else fi;       /* ssd.cu:158, PTX 451 */
        tcgen05_fence_after() by(LANE(0)) at(463);                                              /* ssd.cu:159, PTX 463 */
        ld(shared + 10336, BYTES(4)) by(LANE(0)) at(466);                                       /* ssd.cu:160, PTX 466 */
        tcgen05_mma() writes(TMEM(16 * (i % 2), 0), COLUMNS(16)) in_pipe(5 + 2 * (i % 2)) reads(shared + 5120 * (i % 2), BYTES(4096)) reads(shared + 4096 + 5120 * (i % 2), BYTES(512)) by(LANE(0)) at(498); /* ssd.cu:160, PTX 498 */
        tcgen05_commit(shared_10272(i % 2)) by(LANE(0)) at(513);                                /* ssd.cu:161, PTX 513 */
        if :: i >= 2 -> mbarrier_wait(shared_10320(0), 0) by(LANE(0)) at(529) :: else fi;       /* ssd.cu:158, PTX 529 */
        tcgen05_fence_after() by(LANE(0)) at(536);                                              /* ssd.cu:159, PTX 536 */
        ld(shared + 10336, BYTES(4)) by(LANE(0)) at(539);                                       /* ssd.cu:160, PTX 539 */
        tcgen05_mma() writes(TMEM(32 + 16 * (i % 2), 0), COLUMNS(16)) in_pipe(6 + 2 * (i % 2)) reads(shared + 5120 * (i % 2), BYTES(4096)) reads(shared + 4608 + 5120 * (i % 2), BYTES(512)) by(LANE(0)) at(559); /* ssd.cu:160, PTX 559 */
        tcgen05_commit(shared_10304(i % 2)) by(LANE(0)) at(572);                                /* ssd.cu:161, PTX 572 */
        tcgen05_commit(shared_10256(i % 2)) by(LANE(0)) at(586);                                /* ssd.cu:163, PTX 586 */
    };
}

proctype role_of_warp_2(byte warp) {                                                            /* warps 2-3 */
    bar_sync(0, ALL_THREADS) at(195);                                                           /* ssd.cu:201, PTX 195 */
}

proctype read_chunks(byte warp) {                                                               /* warps 4-7 */
    int i;
    bar_sync(0, ALL_THREADS) at(195);                                                           /* ssd.cu:201, PTX 195 */
    bar_sync(1, 288) at(743);                                                                   /* ssd.cu:168, PTX 743 */
    ld(shared + 10336, BYTES(4)) at(750);                                                       /* ssd.cu:170, PTX 750 */
    for (i : 0 .. 2) {                                                                          /* ssd.cu:173 */
        mbarrier_wait(shared_10272(i % 2), i / 2 % 2) at(786);                                  /* ssd.cu:174, PTX 786 */
        tcgen05_fence_after() at(793);                                                          /* ssd.cu:175, PTX 793 */
        tcgen05_ld(TMEM(16 * (i % 2), 32 * warp - 128), FOOTPRINT(1)) at(803);                  /* ssd.cu:176, PTX 803 */
        tcgen05_wait_ld() at(804);                                                              /* ssd.cu:176, PTX 804 */
        tcgen05_use(0) at(807);                                                                 /* ssd.cu:176, PTX 807 */
        tcgen05_fence_before() at(813);                                                         /* ssd.cu:177, PTX 813 */
        mbarrier_arrive(shared_10288(i % 2)) at(827);                                           /* ssd.cu:178, PTX 827 */
    };
    st(arg1 + 128 * warp - 512, PER_LANE(4)) at(841);                                           /* ssd.cu:180, PTX 841 */
    bar_arrive(1, 256) at(847);                                                                 /* ssd.cu:226, PTX 847 */
}

proctype read_chunks_2(byte warp) {                                                             /* warps 8-11 */
    int i;
    bar_sync(0, ALL_THREADS) at(195);                                                           /* ssd.cu:201, PTX 195 */
    bar_sync(1, 288) at(610);                                                                   /* ssd.cu:168, PTX 610 */
    ld(shared + 10336, BYTES(4)) at(619);                                                       /* ssd.cu:170, PTX 619 */
    for (i : 0 .. 2) {                                                                          /* ssd.cu:173 */
        mbarrier_wait(shared_10304(i % 2), i / 2 % 2) at(653);                                  /* ssd.cu:174, PTX 653 */
        tcgen05_fence_after() at(660);                                                          /* ssd.cu:175, PTX 660 */
        tcgen05_ld(TMEM(32 + 16 * (i % 2), 32 * warp - 256), FOOTPRINT(1)) at(670);             /* ssd.cu:176, PTX 670 */
        tcgen05_wait_ld() at(671);                                                              /* ssd.cu:176, PTX 671 */
        tcgen05_use(0) at(674);                                                                 /* ssd.cu:176, PTX 674 */
        tcgen05_fence_before() at(680);                                                         /* ssd.cu:177, PTX 680 */
        mbarrier_arrive(shared_10320(i % 2)) at(694);                                           /* ssd.cu:178, PTX 694 */
    };
    st(arg1 + 128 * warp - 512, PER_LANE(4)) at(708);                                           /* ssd.cu:180, PTX 708 */
    bar_sync(1, 256) at(714);                                                                   /* ssd.cu:213, PTX 714 */
    tcgen05_fence_after() at(719);                                                              /* ssd.cu:217, PTX 719 */
    if :: warp == 8 ->
        ld(shared + 10336, BYTES(4)) at(724);                                                   /* ssd.cu:221, PTX 724 */
        tcgen05_dealloc() at(728);                                                              /* ssd.cu:221, PTX 728 */
    :: else fi;
}

init {
    made_from("ssd", "examples/ssd/fixed.ptx", "grid 1, block 384, sm_100 with 148 SMs", 851);
    source_file("examples/ssd/ssd.cu");
    region("shared", shared);
    region("arg1", arg1);
    footprint(1) stripe(0, 32, ALL, 2, 128, 0);
    relies_on(ASSUME_ALIGNED_PER_WARP);
    relies_on(ASSUME_CONVERGED_LANES);
    shared_memory(10368, 115712);
    residency(1, 4);
    begin_kernel(100, 12);
    if
    :: warp == 0 -> run load_chunks(warp)
    :: warp == 1 -> run multiply_chunks(warp)
    :: warp >= 2 && warp <= 3 -> run role_of_warp_2(warp)
    :: warp >= 4 && warp <= 7 -> run read_chunks(warp)
    :: warp >= 8 && warp <= 11 -> run read_chunks_2(warp)
    :: else
    fi;
    end_kernel()
}
