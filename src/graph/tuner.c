/* The sizes are the rungs of a ladder. In a *contest* some of them take turns, for a run each, over a few rounds. Noise
 * only ever adds time, so each counts with its fastest run.
 *
 * Small tiles could be very slow, if a call has a cost of its own. So the first contest starts at the top, and goes no
 * further down once that hurts. Running unfused is tried only if the largest tile is the best. Later contests are
 * among the winner, one above and two below, ever more seldom while it keeps winning, and whenever the count has
 * changed much. */
#include "graph/tuner.h"

#include "platform/compiler.h"

#include <string.h>

enum { UNFUSED_RUNG, TOP_RUNG };
enum { ALL_RUNGS = (1 << TSI_RUNGS) - 1, ROUNDS = 3, SHORTEST_REST = 64, LONGEST_REST = 8192 };

static const size_t tiles[TSI_RUNGS] = {TSI_UNFUSED, 4096, 1024, 256, 64, 32};

size_t tsi_tuner_tile(const tsi_tuner *self) { return tiles[self->items > 0 ? self->rung : TOP_RUNG]; }

static void begin_contest(tsi_tuner *self, unsigned contenders, size_t items)
{
    memset(self->costs, 0, sizeof self->costs);
    self->contenders = contenders & ALL_RUNGS;
    self->rung = self->best = (unsigned)tsi_lowest_bit(self->contenders);
    self->round = 0;
    self->items = items;
}

static void end_contest(tsi_tuner *self)
{
    const bool has_won_again = self->best == self->winner && self->rest > 0;
    self->rest = !has_won_again ? SHORTEST_REST : self->rest < LONGEST_REST ? 2 * self->rest : LONGEST_REST;
    self->runs_to_rest = self->rest;
    self->rung = self->winner = self->best;
    self->contenders = 0;
}

static void end_round(tsi_tuner *self)
{
    self->round++;
    for (unsigned rung = 0; self->round > 1 && rung < TSI_RUNGS; rung++) {
        if (self->costs[rung] == 0 || self->costs[rung] > 1.2 * self->costs[self->best]) {
            self->contenders &= ~(1U << rung);
        }
    }
    if (self->best == TOP_RUNG && self->costs[UNFUSED_RUNG] == 0 && self->round < ROUNDS) {
        self->contenders |= 1U << UNFUSED_RUNG;
    }
    if (self->round == ROUNDS || self->contenders == 1U << self->best) {
        end_contest(self);
    } else {
        self->rung = (unsigned)tsi_lowest_bit(self->contenders);
    }
}

static void score(tsi_tuner *self, double cost)
{
    double *own = &self->costs[self->rung];
    *own = *own == 0 || cost < *own ? cost : *own;
    self->best = *own < self->costs[self->best] ? self->rung : self->best;
    const bool hurts = *own > 2 * self->costs[self->best];
    const unsigned below = hurts && self->rung > self->best ? 0 : self->contenders & ~((2U << self->rung) - 1);
    if (below) {
        self->rung = (unsigned)tsi_lowest_bit(below);
    } else {
        end_round(self);
    }
}

void tsi_tuner_record(tsi_tuner *self, uint64_t time, size_t items)
{
    if (self->items == 0) { /* The first run is cold, and says nothing. */
        begin_contest(self, ALL_RUNGS << TOP_RUNG, items);
    } else if (self->contenders) {
        score(self, (double)(time + 1) / (double)items);
    } else if (--self->runs_to_rest == 0 || items / 4 > self->items || items < self->items / 4) {
        begin_contest(self, 15U << self->winner >> 1, items);
    }
}
