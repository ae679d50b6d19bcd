/* The conflicts from one run to the next. A plan lists them only if its runs overlap, and a trace also predicts what
 * overlapping would give, so it derives its own.
 *
 * They are the edges that compiling would add if a second copy of the nodes followed the first. An object's last write
 * goes to the reads before its first write. That write follows the reads since the last one, or else the last write
 * itself, unless reads lie between. */
#include "trace/recording.h"

/* Each field is a use, or TSI_NONE. */
typedef struct ending {
    size_t write;
    size_t latest_read; /* since that */
} ending;

typedef struct carrier {
    tsi_shape *shape;
    ending *endings;       /* by object */
    size_t *earlier_reads; /* by use: the object's read before this one, like `latest_read` */
    bool *is_read;         /* by object: in the second run, so far */
} carrier;

static void find_endings(const carrier *self)
{
    const tsi_shape *shape = self->shape;
    for (size_t i = 0; i < shape->object_count; i++) {
        self->endings[i] = (ending){TSI_NONE, TSI_NONE};
    }
    for (size_t use = 0; use < shape->use_count; use++) {
        ending *last = &self->endings[shape->uses[use].object];
        self->earlier_reads[use] = last->latest_read;
        *last = shape->uses[use].mode == TS_MODE_READ ? (ending){last->write, use} : (ending){use, TSI_NONE};
    }
}

static void add_edge(tsi_shape *shape, size_t from, size_t to)
{
    shape->carried[shape->carried_count++] = (tsi_shape_edge){shape->uses[from].node, shape->uses[to].node, from, to};
}

static void carry_to(const carrier *self, size_t use)
{
    const size_t object = self->shape->uses[use].object;
    ending *last = &self->endings[object];
    if (last->write == TSI_NONE) {
        return;
    }
    if (self->shape->uses[use].mode == TS_MODE_READ) {
        add_edge(self->shape, last->write, use);
        self->is_read[object] = true;
        return;
    }
    if (last->latest_read == TSI_NONE && !self->is_read[object]) {
        add_edge(self->shape, last->write, use);
    }
    for (size_t read = last->latest_read; read != TSI_NONE; read = self->earlier_reads[read]) {
        add_edge(self->shape, read, use);
    }
    last->write = TSI_NONE; /* later uses follow this one */
}

void tsi_shape_carry(tsi_shape *shape, tsi_arena *arena)
{
    tsi_arena scratch = {0};
    const carrier self = {shape, TSI_TAKE(&scratch, ending, shape->object_count),
                          TSI_TAKE(&scratch, size_t, shape->use_count), TSI_TAKE(&scratch, bool, shape->object_count)};
    shape->carried = TSI_TAKE(arena, tsi_shape_edge, shape->use_count); /* a use accounts for one at most */
    arena->failed |= scratch.failed;
    if (!arena->failed) {
        find_endings(&self);
        for (size_t use = 0, node = 0; node < shape->node_count; node++) {
            for (; use < shape->nodes[node + 1].first_use; use++) {
                carry_to(&self, use);
            }
            shape->nodes[node + 1].first_carried = shape->carried_count;
        }
    }
    tsi_arena_free(&scratch);
}
