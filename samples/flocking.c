/* A flock, by gather and apply. Each bird looks for neighbours among the birds after it, and a pair
 * steers both of its members. The pairs change every frame, so there is nothing to colour. While the
 * messages are gathered the flock is only read, and then each bird is written by one worker. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <ts/patterns.h>
#include <ts/ts.h>

enum { BIRDS = 200, FRAMES = 40, FIELD = 20, SIGHT = 4 };

typedef struct Vec {
    float x, y;
} Vec;

typedef struct Bird {
    Vec position, velocity;
} Bird;

typedef struct Flock {
    Bird birds[BIRDS];
} Flock;

TS_DECLARE_GUARDED(Flock);

static Vec plus(Vec a, Vec b, float scale) { return (Vec){a.x + b.x * scale, a.y + b.y * scale}; }

/* How `self` steers because of `other`, who steers the opposite way. False if out of sight. */
static bool steering(const Bird *self, const Bird *other, Vec *steer)
{
    const Vec offset = plus(other->position, self->position, -1);
    const float square = offset.x * offset.x + offset.y * offset.y;
    if (square > SIGHT * SIGHT) {
        return false;
    }
    const Vec align = plus((Vec){0, 0}, plus(other->velocity, self->velocity, -1), 0.01f);
    *steer = plus(align, offset, square < 1 ? -0.005f : 0.0002f); /* apart if crowded, and else together */
    return true;
}

static void look_around(size_t begin, size_t end, ts_outbox *outbox, void *arg)
{
    const Flock *flock = arg;
    Vec steer;
    for (size_t i = begin; i < end; i++) {
        for (size_t other = i + 1; other < BIRDS; other++) {
            if (steering(&flock->birds[i], &flock->birds[other], &steer)) {
                *(Vec *)ts_outbox_post(outbox, i) = steer;
                *(Vec *)ts_outbox_post(outbox, other) = (Vec){-steer.x, -steer.y};
            }
        }
    }
}

static void turn(ts_indices targets, const void *messages, void *arg)
{
    const Vec *steers = messages;
    for (size_t i = 0; i < targets.count; i++) {
        Bird *bird = &((Flock *)arg)->birds[targets.at[i]];
        bird->velocity = plus(bird->velocity, steers[i], 1);
    }
}

static void fly(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    for (Bird *bird = ((Flock *)arg)->birds + begin; begin < end; begin++, bird++) {
        bird->position = plus(bird->position, bird->velocity, 1);
    }
}

TS_BODY(step, TS_OUT(Flock, flock))
{
    ts_fail(ts_parallel_gather_apply(BIRDS, look_around, BIRDS, turn, sizeof(Vec), flock, NULL));
    ts_fail(ts_parallel_for(BIRDS, fly, flock, NULL));
}

/* ---- Checking ---- */

static void step_serially(Flock *flock)
{
    const Flock before = *flock;
    Vec steer;
    for (size_t i = 0; i < BIRDS; i++) {
        for (size_t other = i + 1; other < BIRDS; other++) {
            if (steering(&before.birds[i], &before.birds[other], &steer)) {
                flock->birds[i].velocity = plus(flock->birds[i].velocity, steer, 1);
                flock->birds[other].velocity = plus(flock->birds[other].velocity, steer, -1);
            }
        }
    }
    fly(0, BIRDS, 0, flock);
}

/* 1 if all fly the same way. */
static float agreement(const Flock *flock)
{
    Vec sum = {0, 0};
    for (size_t i = 0; i < BIRDS; i++) {
        const Vec velocity = flock->birds[i].velocity;
        sum = plus(sum, velocity, 1 / hypotf(velocity.x, velocity.y));
    }
    return hypotf(sum.x, sum.y) / BIRDS;
}

TS_BODY(compare, TS_IN(Flock, flock))
{
    for (size_t i = 0; i < BIRDS; i++) {
        const Vec actual = flock->birds[i].position, expected = ((const Flock *)arg)->birds[i].position;
        ts_fail(actual.x == expected.x && actual.y == expected.y ? TS_OK : TS_FAILED);
    }
}

static float roll(uint32_t *dice)
{
    *dice = *dice * 1664525u + 1013904223u;
    return (float)(*dice >> 16) / 65536;
}

int main(void)
{
    static Flock serial;
    uint32_t dice = 1;
    for (Bird *bird = serial.birds; bird < serial.birds + BIRDS; bird++) {
        bird->position.x = FIELD * roll(&dice);
        bird->position.y = FIELD * roll(&dice);
        bird->velocity.x = 0.4f * roll(&dice) - 0.15f;
        bird->velocity.y = 0.4f * roll(&dice) - 0.15f;
    }
    const float at_first = agreement(&serial);

    ts_status status = ts_scheduler_create(NULL);
    TS_GUARDED(Flock) flock = TS_CREATE(Flock, &(ts_guarded_options){.name = "flock", .initial = &serial});
    for (int frame = 0; frame < FRAMES && status == TS_OK; frame++) {
        status = ts_access(TS_CALL(step, flock), NULL, NULL);
        step_serially(&serial);
    }
    if (status != TS_OK) {
        fprintf(stderr, "flocking: %s\n", ts_error_message());
        return EXIT_FAILURE;
    }
    const bool ok = ts_access(TS_CALL(compare, flock), &serial, NULL) == TS_OK && agreement(&serial) > at_first;
    printf("%d birds, agreement from %.2f to %.2f, exactly as in a serial loop: %s\n", BIRDS, at_first,
           agreement(&serial), ok ? "ok" : "FAILED");

    ts_guarded_destroy(flock.object);
    ts_scheduler_destroy();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
