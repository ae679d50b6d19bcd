/* The models have no C++ runtime, so the word that says so never changes, and to load it is no step of theirs. */
#ifndef MODEL_EXCEPTIONS_H
#define MODEL_EXCEPTIONS_H

#include_next "platform/exceptions.h"

#define tsi_has_cxx_runtime() false

#endif
