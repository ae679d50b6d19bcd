#include "drivers/ts_driver.h"

int main(int argc, char **argv) { return wl_main(&driver_for_ts, argc, argv); }
