/* How a grouped GEMM reuses a tensor map. Warp 0 loads each group's tiles through the map, and overwrites the map
 * between groups, when loads of the group before may still be reading it. GUARD chooses what prevents that.
 *
 *   warpspin check models/examples/map_swap.pml --define GUARD=GROUP_WAIT */
#include "sketch.pml"

#define NOTHING 1
#define GROUP_WAIT 2 /* a bulk-group wait, which may not cover loads that complete on an mbarrier */
#define DRAIN 3      /* waiting until every stage is empty */
#define TWO_MAPS 4   /* alternating between two maps; a group must be at least as long as the ring */
#ifndef GUARD
#define GUARD DRAIN
#endif

#define STAGES 2
#define GROUPS 3
#ifndef GROUP_TILES
#define GROUP_TILES 3
#endif
#define TILE_BYTES 512
#define MAP maps[(GUARD == TWO_MAPS -> group % 2 : 0)]

inline wait_for_room(item) { mbarrier_wait(released[(item) % STAGES], ((item) / STAGES + 1) % 2) }

inline load_group() {
    lanes(LANE(0));
    if
    :: GUARD == GROUP_WAIT -> bulk_commit(); bulk_wait_read(0)
    :: GUARD == DRAIN -> for (stage : 0 .. STAGES - 1) { wait_for_room(group * GROUP_TILES + stage) }
    :: GUARD == NOTHING || GUARD == TWO_MAPS
    fi;
    lanes(ALL);
    sync_warp();
    tensormap_publish(MAP);
    sync_warp();
    tensormap_acquire(MAP);
    lanes(LANE(0));
    for (tile : group * GROUP_TILES .. (group + 1) * GROUP_TILES - 1) {
        wait_for_room(tile);
        mbarrier_arrive_expect(loaded[tile % STAGES], TILE_BYTES);
        tensor_load(tiles[tile % STAGES], loaded[tile % STAGES], MAP)
    }
}

init {
    int stage, group, tile;
    shared_buffers(tiles, STAGES, TILE_BYTES);
    mbarriers(loaded, STAGES);
    mbarriers(released, STAGES);
    tensormaps(maps, 2);

    begin_kernel(90, 2);
    if
    :: warp == 0 ->
        lanes(LANE(0));
        for (stage : 0 .. STAGES - 1) {
            mbarrier_init(loaded[stage], 1);
            mbarrier_init(released[stage], 32)
        };
        lanes(ALL);
        bar_sync(0, 64);
        for (group : 0 .. GROUPS - 1) { load_group() }
    :: else ->
        bar_sync(0, 64);
        for (tile : 0 .. GROUPS * GROUP_TILES - 1) {
            mbarrier_wait(loaded[tile % STAGES], tile / STAGES % 2);
            read(tiles[tile % STAGES]);
            fence_proxy_async();
            mbarrier_arrive(released[tile % STAGES])
        }
    fi;
    end_kernel()
}
