#include "platform/image.h"
#include "platform/process.h"

#ifdef __APPLE__
#include <dlfcn.h>
#include <mach-o/dyld.h>
uint8_t *getsegmentdata(const struct mach_header_64 *header, const char *segment, unsigned long *size); /* getsect.h */
#else
#include <link.h>
#endif

tsi_image tsi_lasting_image;

#ifdef __APPLE__

TSI_BEFORE_MAIN(tsi_find_lasting_image)
{
    Dl_info own = {0};
    const struct mach_header_64 *header = TSI_IS_SHARED                      ? (const void *)_dyld_get_image_header(0)
                                          : dladdr(&tsi_lasting_image, &own) ? own.dli_fbase
                                                                             : NULL;
    unsigned long size = 0;
    const uint8_t *text = header ? getsegmentdata(header, "__TEXT", &size) : NULL;
    tsi_lasting_image = (tsi_image){(uintptr_t)text, size};
}

#else

/* The program comes first. */
static int consider(struct dl_phdr_info *image, size_t info_size, void *unused)
{
    static const char own_constant = 1;
    (void)info_size, (void)unused;
    uintptr_t begin = UINTPTR_MAX;
    uintptr_t end = 0;
    for (size_t i = 0; i < image->dlpi_phnum; i++) {
        const uintptr_t first = image->dlpi_addr + image->dlpi_phdr[i].p_vaddr;
        const uintptr_t last = first + image->dlpi_phdr[i].p_memsz;
        if (image->dlpi_phdr[i].p_type == PT_LOAD && !(image->dlpi_phdr[i].p_flags & PF_W)) {
            begin = first < begin ? first : begin;
            end = last > end ? last : end;
        }
    }
    const bool lasts = TSI_IS_SHARED || (begin <= (uintptr_t)&own_constant && (uintptr_t)&own_constant < end);
    if (lasts && begin < end) {
        tsi_lasting_image = (tsi_image){begin, end - begin};
    }
    return lasts;
}

TSI_BEFORE_MAIN(tsi_find_lasting_image) { dl_iterate_phdr(consider, NULL); }

#endif
