/* Figures that Linux keeps in /proc. */
#ifndef MR_BASE_KERNEL_H
#define MR_BASE_KERNEL_H

#include "millrace/base.h"

/* The numbers that follow `label` in the file; 0 for any that it lacks. */
void mr_kernel_numbers(const char *path, const char *label, uint64_t *numbers, size_t count);

#endif
