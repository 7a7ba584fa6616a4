/* A table is a variable in global memory that has an initializer, and that no thread writes. Its reads conflict with
 * nothing in the launch, so one op for each address says all that there is to say of them. */
#ifndef WARPSPIN_EXTRACT_MACHINE_TABLES_H
#define WARPSPIN_EXTRACT_MACHINE_TABLES_H
#include "extract/machine/machine.h"

/* True if all lanes of a load read one place of a table, and some load has before. They have the value now. */
bool reads_table_again(Step *step);
/* For a write to global memory. If its object has been taken for a table, the run is repeated. */
void note_write_to_table(Machine *machine, uint64_t object_key);

#endif
