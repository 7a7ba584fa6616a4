/* ---- Outcomes ----
 *
 * An outcome is a kind of finding, a reason why the verdict is open, or a reason to refuse the model. */

#define OPEN_OTHER_ORDER (KIND_COUNT + 0)
#define OPEN_DATA (KIND_COUNT + 1)
#define OPEN_UNKNOWN (KIND_COUNT + 2)
#define OPEN_INCOMPLETE (KIND_COUNT + 3)
#define REFUSAL_OPERAND (KIND_COUNT + 4)
#define REFUSAL_LANES (KIND_COUNT + 5)
#define REFUSAL_PLACE (KIND_COUNT + 6)
#define REFUSAL_SIZE (KIND_COUNT + 7)
#define REFUSAL_RUNS (KIND_COUNT + 8)
#define REFUSAL_BLOCKS (KIND_COUNT + 9)
#define NO_OUTCOME (KIND_COUNT + 10)

typedef Outcome {
    int kind;
    byte is_warning;
    int op;      /* that fails, or 0 */
    int watched; /* the op that it conflicts with, or 0 */
    int delayed; /* likewise */
    int line;    /* of a statement that is refused */
    byte is_final;
    /* SPIN's verifier sets this on a path that leads nowhere, so it is false in the replay of a trail. */
    byte is_verifier
}
hidden Outcome the_outcome;

inline refuse_model(refusal) {
    the_outcome.kind = (the_outcome.is_final -> the_outcome.kind : refusal);
    the_outcome.is_final = true
}
#define refuse_unless(condition, refusal) if :: (condition) :: else -> refuse_model(refusal) fi
