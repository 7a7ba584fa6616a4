/* PTX beyond these limits is refused. */
#ifndef WARPSPIN_EXTRACT_PTX_BOUNDS_H
#define WARPSPIN_EXTRACT_PTX_BOUNDS_H

enum {
    PTX_MAX_FILE_MIB = 256,
    PTX_MAX_INITIALIZED_MIB = 256, /* all variables with an initializer together */
    PTX_MAX_VARIABLE_GIB = 1024,
    PTX_MAX_NESTING = 100,
    PTX_MAX_DIMENSIONS = 16,
    PTX_MAX_RANGED_LABELS = 1 << 20, /* named by ranges (L<8>) in all .branchtargets together */
};

#endif
