/* A hanging cloth, solved by colouring. Each link moves both of its particles, so links that share one
 * go in different bands. Half-way through, the cloth is cut, and the colouring is edited, not rebuilt. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <ts/patterns.h>
#include <ts/ts.h>

enum { SIDE = 24, PARTICLES = SIDE * SIDE, LINKS = 2 * SIDE * (SIDE - 1), FRAMES = 60, ROUNDS = 12 };

typedef struct Particle {
    float x, y, last_x, last_y;
} Particle;

typedef struct Cloth {
    Particle particles[PARTICLES];
    uint32_t links[LINKS][2];
    ts_colouring *colouring;
    float stretch; /* the worst of any link, where 0 is none */
} Cloth;

TS_DECLARE_GUARDED(Cloth);

static bool is_pinned(uint32_t particle) { return particle < SIDE; }

/* A pinned particle is never written, so any number of links in a band may share it. */
static ts_status add_link(Cloth *cloth, size_t link, uint32_t upper, uint32_t lower)
{
    cloth->links[link][0] = upper;
    cloth->links[link][1] = lower;
    const size_t pinned = (size_t)is_pinned(upper) + is_pinned(lower);
    return ts_colouring_add(cloth->colouring, link, cloth->links[link] + pinned, 2 - pinned);
}

TS_BODY(weave, TS_OUT(Cloth, cloth))
{
    cloth->colouring = ts_colouring_create(LINKS, PARTICLES, &(ts_colouring_options){.name = "links"});
    size_t link = 0;
    for (uint32_t i = 0; i < PARTICLES; i++) {
        const uint32_t row = i / SIDE, column = i % SIDE;
        const float x = (float)column + 0.6f * (float)row, y = -0.8f * (float)row; /* swung to one side */
        cloth->particles[i] = (Particle){x, y, x, y};
        ts_fail(column + 1 < SIDE ? add_link(cloth, link++, i, i + 1) : TS_OK);
        ts_fail(row + 1 < SIDE ? add_link(cloth, link++, i, i + SIDE) : TS_OK);
    }
}

static bool is_on_the_cut(const uint32_t link[2]) { return link[0] % SIDE == SIDE / 2 && link[1] == link[0] + 1; }

TS_BODY(cut, TS_OUT(Cloth, cloth))
{
    for (size_t link = 0; link < LINKS; link++) {
        ts_fail(is_on_the_cut(cloth->links[link]) ? ts_colouring_remove(cloth->colouring, link) : TS_OK);
    }
}

static void fall(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    Particle *particles = arg;
    for (Particle *p = particles + begin; p < particles + end; p++) {
        *p = (Particle){2 * p->x - p->last_x, 2 * p->y - p->last_y - 0.01f, p->x, p->y};
    }
}

static float length_of(const Cloth *cloth, size_t link)
{
    const Particle *a = &cloth->particles[cloth->links[link][0]], *b = &cloth->particles[cloth->links[link][1]];
    return sqrtf((b->x - a->x) * (b->x - a->x) + (b->y - a->y) * (b->y - a->y));
}

/* Moves the ends of each link until it is 1 long. */
static void tighten(ts_indices links, unsigned round, unsigned slot, void *arg)
{
    (void)round, (void)slot;
    Cloth *cloth = arg;
    for (size_t i = 0; i < links.count; i++) {
        const uint32_t upper = cloth->links[links.at[i]][0], lower = cloth->links[links.at[i]][1];
        Particle *a = &cloth->particles[upper], *b = &cloth->particles[lower];
        const float pull = (1 - 1 / length_of(cloth, links.at[i])) / (is_pinned(upper) ? 1.0f : 2.0f);
        const float dx = (b->x - a->x) * pull, dy = (b->y - a->y) * pull;
        if (!is_pinned(upper)) {
            a->x += dx;
            a->y += dy;
        }
        if (!is_pinned(lower)) {
            b->x -= dx;
            b->y -= dy;
        }
    }
}

static void keep_greater(void *into, const void *from, void *arg)
{
    (void)arg;
    *(float *)into = *(float *)into > *(const float *)from ? *(float *)into : *(const float *)from;
}

static void measure(size_t begin, size_t end, void *worst, void *arg)
{
    const Cloth *cloth = arg;
    for (size_t link = begin; link < end; link++) {
        if (!is_on_the_cut(cloth->links[link])) {
            keep_greater(worst, &(float){fabsf(length_of(cloth, link) - 1)}, NULL);
        }
    }
}

TS_BODY(step, TS_OUT(Cloth, cloth))
{
    const ts_pattern_options options = {.name = "cloth", .grain = 32, .max_workers = *(const unsigned *)arg};
    ts_fail(ts_parallel_for(PARTICLES - SIDE, fall, cloth->particles + SIDE, NULL));
    ts_fail(ts_parallel_for_coloured(cloth->colouring, ROUNDS, tighten, cloth, &options));
    float worst = 0;
    ts_fail(ts_parallel_reduce(LINKS, measure, keep_greater, &worst, sizeof worst, cloth, &options));
    cloth->stretch = worst;
}

TS_BODY(copy_out, TS_IN(Cloth, cloth)) { *(Cloth *)arg = *cloth; }

static void unweave(void *value) { ts_colouring_destroy(((Cloth *)value)->colouring); }

static ts_status simulate(unsigned max_workers, Cloth *result)
{
    TS_GUARDED(Cloth) cloth = TS_CREATE(Cloth, &(ts_guarded_options){.name = "cloth", .destroy = unweave});
    ts_status status = ts_access(TS_CALL(weave, cloth), NULL, NULL);
    for (int frame = 0; frame < FRAMES && status == TS_OK; frame++) {
        status = frame == FRAMES / 2 ? ts_access(TS_CALL(cut, cloth), NULL, NULL) : TS_OK;
        status = status == TS_OK ? ts_access(TS_CALL(step, cloth), &max_workers, NULL) : status;
    }
    status = status == TS_OK ? ts_access(TS_CALL(copy_out, cloth), result, NULL) : status;
    ts_guarded_destroy(cloth.object);
    return status;
}

int main(void)
{
    static Cloth alone, together;
    if (ts_scheduler_create(NULL) != TS_OK || simulate(1, &alone) != TS_OK || simulate(0, &together) != TS_OK) {
        fprintf(stderr, "cloth: %s\n", ts_error_message());
        return EXIT_FAILURE;
    }
    bool ok = together.stretch < 0.05f && together.particles[PARTICLES - 1].x < SIDE + 0.5f * SIDE;
    for (size_t i = 0; i < PARTICLES; i++) {
        ok = ok && alone.particles[i].x == together.particles[i].x && alone.particles[i].y == together.particles[i].y;
    }
    printf("%d links, at most %.1f%% stretched, the same with 1 worker and with %u: %s\n", LINKS,
           100.0 * together.stretch, ts_worker_count(), ok ? "ok" : "FAILED");
    ts_scheduler_destroy();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
