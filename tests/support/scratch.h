#ifndef TESTS_SCRATCH_H
#define TESTS_SCRATCH_H

#include <stdio.h>

/* Use it in place of tmpfile, which under Wine may give two processes the same file. */
FILE *scratch_file(void);

#endif
