/* The symbols that export.h asks the linker for. */
#include <ts/export.h>

void TS_FLAVOUR_SYMBOL_(void) {}

void TS_RULES_SYMBOL_(void) {}
