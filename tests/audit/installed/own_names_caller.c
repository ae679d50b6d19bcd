/* Calls a function that own_names.c defines. */
int send(double half);

int send_from_elsewhere(void) { return send(3.0); }
