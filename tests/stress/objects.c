/* Steps that take turns on guarded objects. */
#include "stress.h"

void adopt_cells(cell *cells, ts_guarded **objects, unsigned count, unsigned rank, unsigned rank_step)
{
    for (unsigned i = 0; i < count && !world.serial; i++) {
        objects[i] = ts_guarded_adopt(&cells[i], sizeof cells[i], &(ts_guarded_options){.rank = rank + i * rank_step});
        CHECK(objects[i]);
    }
}

void destroy_objects(ts_guarded **objects, unsigned count)
{
    for (unsigned i = 0; i < count && !world.serial; i++) {
        ts_guarded_destroy(objects[i]);
    }
}

visit draw_visit(step *self, cell *cells, ts_guarded *const *objects, unsigned first, unsigned end)
{
    visit chosen = {.shared = cells == world.cells};
    for (unsigned i = first; i < end; i++) {
        if (draw(self, 5) < 2) {
            chosen.cells[chosen.count] = &cells[i];
            chosen.uses[chosen.count++] = (ts_use){objects[i], draw(self, 2) ? TS_MODE_READ : TS_MODE_WRITE};
        }
    }
    return chosen;
}

uint64_t visit_begin(const visit *self, uint64_t before[SHARED_CELLS])
{
    uint64_t hash = 0;
    for (size_t i = 0; i < self->count; i++) {
        cell *held = self->cells[i];
        CHECK(world.serial || ts_holds(self->uses[i].object, self->uses[i].mode));
        CHECK(!held->being_written);
        if (self->uses[i].mode == TS_MODE_WRITE) {
            held->being_written = !world.serial;
        }
        before[i] = held->value;
        hash = self->shared ? 0 : mix(hash, held->value);
    }
    return hash;
}

void visit_end(const visit *self, const uint64_t before[SHARED_CELLS], uint64_t stamp)
{
    for (size_t i = 0; i < self->count; i++) {
        cell *held = self->cells[i];
        const bool writes = self->uses[i].mode == TS_MODE_WRITE;
        /* The model runs detached work in between. */
        CHECK(world.serial || (held->being_written == writes && held->value == before[i]));
        if (writes) {
            held->value = self->shared ? held->value + stamp : mix(held->value, stamp);
            held->being_written = false;
        }
    }
}

typedef struct queued_access {
    visit visit;
    step step;
    placement place;
    bool is_task;
    uint64_t hash;
} queued_access;

static void run_access(void *const objects[], void *arg)
{
    queued_access *self = arg;
    for (size_t i = 0; objects && i < self->visit.count; i++) {
        CHECK(objects[i] == self->visit.cells[i]);
    }
    uint64_t before[SHARED_CELLS];
    const uint64_t seen = visit_begin(&self->visit, before);
    self->hash = mix(seen, self->is_task ? perform_placed(self->step, self->place, FE_TONEAREST) : perform(self->step));
    visit_end(&self->visit, before, self->hash);
}

/* Returns the task, if it chose to make one. */
static ts_task *start_access(step *self, queued_access *turn, bool may_wait)
{
    const visit *cells = &turn->visit;
    if (world.serial) {
        run_access(NULL, turn);
        return NULL;
    }
    if (may_wait && whim(self, 2)) {
        CHECK_OK(ts_access(cells->uses, cells->count, run_access, turn, NULL));
        return NULL;
    }
    turn->is_task = true;
    turn->place = any_placement(self);
    const ts_task_options options = any_task_options(self, turn->place);
    ts_task *task = ts_access_async(cells->uses, cells->count, run_access, turn, &options);
    CHECK(task);
    return task;
}

uint64_t access_shared(step self)
{
    queued_access turn = {.visit = draw_visit(&self, world.cells, world.objects, self.first_shared, SHARED_CELLS),
                          .step = apart(&self, 0, 1)};
    if (turn.visit.count > 0) {
        turn.step.holding = true;
        turn.step.first_shared = (unsigned)(turn.visit.cells[turn.visit.count - 1] - world.cells) + 1;
    }
    ts_task *task = start_access(&self, &turn, true);
    CHECK(!task || ts_join(task) == TS_OK);
    return turn.hash;
}

uint64_t guard_shared(step self)
{
    const visit cells = draw_visit(&self, world.cells, world.objects, self.first_shared, SHARED_CELLS);
    if (cells.count == 0) {
        return 0;
    }
    if (!world.serial) {
        const ts_status tried = whim(&self, 2) ? ts_guard_try(cells.uses, cells.count, NULL) : TS_PENDING;
        CHECK_OK(tried == TS_PENDING ? ts_guard_begin(cells.uses, cells.count, NULL) : tried);
    }
    uint64_t before[SHARED_CELLS];
    visit_begin(&cells, before);
    visit_end(&cells, before, compute(self.seed));
    if (!world.serial) {
        ts_guard_end();
    }
    return 0;
}

/* Conflicting accesses from one caller run in the order submitted. */
uint64_t queue_accesses(step self)
{
    enum { CELLS = 3 };
    cell cells[CELLS] = {{0}};
    ts_guarded *objects[CELLS] = {NULL};
    adopt_cells(cells, objects, CELLS, private_rank(&self), 0);
    queued_access turns[MAX_FAN];
    ts_task *tasks[MAX_FAN];
    for (unsigned i = 0; i < MAX_FAN; i++) {
        turns[i] = (queued_access){.visit = draw_visit(&self, cells, objects, 0, CELLS),
                                   .step = under_private_grant(part(&self, i, MAX_FAN))};
        tasks[i] = start_access(&self, &turns[i], whim(&self, 2));
    }
    const bool destroy_first = whim(&self, 2);
    destroy_objects(objects, destroy_first ? CELLS : 0);
    uint64_t hash = 0;
    for (unsigned i = 0; i < MAX_FAN; i++) {
        CHECK(!tasks[i] || ts_join(tasks[i]) == TS_OK);
        hash = mix(hash, turns[i].hash);
    }
    destroy_objects(objects, destroy_first ? 0 : CELLS);
    return mix(hash, cells[0].value + cells[1].value + cells[2].value);
}
