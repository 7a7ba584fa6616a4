/* Every instruction that is modelled, listed once. One that is not here, or that carries a modifier which its row
 * does not name, is never guessed at. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_OPCODES_H
#define WARPSPIN_EXTRACT_PROGRAM_OPCODES_H

/* What an instruction can do besides setting its results. */
typedef enum {
    EFFECT_NONE,       /* runs only if a result is needed */
    EFFECT_COLLECTIVE, /* makes lanes meet */
    EFFECT_LOAD,
    EFFECT_STORE, /* atomics and copies too */
    EFFECT_BRANCH,
    EFFECT_TRAP,
    EFFECT_TMEM,  /* tcgen05.ld, st and their waits: no other warp waits for them */
    EFFECT_ORDER, /* fences and warp barriers */
    EFFECT_BARRIER,
    EFFECT_POLL,
    EFFECT_SYNC,
} Effect;

#define SPACES "shared shared::cta shared::cluster global local const param param::entry param::func "
#define ORDERS "weak volatile mmio relaxed acquire release acq_rel sc cta cluster gpu sys "
#define HINTS "ca cg cs lu cv wb wt nc L1::* L2::* v2 v4 v8 "
#define ROUNDINGS "rn rz rm rp rni rzi rmi rpi ftz sat "
#define ALIGNED "sync aligned "
#define BULK SPACES ORDERS "mbarrier::complete_tx::bytes bulk_group multicast::cluster L2::cache_hint "
#define TENSOR BULK "1d 2d 3d 4d 5d tile tile::gather4 tile::scatter4 im2col im2col_no_offs cta_group::1 cta_group::2 "
#define REDUCTIONS "and or xor add inc dec min max noftz "
#define TCGEN05 ALIGNED "cta_group::1 cta_group::2 "
#define MBARRIER SPACES ORDERS
#define VIDEO                                                                                                          \
    "vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 "                 \
    "vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4"
#define ANY "*"

/* What is accepted and has no handling, and why that is safe:
 * - Prefetches, priorities, pmevent, and the cache hints but .cg, .cv and .nc, change only speed.
 * - .sys and .mmio are as .gpu on one device; extract/together.c tells them apart. .weak is the default.
 * - .uni promises what the lanes' own paths show anyway.
 * - .trans, .satfinite, .noftz, .collector, and the formats of ldmatrix and tcgen05.cp, change values and no footprint.
 * - fence.proxy.alias orders two addresses of one byte. Only multicast gives it two, and the report then has a note.
 * - A texture's texels are not followed, and the report lists an assumption; see textures.c. */

/* X(id, name, effect, has a result, data operands as bits, fewest operands, handler, modifiers besides types).
 * A data operand is computed only if the result, or the value stored, is needed. */
#define OPCODES(X)                                                                                                     \
    X(UNKNOWN, "", SYNC, 0, 0xffff, 0, unknown, ANY)                                                                   \
    X(MOV, "mov", NONE, 1, 0, 2, move, "v2 v4")                                                                        \
    X(ADD, "add", NONE, 1, 0, 3, arithmetic, ROUNDINGS "cc")                                                           \
    X(ADDC, "addc", NONE, 1, 0, 3, arithmetic, "cc")                                                                   \
    X(SUB, "sub", NONE, 1, 0, 3, arithmetic, ROUNDINGS "cc")                                                           \
    X(SUBC, "subc", NONE, 1, 0, 3, arithmetic, "cc")                                                                   \
    X(MUL, "mul", NONE, 1, 0, 3, arithmetic, ROUNDINGS "lo hi wide")                                                   \
    X(MAD, "mad", NONE, 1, 0, 4, arithmetic, ROUNDINGS "lo hi wide cc")                                                \
    X(MADC, "madc", NONE, 1, 0, 4, arithmetic, "lo hi cc")                                                             \
    X(MUL24, "mul24", NONE, 1, 0, 3, arithmetic, "lo hi")                                                              \
    X(MAD24, "mad24", NONE, 1, 0, 4, arithmetic, "lo hi")                                                              \
    X(FMA, "fma", NONE, 1, 0, 4, arithmetic, ROUNDINGS)                                                                \
    X(DIV, "div", NONE, 1, 0, 3, arithmetic, ROUNDINGS)                                                                \
    X(REM, "rem", NONE, 1, 0, 3, arithmetic, "")                                                                       \
    X(RCP, "rcp", NONE, 1, 0, 2, arithmetic, ROUNDINGS)                                                                \
    X(SQRT, "sqrt", NONE, 1, 0, 2, arithmetic, ROUNDINGS)                                                              \
    X(ABS, "abs", NONE, 1, 0, 2, arithmetic, "ftz")                                                                    \
    X(NEG, "neg", NONE, 1, 0, 2, arithmetic, "ftz")                                                                    \
    X(MIN, "min", NONE, 1, 0, 3, arithmetic, "ftz")                                                                    \
    X(MAX, "max", NONE, 1, 0, 3, arithmetic, "ftz")                                                                    \
    X(SAD, "sad", NONE, 1, 0, 4, arithmetic, "")                                                                       \
    X(AND, "and", NONE, 1, 0, 3, arithmetic, "")                                                                       \
    X(OR, "or", NONE, 1, 0, 3, arithmetic, "")                                                                         \
    X(XOR, "xor", NONE, 1, 0, 3, arithmetic, "")                                                                       \
    X(NOT, "not", NONE, 1, 0, 2, arithmetic, "")                                                                       \
    X(CNOT, "cnot", NONE, 1, 0, 2, arithmetic, "")                                                                     \
    X(LOP3, "lop3", NONE, 1, 0, 5, arithmetic, "")                                                                     \
    X(SHL, "shl", NONE, 1, 0, 3, arithmetic, "")                                                                       \
    X(SHR, "shr", NONE, 1, 0, 3, arithmetic, "")                                                                       \
    X(SHF, "shf", NONE, 1, 0, 4, arithmetic, "l r clamp wrap")                                                         \
    X(BFE, "bfe", NONE, 1, 0, 4, arithmetic, "")                                                                       \
    X(BFI, "bfi", NONE, 1, 0, 5, arithmetic, "")                                                                       \
    X(BMSK, "bmsk", NONE, 1, 0, 3, arithmetic, "clamp wrap")                                                           \
    X(POPC, "popc", NONE, 1, 0, 2, arithmetic, "")                                                                     \
    X(CLZ, "clz", NONE, 1, 0, 2, arithmetic, "")                                                                       \
    X(BFIND, "bfind", NONE, 1, 0, 2, arithmetic, "shiftamt")                                                           \
    X(BREV, "brev", NONE, 1, 0, 2, arithmetic, "")                                                                     \
    X(PRMT, "prmt", NONE, 1, 0, 4, arithmetic, "f4e b4e rc8 ecl ecr rc16")                                             \
    X(SELP, "selp", NONE, 1, 0, 4, arithmetic, "")                                                                     \
    X(SETP, "setp", NONE, 1, 0, 3, arithmetic, COMPARISONS)                                                            \
    X(SET, "set", NONE, 1, 0, 3, arithmetic, COMPARISONS)                                                              \
    X(CVT, "cvt", NONE, 1, 0, 2, arithmetic, ROUNDINGS)                                                                \
    X(COPYSIGN, "copysign", NONE, 1, 0, 3, arithmetic, "")                                                             \
    X(CVTA, "cvta", NONE, 1, 0, 2, arithmetic, SPACES "to")                                                            \
    X(ISSPACEP, "isspacep", NONE, 1, 0, 2, arithmetic, SPACES)                                                         \
    X(MAPA, "mapa", NONE, 1, 0, 3, arithmetic, SPACES)                                                                 \
    X(GETCTARANK, "getctarank", NONE, 1, 0, 2, arithmetic, SPACES)                                                     \
    X(QUERY_CANCEL, "clusterlaunchcontrol.query_cancel", NONE, 1, 0, 2, query_cancel,                                  \
      "is_canceled v4 get_first_ctaid get_first_ctaid::x get_first_ctaid::y get_first_ctaid::z")                       \
    X(UNINTERPRETED,                                                                                                   \
      "ex2 lg2 sin cos tanh rsqrt testp slct dp4a dp2a szext fns createpolicy mbarrier.pending_count " VIDEO, NONE, 1, \
      0, 1, uninterpreted, ANY)                                                                                        \
    X(NOTHING, "prefetch prefetchu cp.async.bulk.prefetch applypriority pmevent", NONE, 0, 0, 0, nothing, ANY)         \
    X(GRID_DEPENDENCY, "griddepcontrol", NONE, 0, 0, 0, grid_control, "wait launch_dependents")                        \
    X(ALLOCA, "alloca", NONE, 1, 0, 2, alloca, "")                                                                     \
    X(STACK_SAVE, "stacksave", NONE, 1, 0, 1, stack_save, "")                                                          \
    X(STACK_RESTORE, "stackrestore", NONE, 0, 0, 1, stack_restore, "")                                                 \
    X(NANOSLEEP, "nanosleep", NONE, 0, 0x1, 0, sleep, ANY)                                                             \
    X(FOREIGN_RESULT, "mma movmatrix wmma.mma tex tld4 txq", NONE, 1, 0xffff, 1, foreign, ANY)                         \
    X(ACTIVEMASK, "activemask", NONE, 1, 0, 1, activemask, "")                                                         \
    X(SHFL, "shfl", COLLECTIVE, 1, 0xe, 4, shuffle, "sync up down bfly idx")                                           \
    X(VOTE, "vote", COLLECTIVE, 1, 0x2, 2, vote, "sync all any uni ballot")                                            \
    X(MATCH, "match", COLLECTIVE, 1, 0x2, 3, match, "sync all any")                                                    \
    X(REDUX, "redux", COLLECTIVE, 1, 0x2, 3, redux, "sync abs NaN " REDUCTIONS)                                        \
    X(ELECT, "elect", COLLECTIVE, 1, 0, 2, elect, "sync")                                                              \
    X(BRA, "bra", BRANCH, 0, 0, 1, nothing, "uni")                                                                     \
    X(BRX, "brx", BRANCH, 0, 0, 2, nothing, "idx uni")                                                                 \
    X(RET, "ret", BRANCH, 0, 0, 0, nothing, "uni")                                                                     \
    X(EXIT, "exit", BRANCH, 0, 0, 0, nothing, "")                                                                      \
    X(CALL, "call", SYNC, 0, 0xffff, 1, unknown, "uni")                                                                \
    X(IS_CALLEE, "runtime.is_callee", NONE, 1, 0, 3, is_callee, "")                                                    \
    X(LAUNCH, "runtime.launch", SYNC, 0, 0, 6, launch, "")                                                             \
    X(CREATE_STREAM, "runtime.stream", SYNC, 1, 0, 2, create_stream, "")                                               \
    X(MALLOC, "runtime.malloc", SYNC, 1, 0, 2, malloc, "")                                                             \
    X(FREE, "runtime.free", SYNC, 0, 0, 1, free, "")                                                                   \
    X(TRAP, "trap brkpt", TRAP, 0, 0, 0, trap, "")                                                                     \
    X(LD, "ld ldu", LOAD, 1, 0, 2, load, SPACES ORDERS HINTS)                                                          \
    X(ST, "st", STORE, 0, 0x2, 2, store, SPACES ORDERS HINTS)                                                          \
    X(ST_BULK, "st.bulk", STORE, 0, 0, 3, store_zeros, SPACES "weak")                                                  \
    X(ATOM, "atom", STORE, 1, 0xc, 3, atomic, SPACES ORDERS HINTS REDUCTIONS "cas exch")                               \
    X(RED, "red", STORE, 0, 0x2, 2, atomic, SPACES ORDERS HINTS REDUCTIONS)                                            \
    X(MULTIMEM, "multimem.ld_reduce multimem.st multimem.red", SYNC, 0, 0xffff, 2, multimem, ANY)                      \
    X(SURFACE, "suld.b sust.b", SYNC, 0, 0xffff, 2, surface, "1d 2d 3d a1d a2d ca wb v2 v4 trap clamp zero")           \
    X(LDMATRIX, "ldmatrix", LOAD, 1, 0, 2, matrix_access,                                                              \
      ALIGNED SPACES "m8n8 m8n16 m16n16 x1 x2 x4 trans b8x16 b6x16_p32 b4x16_p64")                                     \
    X(STMATRIX, "stmatrix", STORE, 0, 0x2, 2, matrix_access, ALIGNED SPACES "m8n8 m16n8 x1 x2 x4 trans")               \
    X(WMMA_LOAD, "wmma.load", LOAD, 1, 0, 2, fragment_access, ALIGNED SPACES "a b c row col m*")                       \
    X(WMMA_STORE, "wmma.store", STORE, 0, 0x2, 2, fragment_access, ALIGNED SPACES "d row col m*")                      \
    X(WARP_SYNC, "bar.warp", ORDER, 0, 0, 1, warp_sync, "sync")                                                        \
    X(BAR, "bar barrier", BARRIER, 0, 0, 1, barrier, "cta sync arrive aligned")                                        \
    X(BAR_RED, "bar.red barrier.red bar.cta.red barrier.cta.red", BARRIER, 1, 0, 3, barrier, "aligned popc and or")    \
    X(CLUSTER_BAR, "barrier.cluster", BARRIER, 0, 0, 0, cluster_barrier,                                               \
      "arrive wait aligned release relaxed acquire")                                                                   \
    X(FENCE, "fence membar", ORDER, 0, 0, 0, fence,                                                                    \
      ORDERS "gl mbarrier_init sync_restrict::shared::cta sync_restrict::shared::cluster")                             \
    X(PROXY_FENCE, "fence.proxy membar.proxy", ORDER, 0, 0, 0, proxy_fence,                                            \
      SPACES ORDERS                                                                                                    \
      "alias async async::generic tensormap::generic sync_restrict::shared::cta sync_restrict::shared::cluster")       \
    X(MBAR_INIT, "mbarrier.init", SYNC, 0, 0, 2, mbarrier_init, SPACES)                                                \
    X(MBAR_INVAL, "mbarrier.inval", SYNC, 0, 0, 1, mbarrier_inval, SPACES)                                             \
    X(MBAR_ARRIVE, "mbarrier.arrive", SYNC, 1, 0, 1, mbarrier_arrive, MBARRIER "expect_tx noComplete")                 \
    X(MBAR_DROP, "mbarrier.arrive_drop", SYNC, 1, 0, 1, mbarrier_arrive, MBARRIER "expect_tx noComplete")              \
    X(MBAR_EXPECT, "mbarrier.expect_tx", SYNC, 0, 0, 2, mbarrier_arrive, MBARRIER)                                     \
    X(MBAR_COMPLETE, "mbarrier.complete_tx", SYNC, 0, 0, 2, mbarrier_arrive, MBARRIER)                                 \
    X(MBAR_TEST, "mbarrier.test_wait", POLL, 1, 0x8, 3, mbarrier_wait, MBARRIER "parity")                              \
    X(MBAR_TRY, "mbarrier.try_wait", POLL, 1, 0x8, 3, mbarrier_wait, MBARRIER "parity")                                \
    X(CP_ASYNC, "cp.async", STORE, 0, 0, 3, cp_async, SPACES HINTS)                                                    \
    X(CP_ASYNC_GROUP, "cp.async.commit_group cp.async.wait_group cp.async.wait_all", SYNC, 0, 0, 0, group, "")         \
    X(CP_ASYNC_ARRIVE, "cp.async.mbarrier.arrive", SYNC, 0, 0, 1, cp_async_arrive, SPACES "noinc")                     \
    X(BULK_COPY, "cp.async.bulk", SYNC, 0, 0, 3, bulk_copy, BULK "cp_mask")                                            \
    X(BULK_REDUCE, "cp.reduce.async.bulk", SYNC, 0, 0, 3, bulk_copy, BULK REDUCTIONS)                                  \
    X(TENSOR_COPY, "cp.async.bulk.tensor", SYNC, 0, 0, 2, tensor_copy, TENSOR)                                         \
    X(TENSOR_REDUCE, "cp.reduce.async.bulk.tensor", SYNC, 0, 0, 2, tensor_copy, TENSOR REDUCTIONS)                     \
    X(BULK_GROUP, "cp.async.bulk.commit_group cp.async.bulk.wait_group", SYNC, 0, 0, 0, group, "read")                 \
    X(ST_ASYNC, "st.async", SYNC, 0, 0x2, 2, store_async, BULK "v2 v4")                                                \
    X(RED_ASYNC, "red.async", SYNC, 0, 0x2, 2, store_async, BULK REDUCTIONS)                                           \
    X(MAP_REPLACE, "tensormap.replace", STORE, 0, 0, 2, map_replace,                                                   \
      SPACES "tile b1024 global_address rank box_dim global_dim global_stride element_stride elemtype "                \
             "interleave_layout swizzle_mode swizzle_atomicity fill_mode")                                             \
    X(MAP_PUBLISH, "tensormap.cp_fenceproxy", SYNC, 0, 0, 3, map_publish, SPACES ORDERS ALIGNED "tensormap::generic")  \
    X(WGMMA, "wgmma.mma_async", SYNC, 1, 0x1, 4, wgmma, ALIGNED "sp m64n* satfinite and popc")                         \
    X(WGMMA_FENCE, "wgmma.fence", SYNC, 0, 0, 0, wgmma_fence, ALIGNED)                                                 \
    X(WGMMA_GROUP, "wgmma.commit_group wgmma.wait_group", SYNC, 0, 0, 0, group, ALIGNED)                               \
    X(SETMAXNREG, "setmaxnreg", SYNC, 0, 0, 1, setmaxnreg, ALIGNED "inc dec")                                          \
    X(TRY_CANCEL, "clusterlaunchcontrol.try_cancel", SYNC, 0, 0, 2, try_cancel, BULK "async multicast::cluster::all")  \
    X(TMEM_ALLOC, "tcgen05.alloc", SYNC, 0, 0, 2, tmem_alloc, TCGEN05 SPACES)                                          \
    X(TMEM_FREE, "tcgen05.dealloc", SYNC, 0, 0, 2, tmem_free, TCGEN05)                                                 \
    X(TMEM_RELINQUISH, "tcgen05.relinquish_alloc_permit", SYNC, 0, 0, 0, tmem_relinquish, TCGEN05)                     \
    X(TMEM_LOAD, "tcgen05.ld", TMEM, 1, 0, 2, tmem_access, ALIGNED TMEM_SHAPES "pack::16b red min max abs NaN")        \
    X(TMEM_STORE, "tcgen05.st", TMEM, 0, 0, 2, tmem_access, ALIGNED TMEM_SHAPES "unpack::16b")                         \
    X(TMEM_WAIT, "tcgen05.wait::ld tcgen05.wait::st", TMEM, 0, 0, 0, tmem_wait, ALIGNED)                               \
    X(TMEM_FENCE, "tcgen05.fence::before_thread_sync tcgen05.fence::after_thread_sync", ORDER, 0, 0, 0, tmem_fence,    \
      "")                                                                                                              \
    X(TMEM_MMA, "tcgen05.mma", SYNC, 0, 0, 5, tensor_mma,                                                              \
      TCGEN05 "kind::* sp ws block_scale block16 block32 scale_vec::* collector::*")                                   \
    X(TMEM_COPY, "tcgen05.cp", SYNC, 0, 0, 2, tmem_copy,                                                               \
      TCGEN05 "128x256b 128x128b 64x128b 32x128b 4x256b warpx2::* warpx4 b8x16 b6x16_p32 b4x16_p64")                   \
    X(TMEM_SHIFT, "tcgen05.shift", SYNC, 0, 0, 1, tmem_shift, TCGEN05 "down")                                          \
    X(TMEM_COMMIT, "tcgen05.commit", SYNC, 0, 0, 1, tmem_commit,                                                       \
      TCGEN05 SPACES "mbarrier::arrive::one multicast::cluster")

#define COMPARISONS "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor ftz"
#define TMEM_SHAPES "32x32b 16x64b 16x128b 16x256b 16x32bx2 x1 x2 x4 x8 x16 x32 x64 x128 "

#define AS_OPCODE(id, ...) I_##id,
typedef enum { OPCODES(AS_OPCODE) OPCODE_COUNT } Opcode;

/* The modifiers that busy handlers test. The others are looked up by their text. */
/* clang-format off */
#define WORDS(X) \
    X(lo) X(hi) X(wide) X(cc) X(sat) X(ftz) X(l) X(clamp) X(shiftamt) X(to) X(eq) X(ne) X(lt) X(le) X(gt) X(ge) \
    X(ls) X(hs) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(and) X(or) X(xor) X(add) X(inc) X(dec) \
    X(min) X(max) X(cas) X(exch) X(popc) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(sync) X(up) X(down) \
    X(bfly) X(all) X(any) X(ballot) X(arrive) X(parity) X(expect_tx) X(noComplete) X(volatile) X(cg) X(cv) X(nc)
/* clang-format on */

#define AS_WORD(word) W_##word,
typedef enum { WORDS(AS_WORD) WORD_COUNT } Word;

#endif
