// A kernel for each pass of an energy and of the minimisers' updates.
#include "energies_gen.cuh"
#include "launched_pass.cuh"

FOR_EACH_PASS(PASS_KERNEL)
