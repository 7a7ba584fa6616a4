/* The version of the program. Each stored format has a number of its own. */
#ifndef WARPSPIN_BASE_VERSION_H
#define WARPSPIN_BASE_VERSION_H

#define WARPSPIN_VERSION "0.1.0"

#endif
