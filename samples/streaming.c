/* Assets load across frames. Each load is one straight-line task: it asks a device for bytes, waits
 * for a signal, decodes a slice each frame, and publishes. While it waits, it occupies no worker.
 *
 * The main loop plays the device. A real one would trigger the signal from its completion callback. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ts/ts.h>

enum { ASSETS = 5, SLICES = 4, SLICE_BYTES = 256, STALLED_ASSET = 2, GIVE_UP_FRAME = 6 };

typedef struct Device {
    bool requested[ASSETS];
} Device;

typedef struct Library {
    unsigned checksum[ASSETS]; /* 0: not loaded */
} Library;

TS_DECLARE_GUARDED(Device);
TS_DECLARE_GUARDED(Library);

typedef struct Load {
    unsigned asset;
    TS_GUARDED(Device) device;
    TS_GUARDED(Library) library;
    ts_gate *frames;
    ts_signal *arrived;
    unsigned char bytes[SLICES][SLICE_BYTES]; /* the device's until `arrived`, and then the task's */
    unsigned checksum;
} Load;

TS_BODY(request, TS_OUT(Device, device)) { device->requested[((const Load *)arg)->asset] = true; }

TS_BODY(publish, TS_OUT(Library, library))
{
    const Load *load = arg;
    library->checksum[load->asset] = load->checksum;
}

static ts_status read_bytes(Load *load)
{
    ts_status status = ts_access(TS_CALL(request, load->device), load, NULL);
    if (status == TS_OK) {
        ts_task *arrival = ts_signal_task(load->arrived);
        status = ts_await_for(arrival, &(ts_wait_options){.token = ts_current_token()});
        ts_task_release(arrival);
    }
    /* TS_PENDING says that the token stopped the wait. */
    return status == TS_PENDING ? TS_CANCELLED : status;
}

/* It holds no object while it waits, so the frame is never held up. */
static void load_asset(void *arg)
{
    Load *load = arg;
    ts_status status = read_bytes(load);
    for (size_t slice = 0; status == TS_OK && slice < SLICES; slice++) {
        for (size_t i = 0; i < SLICE_BYTES; i++) {
            load->checksum += load->bytes[slice][i];
        }
        status = ts_cancelled() ? TS_CANCELLED : ts_gate_next(load->frames);
    }
    ts_fail(status == TS_OK ? ts_access(TS_CALL(publish, load->library), load, NULL) : status);
}

/* Completes one read a frame, and never that of the stalled asset. */
TS_BODY(service, TS_OUT(Device, device))
{
    Load *loads = arg;
    for (unsigned asset = 0; asset < ASSETS; asset++) {
        if (device->requested[asset] && asset != STALLED_ASSET) {
            device->requested[asset] = false;
            memset(loads[asset].bytes, (int)asset + 1, sizeof loads[asset].bytes);
            ts_signal_trigger(loads[asset].arrived);
            return;
        }
    }
}

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "streaming: %s\n", ts_error_message());
        _Exit(EXIT_FAILURE);
    }
}

static void run_frames(Load loads[], ts_task *const tasks[], ts_token *stalled)
{
    ts_clock *vsync = ts_clock_create(TS_MILLISECONDS(2), NULL);
    require(vsync != NULL);
    for (int frame = 0, finished = 0; finished < ASSETS; frame++) {
        require(ts_access(TS_CALL(service, loads->device), loads, NULL) == TS_OK);
        if (frame == GIVE_UP_FRAME) {
            ts_token_cancel(stalled);
        }
        ts_gate_open(loads->frames);
        ts_clock_wait(vsync);
        while (finished < ASSETS && ts_poll(tasks[finished]) != TS_PENDING) {
            finished++;
        }
    }
    ts_clock_destroy(vsync);
}

int main(void)
{
    require(ts_scheduler_create(NULL) == TS_OK);
    const TS_GUARDED(Device) device = TS_CREATE(Device, NULL);
    const TS_GUARDED(Library) library = TS_CREATE(Library, NULL);
    ts_gate *frames = ts_gate_create(NULL);
    require(device.object && library.object && frames);

    Load loads[ASSETS];
    ts_token *tokens[ASSETS];
    ts_task *tasks[ASSETS];
    for (unsigned i = 0; i < ASSETS; i++) {
        loads[i] = (Load){.asset = i, .device = device, .library = library, .frames = frames};
        loads[i].arrived = ts_signal_create(NULL);
        tokens[i] = ts_token_create();
        require(loads[i].arrived && tokens[i]);
        tasks[i] = ts_launch(load_asset, &loads[i], &(ts_task_options){.name = "load_asset", .token = tokens[i]});
        require(tasks[i] != NULL);
    }
    run_frames(loads, tasks, tokens[STALLED_ASSET]);

    const Library loaded = *TS_GUARD_READ(Library, library);
    ts_guard_end();
    bool ok = true;
    for (unsigned i = 0; i < ASSETS; i++) {
        const ts_status status = ts_join(tasks[i]);
        printf("asset %u: %s, checksum %u\n", i, ts_status_name(status), loaded.checksum[i]);
        ok = ok && status == (i == STALLED_ASSET ? TS_CANCELLED : TS_OK);
        ok = ok && loaded.checksum[i] == (i == STALLED_ASSET ? 0 : (i + 1) * SLICES * SLICE_BYTES);
        ts_token_release(tokens[i]);
        ts_signal_release(loads[i].arrived);
    }
    puts(ok ? "ok" : "FAILED");

    ts_gate_destroy(frames);
    ts_guarded_destroy(device.object);
    ts_guarded_destroy(library.object);
    ts_scheduler_destroy();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
