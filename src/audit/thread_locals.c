/* A thread's own variables have no history, since only one body at a time runs on the thread.
 *
 * The same goes for memory that is reached through them: a buffer that one points to, or an element that one indexes.
 * Audit cannot see that link. So a strand that has read a pointer there, or any variable that it does not also write,
 * follows the earlier strands that used the thread's variables. That is put off until it matters, when it has a race or
 * starts other work. A counter or a buffer that is itself thread-local therefore hides nothing. */
#include "audit/shadow.h"

#include <link.h>
#include <string.h>

enum { MOST_BLOCKS = 64 };

static TSI_THREAD_LOCAL struct {
    struct {
        uintptr_t begin, end;
    } blocks[MOST_BLOCKS]; /* one for each module */
    size_t count;
    bool is_known; /* A library that was loaded later gets its block when the thread first uses it. */
    uint32_t key;
} own;

static int add_block(struct dl_phdr_info *module, size_t size, void *arg)
{
    (void)size, (void)arg;
    for (size_t i = 0; i < module->dlpi_phnum && own.count < MOST_BLOCKS; i++) {
        if (module->dlpi_phdr[i].p_type == PT_TLS && module->dlpi_tls_data) {
            own.blocks[own.count].begin = (uintptr_t)module->dlpi_tls_data;
            own.blocks[own.count++].end = (uintptr_t)module->dlpi_tls_data + module->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

static void find_blocks(void)
{
    own.count = 0;
    own.is_known = true;
    dl_iterate_phdr(add_block, NULL);
}

void tsi_locals_may_have_grown(void) { own.is_known = false; }

tsi_locality tsi_locality_of(uintptr_t address, uintptr_t *begin, uintptr_t *end)
{
    if (!own.is_known) {
        find_blocks();
    }
    const uintptr_t error_number = (uintptr_t)&errno; /* musl keeps it in no block */
    if (tsi_narrow(address, error_number, error_number + sizeof errno, begin, end)) {
        return TSI_LOCAL_TO_LIBC;
    }
    for (size_t i = 0; i < own.count; i++) {
        if (tsi_narrow(address, own.blocks[i].begin, own.blocks[i].end, begin, end)) {
            return error_number - own.blocks[i].begin < own.blocks[i].end - own.blocks[i].begin ? TSI_LOCAL_TO_LIBC
                                                                                                : TSI_LOCAL;
        }
    }
    return TSI_NOT_LOCAL;
}

/* ---- What a strand does with them ---- */

static void extend(uintptr_t *begin, uintptr_t *end, uintptr_t address, size_t size)
{
    *begin = *end == 0 || address < *begin ? address : *begin;
    *end = address + size > *end ? address + size : *end;
}

static bool holds_a_pointer(uintptr_t address, size_t size)
{
    const uintptr_t lowest = (uintptr_t)1 << 16, highest = (uintptr_t)1 << 48;
    for (; size >= sizeof(uintptr_t); size -= sizeof(uintptr_t), address += sizeof(uintptr_t)) {
        uintptr_t value = 0;
        memcpy(&value, (const void *)address, sizeof value);
        if (value >= lowest && value < highest) {
            return true;
        }
    }
    return false;
}

static void note_thread(tsi_strand *self)
{
    if (self->mirrors[TSI_FOR_THREAD] != &own.key) {
        self->locals = (tsi_local_uses){0};
        tsi_strand_mirror(self, TSI_FOR_THREAD, &own.key);
    }
    self->locals.follows_thread = false; /* others may have run here while it waited */
}

void tsi_local_access(tsi_strand *self, uintptr_t address, size_t size, ts_mode mode)
{
    tsi_local_uses *uses = &self->locals;
    note_thread(self);
    if (mode == TS_MODE_WRITE) {
        extend(&uses->written_begin, &uses->written_end, address, size);
    } else {
        extend(&uses->read_begin, &uses->read_end, address, size);
        uses->has_read_pointer |= holds_a_pointer(address, size);
    }
}

void tsi_local_pointer_read(tsi_strand *self)
{
    note_thread(self);
    self->locals.has_read_pointer = true;
}

bool tsi_strand_follow_thread(tsi_strand *self)
{
    tsi_local_uses *uses = &self->locals;
    const bool has_only_read =
        uses->read_end > uses->written_end || (uses->read_end && uses->read_begin < uses->written_begin);
    if (uses->follows_thread || !(uses->has_read_pointer || has_only_read)) {
        return false;
    }
    uses->follows_thread = true;
    tsi_strand_acquire(self, self->mirrors[TSI_FOR_THREAD]);
    return true;
}
