/* So that stock SPIN finds the library from this folder. */
#include "../sketch.pml"
