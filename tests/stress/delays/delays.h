/* Included ahead of each of the library's files, to put a random delay before every atomic step. */
#ifndef STRESS_DELAYS_H
#define STRESS_DELAYS_H

#include "platform/os.h"

void delay_at_random(void);

#define tsi_load(...) (delay_at_random(), tsi_load(__VA_ARGS__))
#define tsi_load_acquire(...) (delay_at_random(), tsi_load_acquire(__VA_ARGS__))
#define tsi_store(...) (delay_at_random(), tsi_store(__VA_ARGS__))
#define tsi_store_release(...) (delay_at_random(), tsi_store_release(__VA_ARGS__))
#define tsi_add(...) (delay_at_random(), tsi_add(__VA_ARGS__))
#define tsi_subtract(...) (delay_at_random(), tsi_subtract(__VA_ARGS__))
#define tsi_cas(...) (delay_at_random(), tsi_cas(__VA_ARGS__))
#define tsi_load32(...) (delay_at_random(), tsi_load32(__VA_ARGS__))
#define tsi_load32_acquire(...) (delay_at_random(), tsi_load32_acquire(__VA_ARGS__))
#define tsi_store32(...) (delay_at_random(), tsi_store32(__VA_ARGS__))
#define tsi_store32_release(...) (delay_at_random(), tsi_store32_release(__VA_ARGS__))
#define tsi_add32(...) (delay_at_random(), tsi_add32(__VA_ARGS__))
#define tsi_cas32(...) (delay_at_random(), tsi_cas32(__VA_ARGS__))
#define tsi_os_park(...) (delay_at_random(), tsi_os_park(__VA_ARGS__))
#define tsi_os_unpark_one(...) (delay_at_random(), tsi_os_unpark_one(__VA_ARGS__))

/* On a busy machine a background thread would set the pace of every round. */
#define tsi_os_lower_thread_priority() ((void)0)

#endif
