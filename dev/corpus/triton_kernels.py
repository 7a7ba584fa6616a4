"""The corpus's Triton kernels. Both make their tensor descriptors on the device."""

import triton
import triton.language as tl


@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    SPECIALIZE: tl.constexpr,
) -> None:
    """C = A B', by persistent programs that each take every num_programs-th tile."""
    TILE: tl.constexpr = 128
    DEPTH: tl.constexpr = 64
    a_tiles = tl.make_tensor_descriptor(a, [m, k], [k, 1], [TILE, DEPTH])
    b_tiles = tl.make_tensor_descriptor(b, [n, k], [k, 1], [TILE, DEPTH])
    c_tiles = tl.make_tensor_descriptor(c, [m, n], [n, 1], [TILE, TILE])
    across = tl.cdiv(n, TILE)
    for tile in tl.range(tl.program_id(0), tl.cdiv(m, TILE) * across, tl.num_programs(0)):
        row = tile // across * TILE
        column = tile % across * TILE
        total = tl.zeros((TILE, TILE), tl.float32)
        for depth in tl.range(0, k, DEPTH, warp_specialize=SPECIALIZE):
            total = tl.dot(a_tiles.load([row, depth]), b_tiles.load([column, depth]).T, total)
        c_tiles.store([row, column], total.to(tl.float16))


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    queries: tl.tensor,
    keys: tl.tensor,
    SPECIALIZE: tl.constexpr,
) -> None:
    """One head of attention with a running softmax; each program takes one tile of queries."""
    QUERY_TILE: tl.constexpr = 128
    KEY_TILE: tl.constexpr = 64
    HEAD: tl.constexpr = 64
    q_tiles = tl.make_tensor_descriptor(q, [queries, HEAD], [HEAD, 1], [QUERY_TILE, HEAD])
    k_tiles = tl.make_tensor_descriptor(k, [keys, HEAD], [HEAD, 1], [KEY_TILE, HEAD])
    v_tiles = tl.make_tensor_descriptor(v, [keys, HEAD], [HEAD, 1], [KEY_TILE, HEAD])
    out_tiles = tl.make_tensor_descriptor(out, [queries, HEAD], [HEAD, 1], [QUERY_TILE, HEAD])
    row = tl.program_id(0) * QUERY_TILE
    query = q_tiles.load([row, 0])
    peak = tl.full((QUERY_TILE,), float("-inf"), tl.float32)
    mass = tl.zeros((QUERY_TILE,), tl.float32)
    total = tl.zeros((QUERY_TILE, HEAD), tl.float32)
    for key in tl.range(0, keys, KEY_TILE, warp_specialize=SPECIALIZE):
        scores = tl.dot(query, k_tiles.load([key, 0]).T)
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        total = tl.dot(weights.to(tl.float16), v_tiles.load([key, 0]), total * decay[:, None])
        mass = mass * decay + tl.sum(weights, 1)
        peak = new_peak
    out_tiles.store([row, 0], (total / mass[:, None]).to(tl.float16))
