/* The machine that the library runs on during an execution. */
#ifndef MODEL_MACHINE_H
#define MODEL_MACHINE_H

/* Runs a model in what looks to it like a new process, and fails if it leaks. */
void machine_run(void (*model)(void));

#endif
