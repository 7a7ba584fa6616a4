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
    mbarrier_init(shared_10240(0), 1) by(LANE(0)) at(58);                                       /* ssd.cu:185, PTX 58 */
    mbarrier_init(shared_10256(0), 1) by(LANE(0)) at(71);                                       /* ssd.cu:186, PTX 71 */
    mbarrier_init(shared_10272(0), 1) by(LANE(0)) at(84);                                       /* ssd.cu:188, PTX 84 */
    mbarrier_init(shared_10288(0), 128) by(LANE(0)) at(98);                                     /* ssd.cu:189, PTX 98 */
    mbarrier_init(shared_10304(0), 1) by(LANE(0)) at(109);                                      /* ssd.cu:188, PTX 109 */
    mbarrier_init(shared_10320(0), 128) by(LANE(0)) at(120);                                    /* ssd.cu:189, PTX 120 */
    mbarrier_init(shared_10240(1), 1) by(LANE(0)) at(131);                                      /* ssd.cu:185, PTX 131 */
    mbarrier_init(shared_10256(1), 1) by(LANE(0)) at(142);                                      /* ssd.cu:186, PTX 142 */
    mbarrier_init(shared_10272(1), 1) by(LANE(0)) at(153);                                      /* ssd.cu:188, PTX 153 */
    mbarrier_init(shared_10288(1), 128) by(LANE(0)) at(164);                                    /* ssd.cu:189, PTX 164 */
    mbarrier_init(shared_10304(1), 1) by(LANE(0)) at(175);                                      /* ssd.cu:188, PTX 175 */
    mbarrier_init(shared_10320(1), 128) by(LANE(0)) at(186);                                    /* ssd.cu:189, PTX 186 */
    fence_mbarrier_init() by(LANE(0)) at(190);                                                  /* ssd.cu:192, PTX 190 */
    bar_sync(0, ALL_THREADS) at(194);                                                           /* ssd.cu:201, PTX 194 */
    for (i : 0 .. 2) {                                                                          /* ssd.cu:144 */
        if :: i >= 2 -> mbarrier_wait(shared_10256(0), 0) by(LANE(0)) at(247) :: else fi;       /* ssd.cu:145, PTX 247 */
        mbarrier_arrive_expect(shared_10240(i % 2), 5120) by(LANE(0)) at(268);                  /* ssd.cu:77, PTX 268 */
        cp_async_bulk() writes(shared + 5120 * (i % 2), BYTES(5120)) complete_tx(shared_10240(i % 2)) by(LANE(0)) at(279); /* ssd.cu:80, PTX 279 */
    };
    mbarrier_wait(shared_10256(1), 0) by(LANE(0)) at(317);                                      /* ssd.cu:149, PTX 317 */
    mbarrier_wait(shared_10256(0), 1) by(LANE(0)) at(351);                                      /* ssd.cu:149, PTX 351 */
}

proctype multiply_chunks(byte warp) {                                                           /* warp 1 */
    int i;
    bar_sync(0, ALL_THREADS) at(194);                                                           /* ssd.cu:201, PTX 194 */
    tcgen05_alloc() writes(shared + 10336, BYTES(4)) with(IS_COLLECTIVE | IS_ONE_ACTION) at(372); /* ssd.cu:206, PTX 372 */
    tcgen05_relinquish_alloc_permit() at(376);                                                  /* ssd.cu:206, PTX 376 */
    tcgen05_fence_before() at(381);                                                             /* ssd.cu:207, PTX 381 */
    bar_sync(1, 288) at(388);                                                                   /* ssd.cu:208, PTX 388 */
    for (i : 0 .. 2) {                                                                          /* ssd.cu:154 */
        mbarrier_wait(shared_10240(i % 2), i / 2 % 2) by(LANE(0)) at(428);                      /* ssd.cu:156, PTX 428 */
        if :: i >= 2 -> mbarrier_wait(shared_10288(0), 0) by(LANE(0)) at(452) :: else fi;       /* ssd.cu:158, PTX 452 */
        tcgen05_fence_after() by(LANE(0)) at(464);                                              /* ssd.cu:159, PTX 464 */
        ld(shared + 10336, BYTES(4)) by(LANE(0)) at(467);                                       /* ssd.cu:160, PTX 467 */
        tcgen05_mma() writes(TMEM(16 * (i % 2), 0), COLUMNS(16)) in_pipe(5 + 2 * (i % 2)) reads(shared + 5120 * (i % 2), BYTES(4096)) reads(shared + 4096 + 5120 * (i % 2), BYTES(512)) by(LANE(0)) at(499); /* ssd.cu:160, PTX 499 */
        tcgen05_commit(shared_10272(i % 2)) by(LANE(0)) at(514);                                /* ssd.cu:161, PTX 514 */
        if :: i >= 2 -> mbarrier_wait(shared_10320(0), 0) by(LANE(0)) at(530) :: else fi;       /* ssd.cu:158, PTX 530 */
        tcgen05_fence_after() by(LANE(0)) at(537);                                              /* ssd.cu:159, PTX 537 */
        ld(shared + 10336, BYTES(4)) by(LANE(0)) at(540);                                       /* ssd.cu:160, PTX 540 */
        tcgen05_mma() writes(TMEM(32 + 16 * (i % 2), 0), COLUMNS(16)) in_pipe(6 + 2 * (i % 2)) reads(shared + 5120 * (i % 2), BYTES(4096)) reads(shared + 4608 + 5120 * (i % 2), BYTES(512)) by(LANE(0)) at(560); /* ssd.cu:160, PTX 560 */
        tcgen05_commit(shared_10304(i % 2)) by(LANE(0)) at(573);                                /* ssd.cu:161, PTX 573 */
        tcgen05_commit(shared_10256(i % 2)) by(LANE(0)) at(587);                                /* ssd.cu:163, PTX 587 */
    };
}

proctype role_of_warp_2(byte warp) {                                                            /* warps 2-3 */
    bar_sync(0, ALL_THREADS) at(194);                                                           /* ssd.cu:201, PTX 194 */
}

proctype read_chunks(byte warp) {                                                               /* warps 4-7 */
    int i;
    bar_sync(0, ALL_THREADS) at(194);                                                           /* ssd.cu:201, PTX 194 */
    bar_sync(1, 288) at(742);                                                                   /* ssd.cu:168, PTX 742 */
    ld(shared + 10336, BYTES(4)) at(749);                                                       /* ssd.cu:170, PTX 749 */
    for (i : 0 .. 2) {                                                                          /* ssd.cu:173 */
        mbarrier_wait(shared_10272(i % 2), i / 2 % 2) at(785);                                  /* ssd.cu:174, PTX 785 */
        tcgen05_fence_after() at(792);                                                          /* ssd.cu:175, PTX 792 */
        tcgen05_ld(TMEM(16 * (i % 2), 32 * warp - 128), FOOTPRINT(1)) at(802);                  /* ssd.cu:176, PTX 802 */
        tcgen05_wait_ld() at(803);                                                              /* ssd.cu:176, PTX 803 */
        tcgen05_use(0) at(806);                                                                 /* ssd.cu:176, PTX 806 */
        tcgen05_fence_before() at(812);                                                         /* ssd.cu:177, PTX 812 */
        mbarrier_arrive(shared_10288(i % 2)) at(826);                                           /* ssd.cu:178, PTX 826 */
    };
    st(arg1 + 128 * warp - 512, PER_LANE(4)) at(840);                                           /* ssd.cu:180, PTX 840 */
}

proctype read_chunks_2(byte warp) {                                                             /* warps 8-11 */
    int i;
    bar_sync(0, ALL_THREADS) at(194);                                                           /* ssd.cu:201, PTX 194 */
    bar_sync(1, 288) at(611);                                                                   /* ssd.cu:168, PTX 611 */
    ld(shared + 10336, BYTES(4)) at(620);                                                       /* ssd.cu:170, PTX 620 */
    for (i : 0 .. 2) {                                                                          /* ssd.cu:173 */
        mbarrier_wait(shared_10304(i % 2), i / 2 % 2) at(654);                                  /* ssd.cu:174, PTX 654 */
        tcgen05_fence_after() at(661);                                                          /* ssd.cu:175, PTX 661 */
        tcgen05_ld(TMEM(32 + 16 * (i % 2), 32 * warp - 256), FOOTPRINT(1)) at(671);             /* ssd.cu:176, PTX 671 */
        tcgen05_wait_ld() at(672);                                                              /* ssd.cu:176, PTX 672 */
        tcgen05_use(0) at(675);                                                                 /* ssd.cu:176, PTX 675 */
        tcgen05_fence_before() at(681);                                                         /* ssd.cu:177, PTX 681 */
        mbarrier_arrive(shared_10320(i % 2)) at(695);                                           /* ssd.cu:178, PTX 695 */
    };
    st(arg1 + 128 * warp - 512, PER_LANE(4)) at(709);                                           /* ssd.cu:180, PTX 709 */
    bar_sync(2, 128) at(715);                                                                   /* ssd.cu:215, PTX 715 */
    tcgen05_fence_after() at(720);                                                              /* ssd.cu:217, PTX 720 */
    ld(shared + 10336, BYTES(4)) at(723);                                                       /* ssd.cu:219, PTX 723 */
    tcgen05_dealloc() at(727);                                                                  /* ssd.cu:219, PTX 727 */
}

init {
    made_from("ssd", "examples/ssd/four_frees.ptx", "grid 1, block 384, sm_100 with 148 SMs", 843);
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
