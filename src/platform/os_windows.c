/* os.h on Windows 10 and later. */
#include "platform/os.h"

#include <errno.h>
#include <malloc.h>
#include <process.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <tlhelp32.h>

#define MILLISECOND (TSI_SECOND / 1000)

uint64_t tsi_os_now(void)
{
    LARGE_INTEGER counter;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&counter);
    QueryPerformanceFrequency(&frequency);
    const uint64_t ticks = (uint64_t)counter.QuadPart;
    const uint64_t per_second = (uint64_t)frequency.QuadPart;
    return ticks / per_second * TSI_SECOND + ticks % per_second * TSI_SECOND / per_second;
}

/* Rounded up, or the last part of a millisecond would be a busy loop. */
static DWORD milliseconds_until(uint64_t deadline)
{
    if (deadline == TSI_FOREVER) {
        return INFINITE;
    }
    const uint64_t now = tsi_os_now();
    const uint64_t left = deadline > now ? (deadline - now - 1) / MILLISECOND + 1 : 0;
    return left < INFINITE ? (DWORD)left : INFINITE - 1;
}

void tsi_os_park(tsi_atomic32 *word, unsigned expected, uint64_t deadline)
{
    WaitOnAddress(word, &expected, sizeof expected, milliseconds_until(deadline));
}

void tsi_os_unpark_one(tsi_atomic32 *word) { WakeByAddressSingle(word); }

void tsi_os_unpark_all(tsi_atomic32 *word) { WakeByAddressAll(word); }

/* Looked up by name, since the first releases of Windows 10 lack it. */
static void name_own_thread(const char *name)
{
    typedef HRESULT(WINAPI * describe_fn)(HANDLE, PCWSTR);
    const HMODULE kernel = GetModuleHandleW(L"kernelbase.dll");
    const describe_fn describe =
        kernel ? (describe_fn)(void (*)(void))GetProcAddress(kernel, "SetThreadDescription") : NULL;
    WCHAR wide_name[64];
    if (describe && MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, (int)ARRAYSIZE(wide_name)) > 0) {
        describe(GetCurrentThread(), wide_name);
    }
}

static unsigned __stdcall run_thread(void *argument)
{
    tsi_os_thread *thread = argument;
    name_own_thread(thread->name);
    thread->main(thread);
    return 0;
}

/* A new thread takes the process's affinity mask, not its maker's. */
int tsi_os_thread_start(tsi_os_thread *thread, void (*main)(tsi_os_thread *thread), const char *name)
{
    thread->main = main;
    snprintf(thread->name, sizeof thread->name, "%s", name);
    thread->handle = _beginthreadex(NULL, 0, run_thread, thread, 0, NULL);
    if (thread->handle == 0) {
        return errno != 0 ? errno : EAGAIN;
    }
    return 0;
}

void tsi_os_thread_join(tsi_os_thread *thread)
{
    WaitForSingleObject((HANDLE)thread->handle, INFINITE);
    CloseHandle((HANDLE)thread->handle);
}

void tsi_os_yield(void) { SwitchToThread(); }

int tsi_os_current_cpu(void)
{
    PROCESSOR_NUMBER processor;
    GetCurrentProcessorNumberEx(&processor);
    return processor.Group * MAXIMUM_PROC_PER_GROUP + processor.Number;
}

/* Windows has no signal masks, and a thread inherits no priority. */
tsi_os_traits tsi_os_own_traits(void) { return (tsi_os_traits){0}; }

void tsi_os_adopt_traits(const tsi_os_traits *traits) { (void)traits; }

void tsi_os_add_blocked_signals(tsi_os_traits *traits) { (void)traits; }

unsigned tsi_os_thread_count(void)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    if (snapshot == INVALID_HANDLE_VALUE) {
        return 0;
    }
    unsigned count = 0;
    THREADENTRY32 thread = {.dwSize = sizeof thread};
    for (BOOL found = Thread32First(snapshot, &thread); found; found = Thread32Next(snapshot, &thread)) {
        count += thread.th32OwnerProcessID == GetCurrentProcessId();
    }
    CloseHandle(snapshot);
    return count;
}

/* A mask covers one processor group. A process that spans several has no mask, or a full one. */
static unsigned allowed_cpus(unsigned all_cpus)
{
    DWORD_PTR mask = 0;
    DWORD_PTR system_mask = 0;
    USHORT group = 0;
    USHORT group_count = 1;
    if (!GetProcessGroupAffinity(GetCurrentProcess(), &group_count, &group) && group_count > 1) {
        return all_cpus;
    }
    if (!GetProcessAffinityMask(GetCurrentProcess(), &mask, &system_mask) || mask == 0) {
        return all_cpus;
    }
    unsigned count = 0;
    for (; mask != 0; mask &= mask - 1) {
        count++;
    }
    return count;
}

/* A job, such as a container, caps its processes in ten-thousandths of the whole machine. */
static unsigned job_quota(unsigned all_cpus)
{
    const DWORD capped = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
    JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate = {0};
    if (!QueryInformationJobObject(NULL, JobObjectCpuRateControlInformation, &rate, sizeof rate, NULL) ||
        (rate.ControlFlags & capped) != capped) {
        return all_cpus;
    }
    return (unsigned)((rate.CpuRate * all_cpus + 9999) / 10000);
}

unsigned tsi_os_cpu_count(void)
{
    const unsigned all_cpus = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    const unsigned allowed = allowed_cpus(all_cpus);
    const unsigned quota = job_quota(all_cpus);
    const unsigned count = allowed < quota ? allowed : quota;
    return count > 0 ? count : 1;
}

void tsi_os_lower_thread_priority(void) { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_IDLE); }

void *tsi_os_allocate(size_t size, size_t alignment) { return _aligned_malloc(size, alignment); }

void tsi_os_deallocate(void *memory) { _aligned_free(memory); }

void tsi_os_abort(void)
{
#ifdef _UCRT
    _set_abort_behavior(0, _WRITE_ABORT_MSG);
#else
    _set_error_mode(_OUT_TO_STDERR);
#endif
    abort();
}
