/* The list of unreleased handles. */
#ifndef TSI_HANDLES_H
#define TSI_HANDLES_H

#include <stdio.h>

size_t tsi_dump_handles(FILE *stream);

#endif
