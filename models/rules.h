/* Small rules of the memory model that rules.inc and the C code both use. `first` and `second` have the `mode`, `flags`
 * and `likeness` of an access. */
#ifndef WARPSPIN_MODELS_RULES_H
#define WARPSPIN_MODELS_RULES_H

#define HAS_FLAG(access, flag) ((access.flags & (flag)) != 0)

/* [PTX ISA, Async proxy] */
#define USES_ASYNC_PROXY(unit) (unit != UNIT_THREAD && unit != UNIT_CP_ASYNC && unit != UNIT_ST_ASYNC)

/* Writes of one value, or updates that commute. */
#define ARE_ALIKE(first, second) (first.likeness != 0 && first.likeness == second.likeness)

/* Whichever of the two comes first, the reader gets a value that will do. */
#define DOES_NOT_MIND(reader, writer)                                                                                  \
    (reader.mode == MODE_READ &&                                                                                       \
     (HAS_FLAG(reader, IS_POLL) || (!HAS_FLAG(reader, IS_DATA) && writer.mode == MODE_UPDATE)))

#define WRITE_APART(first, second) (first.mode != MODE_READ && second.mode != MODE_READ && !ARE_ALIKE(first, second))
#define EITHER_HAS(first, second, flag) (HAS_FLAG(first, flag) || HAS_FLAG(second, flag))
#define ARE_FLAGS(first, second)                                                                                       \
    (!EITHER_HAS(first, second, IS_DATA) && !(EITHER_HAS(first, second, IS_SIGNAL) && WRITE_APART(first, second)))
#define COMMUTE(first, second) (first.mode == MODE_UPDATE && second.mode == MODE_UPDATE && ARE_ALIKE(first, second))

/* Morally strong accesses are no data race [PTX ISA, Conflict and Data-races], but only these are meant to race. */
#define MAY_GO_UNORDERED(first, second)                                                                                \
    (ARE_FLAGS(first, second) || COMMUTE(first, second) || DOES_NOT_MIND(first, second) || DOES_NOT_MIND(second, first))

#endif
