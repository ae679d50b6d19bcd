/* A module's tsi_copy is found from its headers: by a section of its own in Mach-O, and by a note in ELF. */
#include "platform/modules.h"

#include "platform/compiler.h"
#include "platform/copies.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef __APPLE__

#include <mach-o/dyld.h>

/* From <mach-o/getsect.h>, which not every toolchain has. */
uint8_t *getsectiondata(const struct mach_header_64 *header, const char *segment, const char *section,
                        unsigned long *size);

#define MARK "__ts_copy_1"

__attribute__((used, section("__DATA," MARK))) tsi_copy tsi_this_copy;

void tsi_each_module(tsi_module_visitor *visitor)
{
    for (uint32_t i = 0; i < _dyld_image_count(); i++) {
        const struct mach_header_64 *header = (const void *)_dyld_get_image_header(i);
        unsigned long size = 0;
        if (header) {
            visitor->visit(visitor, &(tsi_module){header->filetype == MH_EXECUTE ? NULL : _dyld_get_image_name(i),
                                                  (void *)getsectiondata(header, "__DATA", MARK, &size)});
        }
    }
}

#else

#include <link.h>

#define MARK "ts.copy.1"

__attribute__((used)) tsi_copy tsi_this_copy;

/* The note holds the distance to the copy, which needs no relocation at load. */
__asm__(".pushsection .note.ts, \"a\", %note\n"
        ".p2align 2\n"
        ".long 2f - 1f, 4, 0\n"
        "1: .asciz \"" MARK "\"\n"
        "2: .p2align 2\n"
        ".long tsi_this_copy - .\n"
        ".popsection\n");

typedef struct note {
    uint32_t name_size;
    uint32_t value_size;
    uint32_t type;
    char name[];
} note;

static uintptr_t round_up(uintptr_t address, size_t alignment) { return (address + alignment - 1) & ~(alignment - 1); }

static tsi_copy *copy_in_notes(uintptr_t at, uintptr_t end, size_t alignment)
{
    while (at + sizeof(note) <= end) {
        const note *each = (const note *)at;
        const uintptr_t value = round_up((uintptr_t)each->name + each->name_size, alignment);
        at = round_up(value + each->value_size, alignment);
        if (at <= end && each->name_size == sizeof MARK && memcmp(each->name, MARK, sizeof MARK) == 0) {
            return (tsi_copy *)(value + (uintptr_t)*(const int32_t *)value);
        }
    }
    return NULL;
}

typedef struct tour {
    tsi_module_visitor *visitor;
    bool is_past_program; /* which comes first */
} tour;

static int visit_module(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    tour *self = argument;
    tsi_module module = {.library = self->is_past_program ? info->dlpi_name : NULL};
    self->is_past_program = true;
    for (size_t i = 0; i < info->dlpi_phnum && !module.copy; i++) {
        if (info->dlpi_phdr[i].p_type == PT_NOTE) {
            const uintptr_t begin = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
            module.copy =
                copy_in_notes(begin, begin + info->dlpi_phdr[i].p_memsz, info->dlpi_phdr[i].p_align == 8 ? 8 : 4);
        }
    }
    self->visitor->visit(self->visitor, &module);
    return 0;
}

void tsi_each_module(tsi_module_visitor *visitor) { dl_iterate_phdr(visit_module, &(tour){.visitor = visitor}); }

#endif

typedef struct survey {
    tsi_module_visitor visitor;
    const char *own_library;
    bool other_has_scheduler;
} survey;

static void note_module(tsi_module_visitor *visitor, const tsi_module *module)
{
    survey *self = TSI_CONTAINER(visitor, survey, visitor);
    if (module->copy == &tsi_this_copy) {
        self->own_library = module->library;
    } else if (module->copy) {
        self->other_has_scheduler |= tsi_load(&module->copy->scheduled_process) == (size_t)getpid();
    }
}

static survey take_survey(void)
{
    survey self = {.visitor = {note_module}};
    tsi_each_module(&self.visitor);
    return self;
}

const char *tsi_own_library_path(void) { return take_survey().own_library; }

void tsi_os_announce_scheduler(bool is_running)
{
    tsi_store(&tsi_this_copy.scheduled_process, is_running ? (size_t)getpid() : 0);
}

bool tsi_os_other_copy_has_scheduler(void) { return take_survey().other_has_scheduler; }

tsi_module_name tsi_os_own_library(void)
{
    tsi_module_name name = {""};
    const char *path = tsi_own_library_path();
    if (path) {
        const char *slash = strrchr(path, '/');
        (void)snprintf(name.text, sizeof name.text, "%s", slash ? slash + 1 : path);
    }
    return name;
}
