#include "base/xml.h"
#include "skeleton/warps.h"
#include "skeleton/xml.h"
#include "skeleton/xml/fields.h"
#include "tests/folded.h"
#include "tests/framed.h"
#include "tests/sample_protocols.h"
#include "tests/sample_reports.h"

#define HANDOFF "tests/data/skeleton/handoff.xml"
#define RING "tests/data/skeleton/ring.xml"
#define RELEASED "tests/data/released/6337dc6/skeleton.xml"

static const char *edited_file(const char *path, const char *old, const char *new) {
    g_autoptr(GString) text = g_string_new(read_text(path));
    REQUIRE(g_string_replace(text, old, new, 1) == 1);
    return temp_file("edited.xml", text->str);
}

static const char *edited(const char *old, const char *new) { return edited_file(HANDOFF, old, new); }

static const Skeleton *read_back(Arena *arena, Diag *diag, const char *path) {
    const Skeleton *skeleton = skeleton_read(arena, diag, path);
    REQUIRE(skeleton);
    return skeleton;
}

static uint32_t below(GRand *random, int end) { return (uint32_t)g_rand_int_range(random, 0, end); }

/* Stripes and loose runs, within 4096 bytes either side of the address. */
static void add_random_shape(Arena *arena, GRand *random, Skeleton *skeleton) {
    VEC(Run) runs = {0};
    int64_t offset = -(int64_t)below(random, 100);
    for (uint32_t stripes = 1 + below(random, 4); stripes--;) {
        uint32_t length = 1 + below(random, 16), stride = below(random, 20), shift = below(random, 3);
        Lanes lanes = g_rand_int(random) >> below(random, 32) | 1;
        for (uint32_t count = 1 + below(random, 12); count--; offset += stride, lanes <<= shift)
            VEC_PUSH(arena, runs, (Run){offset, length, lanes});
    }
    skeleton_shape(arena, skeleton, runs.at, runs.count);
}

static Op random_op(GRand *random, const Skeleton *skeleton, const OpForm *form, uint32_t cta, uint32_t time) {
    Op op = form->preset;
    if (g_rand_boolean(random)) {
        op.unit = below(random, UNIT_COUNT);
        if (op.kind == OP_FENCE) op.fence.kind = below(random, FENCE_TCGEN05_AFTER + 1);
        op.mode = MODE_READ + below(random, 3);
        op.space = SPACE_SHARED + below(random, 3);
        op.order = below(random, ORDER_ACQ_REL + 1);
        op.scope = below(random, SCOPE_GPU + 1);
        op.flags = below(random, 2 * IS_VOLATILE);
    }
    op.lanes = g_rand_boolean(random) ? ALL_LANES : g_rand_int(random) | LANE_BIT(below(random, WARP_SIZE));
    op.site = below(random, (int)skeleton->sites.count);
    op.time = time;
    op.cta = cta ^ below(random, 2);
    Field fields[MOST_OP_FIELDS];
    op_fields(form, fields);
    for (const Field *field = fields; field->name; field++)
        if (field->type == FIELD_NUMBER && field->offset > offsetof(Op, address))
            field_store(field, &op, g_rand_int_range(random, (int)MAX(field->low, -3), (int)MIN(field->high, 16) + 1));
    if (op.kind == OP_FAULT || op.kind == OP_STOP) op.fault.index = below(random, (int)skeleton->faults.count);
    op.address = form->has_cta ? 4096 + 8 * below(random, 100) : below(random, 17);
    if (op.space == SPACE_GLOBAL && (op.kind == OP_ACCESS || op.kind == OP_FLAG)) op.address += UINT64_C(1) << 48;
    if (op.kind == OP_ACCESS) op.access.shape = below(random, (int)skeleton->shapes.count);
    if (op.kind == OP_SIGNAL) op.arrival.landed = below(random, 2) * (time + below(random, 2));
    return op;
}

static Skeleton random_skeleton(Arena *arena, GRand *random) {
    Skeleton skeleton = {"_Z1k\"<&>\u00e9",
                         "a b/k.ptx",
                         "grid 4\tblock 64\n",
                         100,
                         2,
                         2,
                         3,
                         2,
                         16384,
                         9000,
                         true,
                         .relied_on = UINT64_C(1) << ASSUME_FRESH_PARITY | UINT64_C(1) << (ASSUMPTION_END - 1)};
    VEC_PUSH(arena, skeleton.sites, sample_site(arena, 7, "bar.sync", "a/k.cu:1>b/k.cu:2>c d.h:0"));
    VEC_PUSH(arena, skeleton.sites, sample_site(arena, 7, "ld", NULL));
    VEC_PUSH(arena, skeleton.sites,
             (Site){70000, "st", arena_copy(arena, &(SourceLine){"k.cu", 3, .function = "_Z1fv"}, sizeof(SourceLine))});
    VEC_PUSH(arena, skeleton.sync_sites, 2);
    VEC_PUSH(arena, skeleton.regions, (Region){"arg0", SPACE_GLOBAL, UINT64_C(1) << 40, UINT64_C(1) << 33});
    VEC_PUSH(arena, skeleton.apart, (Apart){.second = 5});
    skeleton_fault(arena, &skeleton, (Fault){KIND_DEADLOCK, ASSUME_NOTHING, "a < b", 0});
    skeleton_fault(arena, &skeleton, (Fault){KIND_COUNT - 1, ASSUME_EARLY_BYTES, "other", 2});
    for (int i = 0; i < 50; i++) add_random_shape(arena, random, &skeleton);
    for (uint32_t index = 0, time = 0; index < 4; index++) {
        Cta cta = {{index, 1, 2}, index / 2, index < 3, NEW_ARRAY(arena, Warp, 2)};
        cta.warps[0].lanes = ALL_LANES;
        cta.warps[1].lanes = index;
        for (int round = 0; round < 8; round++)
            for (const OpForm *form = op_forms; form->name; form++)
                VEC_PUSH(arena, cta.warps[0].ops, random_op(random, &skeleton, form, index, time += below(random, 2)));
        VEC_PUSH(arena, skeleton.ctas, cta);
    }
    return skeleton;
}

#define SAME(member) (a->member == b->member)
#define SAME_TEXT(member) (g_strcmp0(a->member, b->member) == 0)
#define ASSERT_SAME_ITEMS(first, second, same)                                                                         \
    do {                                                                                                               \
        REQUIRE((first).count == (second).count);                                                                      \
        for (size_t i = 0; i < (first).count; i++) CU_ASSERT(same(&(first).at[i], &(second).at[i]));                   \
    } while (0)

static bool same_op(const Op *a, const Op *b) {
    OpOperands first = op_operands(a);
    OpOperands second = op_operands(b);
    return SAME(kind) && SAME(unit) && SAME(mode) && SAME(space) && SAME(order) && SAME(scope) && SAME(flags) &&
           SAME(lanes) && SAME(site) && SAME(time) && SAME(cta) && SAME(address) &&
           memcmp(&first, &second, sizeof first) == 0;
}
static bool same_frames(const SourceLine *a, const SourceLine *b) {
    if (!a || !b) return a == b;
    return SAME_TEXT(file) && SAME(line) && SAME_TEXT(function) && same_frames(a->caller, b->caller);
}
static bool same_site(const Site *a, const Site *b) {
    return SAME(ptx_line) && SAME_TEXT(opcode) && same_frames(a->source, b->source);
}
static bool same_shape(const Shape *a, const Shape *b) {
    return SAME(count) && memcmp(a->runs, b->runs, a->count * sizeof(Run)) == 0;
}
static bool same_fault(const Fault *a, const Fault *b) {
    return SAME(kind) && SAME(assumption) && SAME_TEXT(message) && SAME(other_site);
}
static bool same_region(const Region *a, const Region *b) {
    return SAME_TEXT(name) && SAME(space) && SAME(address) && SAME(size);
}
static bool same_apart(const Apart *a, const Apart *b) { return SAME(first) && SAME(second); }
static bool same_index(const uint32_t *a, const uint32_t *b) { return *a == *b; }
static bool same_cta(const Cta *a, const Cta *b) {
    for (int warp = 0; warp < 2; warp++) ASSERT_SAME_ITEMS(a->warps[warp].ops, b->warps[warp].ops, same_op);
    return SAME(index[0]) && SAME(index[1]) && SAME(index[2]) && SAME(sm) && SAME(started) && SAME(warps[0].lanes) &&
           SAME(warps[1].lanes);
}

TEST(random_skeletons_survive_the_round_trip_and_fit_the_schema) {
    const XmlFormat format = {"skeleton", SKELETON_VERSION, read_text("skeleton/skeleton.xsd")};
    for (guint32 seed = 0; seed < 5; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Skeleton original = random_skeleton(arena, random);
        const char *path = written(&original);
        const Skeleton *a = &original, *b = skeleton_read(arena, diag, path);
        REQUIRE(b);
        CU_ASSERT(SAME_TEXT(kernel) && SAME_TEXT(ptx_path) && SAME_TEXT(launch) && SAME(arch) && SAME(warps_per_cta) &&
                  SAME(cluster_size) && SAME(resident_clusters) && SAME(ctas_per_sm) && SAME(shared_bytes) &&
                  SAME(shared_for_neighbour) && SAME(cooperative) && SAME(relied_on));
        ASSERT_SAME_ITEMS(a->sites, b->sites, same_site);
        ASSERT_SAME_ITEMS(a->sync_sites, b->sync_sites, same_index);
        ASSERT_SAME_ITEMS(a->shapes, b->shapes, same_shape);
        ASSERT_SAME_ITEMS(a->faults, b->faults, same_fault);
        ASSERT_SAME_ITEMS(a->regions, b->regions, same_region);
        ASSERT_SAME_ITEMS(a->apart, b->apart, same_apart);
        ASSERT_SAME_ITEMS(a->ctas, b->ctas, same_cta);
        g_autoptr(xmlDoc) document = xml_read(diag, &format, path);
        REQUIRE(document);
    }
}

TEST(every_kind_and_unit_has_a_name) {
    bool named[OP_KIND_COUNT] = {0}, accessing[UNIT_COUNT] = {0};
    for (const OpForm *form = op_forms; form->name; form++) {
        named[form->preset.kind] = true;
        accessing[form->preset.unit] |= form->preset.kind == OP_ACCESS;
    }
    for (int kind = 0; kind < OP_KIND_COUNT; kind++) CU_ASSERT(named[kind]);
    for (int unit = 0; unit < UNIT_COUNT; unit++) CU_ASSERT(accessing[unit]);
}

TEST(every_flag_has_a_name_in_the_schema_and_the_docs) {
    Field fields[MOST_OP_FIELDS];
    op_fields(op_forms, fields);
    const Field *flags = fields;
    while (!g_str_equal(flags->name, "flags")) flags++;
    const char *header = read_text("models/ops.h");
    unsigned bit = 0;
    for (; strstr(header, arena_printf(arena, "(1 << %u)", bit)); bit++) {
        const char *name = flags->name_of(bit);
        REQUIRE(name);
        ASSERT_CONTAINS(read_text("skeleton/skeleton.xsd"), arena_printf(arena, "enumeration value=\"%s\"", name));
        ASSERT_CONTAINS(read_text("docs/skeleton.md"), arena_printf(arena, "`%s`", name));
    }
    CU_ASSERT_PTR_NULL(flags->name_of(bit));
}

TEST(a_program_is_written_as_it_was_read) {
    const Skeleton *skeleton = read_back(arena, diag, RING);
    ASSERT_NUMBER(skeleton->shapes.at[0].count, 32);
    ASSERT_NUMBER(skeleton->shapes.at[0].runs[31].offset, 124);
    ASSERT_NUMBER(skeleton->shapes.at[0].runs[31].lanes, LANE_BIT(31));
    ASSERT_NUMBER(skeleton->ctas.at[0].warps[0].ops.count, 6 * 2 + 4 * 2);
    ASSERT_NUMBER(skeleton->ctas.at[0].warps[0].ops.at[2].address, 128);
    ASSERT_TEXT(read_text(written(skeleton)), read_text(RING));
}

TEST(a_program_can_be_edited) {
    ASSERT_NUMBER(RUN_WARPSPIN("check", RING).status, 0);
    Ran ran = RUN_WARPSPIN("check", edited_file(RING, "<bar.wait site=\"33\" id=\"2 + i % 2\"/>", ""));
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_CONTAINS(ran.out, "[barrier_mismatch]");
}

TEST(an_extracted_file_is_as_short_when_written_again) {
    const char *path = temp_path("extracted.xml");
    REQUIRE(
        RUN_WARPSPIN("extract", SSD(early_free), "--block", "384", "--arg", "2=30", "--grid", "2", "-o", path).status ==
        0);
    const char *text = read_text(path);
    ASSERT_CONTAINS(text, "<loop counter=\"i\" rounds=\"30\"");
    ASSERT_CONTAINS(text, "address=\"11296 + 8 * (i % 2)\" parity=\"i / 2 % 2\"");
    ASSERT_CONTAINS(text, "<if test=\"warp == 8\">");
    CU_ASSERT_PTR_NULL(strstr(text, "time="));
    ASSERT_TEXT(read_text(written(read_back(arena, diag, path))), text);
}

static const char *with_ctas(Arena *arena, const char *rest) {
    const char *text = read_text(HANDOFF);
    return temp_file("k.xml", arena_printf(arena, "%.*s%s</skeleton>", (int)(strstr(text, "<cta") - text), text, rest));
}

TEST(a_role_may_have_some_warps_of_some_ctas) {
    const char *role = "<role name=\"odd\" warps=\"0-1\" ctas=\"0 2\" where=\"cta != 2 || warp != 0\">";
    const Skeleton *skeleton = read_back(
        arena, diag,
        with_ctas(arena, arena_printf(arena,
                                      "<cta x='0'/><cta x='1'/><cta x='2'/>%s<loop counter='lane' rounds='5 + cta'>"
                                      "<converge site='30' mask='3 &lt;&lt; lane'/></loop></role>",
                                      role)));
    size_t counts[] = {5, 5, 0, 0, 0, 7};
    EACH_WARP (cta, warp, skeleton)
        ASSERT_NUMBER(warp->ops.count, counts[2 * (cta - skeleton->ctas.at) + (warp - cta->warps)]);
    const char *path = written(skeleton);
    ASSERT_CONTAINS(read_text(path), role);
    ASSERT_CONTAINS(read_text(path), "mask=\"0x3 &lt;&lt; i\"");
    ASSERT_NUMBER(read_back(arena, diag, path)->roles.count, 1);
}

TEST(an_added_op_has_the_site_above_it_and_gets_a_time) {
    const char *path = edited("<ld ", "<!-- new --><mbarrier.init address='8' arrivals='1' lanes='0'/>"
                                      "<mbarrier.complete_tx address='8' count='1' lanes='0-3 8'/><ld ");
    const Op *op = &read_back(arena, diag, path)->ctas.at[0].warps[1].ops.at[3];
    ASSERT_NUMBER(op->kind, OP_SIGNAL);
    ASSERT_NUMBER(op->time, 6);
    ASSERT_NUMBER(op->arrival.landed, 7);
    ASSERT_NUMBER(op->site, 1);
    ASSERT_NUMBER(op->lanes, 0x10f);
}

TEST(in_a_file_with_times_an_op_has_that_of_the_one_before) {
    const Warp *warps = read_back(arena, diag, edited("<st ", "<st time='9' "))->ctas.at[0].warps;
    ASSERT_NUMBER(VEC_LAST(warps[0].ops).time, 9);
    ASSERT_NUMBER(VEC_LAST(warps[1].ops).time, 0);
}

#define FLAG(mode, time) "<flag site='30' address='64' bytes='4' mode='" #mode "' time='" #time "'/>"
#define TWO_WARPS(first, second) "<cta x='0'><warp index='0'>" first "</warp><warp index='1'>" second "</warp></cta>"

TEST(the_times_of_flags_alone_order_the_rest) {
    const char *path =
        with_ctas(arena, TWO_WARPS(FLAG(read, 20) "<converge/>", "<converge site='30'/>" FLAG(write, 10)));
    const Skeleton *skeleton = read_back(arena, diag, path);
    const Warp *warps = skeleton->ctas.at[0].warps;
    ASSERT_NUMBER(warps[1].ops.at[1].time, 2);
    ASSERT_NUMBER(warps[0].ops.at[1].time, 4);
    const char *text = read_text(written(skeleton));
    ASSERT_CONTAINS(text, "mode=\"write\" time=\"1\"");
    CU_ASSERT_PTR_NULL(strstr(text, "<converge site=\"30\" time"));
}

TEST(flags_keep_times_that_no_run_can_follow) {
    const char *path =
        with_ctas(arena, TWO_WARPS("<bar.arrive site='30' id='0' threads='0'/><bar.wait id='0'/>" FLAG(read, 10),
                                   FLAG(write, 20) "<bar.arrive id='0' threads='0'/>"));
    const Warp *warps = read_back(arena, diag, path)->ctas.at[0].warps;
    ASSERT_NUMBER(VEC_LAST(warps[0].ops).time, 10);
    ASSERT_NUMBER(warps[1].ops.at[0].time, 20);
}

TEST(an_order_that_a_run_would_not_find_is_written) {
    const char *path = with_ctas(arena, TWO_WARPS("<converge site='30' time='2'/>", "<converge site='30' time='1'/>"));
    ASSERT_CONTAINS(read_text(written(read_back(arena, diag, path))), "time=\"2 - warp\"");
}

TEST(the_attributes_of_version_1_get_the_names_of_their_meanings) {
    const char *path = protocol_file(arena, "old.xml",
                                     LOAD " count='2' tag='3' bytes='9';"
                                          "tcgen05.mma shape='0' address='0' tag='5';"
                                          "flag address='64' bytes='4' count='1' tag='6' flags='commuting';"
                                          "flag address='64' bytes='4' count='-1' tag='7' flags='spinning';"
                                          "mbarrier.arrive address='8' arrivals='2' bytes='16' tag='1';"
                                          "setmaxnreg take='-8';"
                                          "fence order='acq_rel' scope='gpu';"
                                          "fence fence='proxy_async' count='1' order='acq_rel';"
                                          "mbarrier.arrive address='8' arrivals='4294967264'");
    const char *text = read_text(written(read_back(arena, diag, path)));
    const char *const lines[] = {"<ld site=\"1\" shape=\"0\" address=\"0\" likeness=\"3\" unused_for=\"2\"",
                                 "<tcgen05.mma site=\"2\" shape=\"0\" address=\"0\" pipe=\"5\"",
                                 "<flag site=\"3\" address=\"64\" bytes=\"4\" age=\"1\" addend=\"6\"",
                                 "<flag site=\"4\" address=\"64\" bytes=\"4\" excess=\"7\"",
                                 "<mbarrier.arrive site=\"5\" address=\"8\" count=\"2\" bytes=\"16\"",
                                 "<setmaxnreg site=\"6\" taken=\"-8\"",
                                 "<fence site=\"7\" order=\"acq_rel\" scope=\"gpu\" flags=\"sequential\"",
                                 "<fence.proxy.async site=\"8\" order=\"acq_rel\"/>",
                                 "<mbarrier.arrive site=\"9\" address=\"8\" count=\"-32\""};
    for (size_t index = 0; index < LENGTH(lines); index++) ASSERT_CONTAINS(text, lines[index]);
}

TEST(a_full_fence_of_version_2_is_not_sequential) {
    const Skeleton *skeleton = read_back(arena, diag, edited("<ld ", "<fence order='acq_rel' scope='gpu'/><ld "));
    ASSERT_NUMBER(skeleton->ctas.at[0].warps[1].ops.at[2].flags, 0);
}

TEST(a_released_file_becomes_a_program_with_the_same_findings) {
    const Skeleton *old = read_back(arena, diag, RELEASED);
    assert_survives_writing(arena, old);
    const char *path = written(old);
    ASSERT_CONTAINS(read_text(path), "<loop ");
    Ran ran = RUN_WARPSPIN("check", path);
    ASSERT_NUMBER(ran.status, 1);
    ASSERT_TEXT(ran.out, RUN_WARPSPIN("check", RELEASED).out);
}

TEST(line_ends_and_a_byte_order_mark_change_nothing) {
    g_autoptr(GString) text = g_string_new(read_text(RING));
    g_string_replace(text, "\n", "\r\n\t", 0);
    const char *path = temp_file("caf\u00e9 1%20.xml", g_string_prepend(text, "\uFEFF")->str);
    ASSERT_TEXT(xml_root_name(arena, path), "skeleton");
    const Skeleton *skeleton = skeleton_read(arena, diag, path);
    REQUIRE(skeleton);
    ASSERT_TEXT(read_text(written(skeleton)), read_text(RING));
    CU_ASSERT_PTR_NULL(xml_root_name(arena, temp_file("k.ptx", ".version 8.0\n")));
}

TEST(a_bad_edit_is_refused_at_its_line) {
    static const struct {
        const char *old, *new, *error;
    } edits[] = {
        {"version=\"2\" ", "version=\"3\" ", ":2: error: <skeleton> has version 3, but"},
        {"<skeleton ", "<!DOCTYPE s [<!ENTITY e SYSTEM 'other.xml'>]><skeleton ", ":2: error: a DOCTYPE"},
        {"<skeleton ", "<launch ", ":2: error: <launch> is not <skeleton>"},
        {"warps_per_cta=\"2\"", "warps_per_cta=\"33\"", "takes a number from 1 to 32"},
        {"arch=", "cluster_size=\"2\" arch=", "needs one or more whole clusters of 2"},
        {"arch=", "relied_on=\"luck\" arch=", "takes any of none, remote-arrive-scope"},
        {"<site id=\"33\"", "<site id=\"30\"", ":8: error: <site> repeats the id \"30\""},
        {"file=\"handoff.cu\"", "file=\"x\"", ":6: error: <source> has file=\"x\", but no <file>"},
        {"count=\"32\"", "count=\"33\"", ":15: error: <run> leaves a run with no lanes"},
        {"count=\"32\"", "count=\"4000000000\"", "past the limit of"},
        {"stride=\"4\"", "stride=\"1000000000000000000\"", "reaches too far"},
        {"</shape>", "<run length='1'/></shape>", "runs go by offset"},
        {"<warp index=\"1\">", "<warp index=\"2\">", ":23: error: <warp> has index=\"2\""},
        {"<warp index=\"1\">", "<warp index=\"0\">", "repeats the index 0"},
        {"<warp index=\"1\">", "<warp index='1' lanes='0'><converge site='30' lanes='1'/>", "that its warp lacks"},
        {"<st site=\"30\"", "<st", ":19: error: <st> needs the attribute site"},
        {"<st site=\"30\"", "<st site=\"31\"", "no <site> before it has that id"},
        {"shape=\"0\" address", "shape=\"1\" address", "no <shape> before it has that id"},
        {"shape=\"0\" address=\"0\"", "shape='0' address='1048452'", ":19: error: <st> lies outside its memory"},
        {"shape=\"0\" address=\"0\"", "shape='0' address='0xffffffffffffffc0' space='global'", "outside its memory"},
        {"shape=\"0\" address=\"0\"", "shape='0' address='65500' space='tmem'", "outside its memory"},
        {"<st ", "<st cta='1' ", "names a CTA of another cluster"},
        {"<st ", "<st cta='1' space='global' ", ":19: error: there is no CTA 1"},
        {"<st ", "<st lanes='' ", "has no lanes"},
        {"<st ", "<st lanes='3-32' ", "takes lanes from 0 to 31"},
        {"<st ", "<st colour='red' ", "<st> has no attribute colour"},
        {"<st ", "<store ", "<store> is not an op"},
        {"id=\"0\"/>", "id=\"17\"/>", "needs an id from 0 to 15"},
        {"<ld ", "<converge time='2'/><ld time='1' ", ":26: error: <ld> has time 1, after an op of time 2"},
        {"<st ", "<st tag='1' ", "<st> has no attribute tag"},
        {"<st ", "<st lanes='1' mask='2' ", "has both lanes and mask"},
        {"</cta>", "</cta><role warps='1'><converge site='30'/></role>", "has a warp that has its ops already"},
        {"<ld ", "<mbarrier.wait address='8' parity='2'/><ld ", "takes a number from 0 to 1"},
        {"<ld ", "<mbarrier.init address='4' arrivals='1'/><ld ", "a multiple of 8"},
        {"<ld ", "<mbarrier.inval address='1048576'/><ld ", "lies outside its memory"},
        {"<ld ", "<tcgen05.alloc column='256' columns='512'/><ld ", "goes past column 511"},
        {"<ld ", "<trap fault='0'/><ld ", "no <fault> before it"},
        {"<ld ", "<converge><converge/></converge><ld ", "does not belong in an op"},
        {"<ld ", "ld ", "text outside a tag"},
        {"</skeleton>", "", ":30: error: "},
    };
    for (size_t i = 0; i < LENGTH(edits); i++) {
        *diag = (Diag){0};
        CU_ASSERT_PTR_NULL(skeleton_read(arena, diag, edited(edits[i].old, edits[i].new)));
        ASSERT_CONTAINS(diag->text, edits[i].error);
    }
}

TEST(a_bad_program_is_refused_at_its_line) {
    g_autoptr(GString) ifs = g_string_new(NULL);
    for (int depth = 0; depth < 100; depth++) g_string_append(ifs, "<if test='1'>");
    const char *rounds = "rounds=\"6\"";
    const char *const edits[][3] = {
        {rounds, "", ":20: error: <loop> needs the attribute rounds"},
        {rounds, "rounds='i'", "has rounds=\"i\", which has the unknown variable 'i'"},
        {rounds, "rounds='warp - 1'", "has rounds -1, but"},
        {rounds, "rounds='2000000000'", ":20: error: <loop> takes the program past the limit of 1073741824 steps"},
        {rounds, "rounds='20000000'", "past the limit of 33554432 ops"},
        {"counter=\"i\"", "counter='warp'", "the counter warp, which is in use"},
        {"counter=\"i\"", "counter='2 b'", "but that takes a name"},
        {"i >= 2", "i >=", "which needs a number or a variable at its end"},
        {"i >= 2", "4 / (3 - i)",
         ":21: error: <if> has a formula in test that divides by zero (CTA 0, warp 0, round 3)"},
        {"128 * (i % 2)", "0x7fffffffffffffff + 1", "a formula in address that overflows"},
        {"128 * (i % 2)", "128 - 64 * i", ":25: error: <st> lies outside its memory (CTA 0, warp 0, round 3)"},
        {"threads=\"64\"", "threads='2 - i'", "has threads -1, but that takes a number from 0"},
        {"shape=\"0\" address", "shape='i' address", "has shape 1, but no <shape> before it has that id"},
        {"<st ",
         "<loop rounds='1'><loop rounds='1'><loop rounds='1'><loop rounds='1'><loop rounds='1'><loop rounds='1'><st ",
         "limit of 6 loops"},
        {"<if ", ifs->str, "nested deeper than the limit of 64"},
        {"warps=\"1\"", "warps='2'", "needs one or more warps from 0 to 1"},
        {"warps=\"1\"", "warps='0-1'", "has a warp that has its ops already"},
        {"warps=\"1\"", "warps='1' ctas='1'", "takes rising ranges of the 1 CTAs above it"},
        {"<cta x=\"0\"/>", "", "must come after its CTAs"},
    };
    for (size_t i = 0; i < LENGTH(edits); i++) {
        *diag = (Diag){0};
        CU_ASSERT_PTR_NULL(skeleton_read(arena, diag, edited_file(RING, edits[i][0], edits[i][1])));
        ASSERT_CONTAINS(diag->text, edits[i][2]);
    }
}

TEST(lanes_that_take_no_part_may_reach_outside) {
    const char *path = edited("shape=\"0\" address=\"0\"", "shape='0' address='1048572' lanes='0'");
    CU_ASSERT_PTR_NOT_NULL(skeleton_read(arena, diag, path));
}
