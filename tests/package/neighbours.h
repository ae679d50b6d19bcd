/* Includes ts as a large program might: after headers that define ordinary words, and inside extern "C". */
#ifndef TESTS_NEIGHBOURS_H
#define TESTS_NEIGHBOURS_H

#ifdef _WIN32
#include <windows.h>
#else
#include <X11/Xlib.h>
#include <X11/Xutil.h>
#endif

/* Qt's keywords. */
#define slots
#define signals public
#define emit
#define foreach(variable, container) for (variable : container)
#define forever for (;;)

#ifdef __cplusplus
extern "C" {
#endif
#include <ts/ts.h>
#ifdef __cplusplus
}
#endif

#ifndef slots
#error "ts has undefined a macro of the program's"
#endif

#endif
