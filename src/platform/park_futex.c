/* Parking on Linux. */
#include "platform/os.h"

#include <errno.h>
#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From <linux/futex.h>, which a musl toolchain need not have. */
enum { FUTEX_WAKE = 1, FUTEX_WAIT_BITSET = 9, FUTEX_PRIVATE = 128, FUTEX_ANY_BIT = -1 };

/* What SYS_futex takes, whatever the width of the C library's time_t. */
typedef struct futex_time {
    long seconds;
    long nanoseconds;
} futex_time;

/* Every failure means "look at the word again", so none is reported, not even through errno. */
static void futex(tsi_atomic32 *word, int operation, unsigned value, const futex_time *deadline)
{
    const int saved_errno = errno;
    syscall(SYS_futex, word, operation | FUTEX_PRIVATE, value, deadline, NULL, FUTEX_ANY_BIT);
    errno = saved_errno;
}

void tsi_os_park(tsi_atomic32 *word, unsigned expected, uint64_t deadline)
{
    const uint64_t seconds = deadline / TSI_SECOND;
    const futex_time time = {(long)seconds, (long)(deadline % TSI_SECOND)};
    futex(word, FUTEX_WAIT_BITSET, expected, seconds > INT32_MAX ? NULL : &time);
}

void tsi_os_unpark_one(tsi_atomic32 *word) { futex(word, FUTEX_WAKE, 1, NULL); }

void tsi_os_unpark_all(tsi_atomic32 *word) { futex(word, FUTEX_WAKE, INT_MAX, NULL); }
