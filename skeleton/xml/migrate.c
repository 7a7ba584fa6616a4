/* Version 1 has no programs: it lists each warp's ops, as version 2 still may. Its ops differ in two ways.
 *
 * Any op could have a `count`, `bytes`, a `tag` and a `fence`, whose meaning depended on its kind. Each now has the
 * name of that meaning, and is dropped where it had none.
 *
 * It wrote fence.sc as acq_rel, and gave both the strength of the former. */
#include "skeleton/xml/migrate.h"

static void rename_attribute(XmlElement *element, const char *old, const char *new) {
    XmlAttribute *attribute = xml_find(element, old);
    if (attribute) attribute->name = new;
}

static bool is_by_tensor_core(const OpForm *form, XmlElement *element) {
    const XmlAttribute *unit = xml_find(element, "unit");
    return unit ? g_str_equal(unit->value, "tensor_core") : form->preset.unit == UNIT_TENSOR_CORE;
}

static void migrate_flag(XmlElement *element) {
    const XmlAttribute *flags = xml_find(element, "flags");
    rename_attribute(element, "tag", flags && strstr(flags->value, "commuting") ? "addend" : "excess");
    /* A negative age counted as none. */
    const XmlAttribute *count = xml_find(element, "count");
    if (count && *count->value != '-') rename_attribute(element, "count", "age");
}

/* A cp.async.mbarrier.arrive first raises the pending count. That negative number of arrivals was written unsigned. */
static void migrate_arrivals(Arena *arena, XmlElement *element) {
    XmlAttribute *arrivals = xml_find(element, "arrivals");
    guint64 wrapped;
    if (arrivals &&
        g_ascii_string_to_unsigned(arrivals->value, 10, UINT32_MAX - WARP_SIZE + 1, UINT32_MAX, &wrapped, NULL))
        arrivals->value = arena_printf(arena, "%d", (int32_t)wrapped);
    rename_attribute(element, "arrivals", "count");
}

void migrate_attributes(Arena *arena, const OpForm *form, XmlElement *element) {
    OpKind kind = form->preset.kind;
    bool is_arrival = kind == OP_ARRIVE || kind == OP_SIGNAL;
    if (kind == OP_ACCESS) {
        rename_attribute(element, "tag", is_by_tensor_core(form, element) ? "pipe" : "likeness");
        rename_attribute(element, "count", "unused_for");
    }
    if (kind == OP_FLAG) migrate_flag(element);
    if (kind == OP_FENCE) rename_attribute(element, "fence", "kind");
    if (kind == OP_REGISTERS) rename_attribute(element, "take", "taken");

    xml_take(element, "count");
    xml_take(element, "tag");
    xml_take(element, "fence");
    if (kind != OP_FLAG && !is_arrival) xml_take(element, "bytes");

    if (is_arrival) migrate_arrivals(arena, element);
}

void migrate_op(Op *op) {
    if (op->kind == OP_FENCE && op->fence.kind == FENCE_MEMORY && op->order == ORDER_ACQ_REL)
        op->flags |= IS_SEQUENTIAL;
}
