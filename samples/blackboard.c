/* A blackboard with change events. Scouts post what they see without taking turns, and everybody reads
 * one stable version for a whole frame. The frame's last node compares that version with the one before,
 * so a subscriber hears of each key that changed once, however many scouts wrote it. */
#include <stdio.h>
#include <stdlib.h>
#include <ts/ts.h>
#include <ts/versioned.h>

enum { KEYS = 16, SCOUTS = 64, FRAMES = 200 };

typedef struct Board {
    int threat[KEYS]; /* in each region of the map */
} Board;

typedef struct Post {
    int key, threat;
} Post;

/* A subscriber, which learns of the board only through events. */
typedef struct Radar {
    Board copy;
    uint64_t serial; /* of the last version that it heard of */
    int events, wrong_events;
} Radar;

TS_DECLARE_GUARDED(Board);
TS_DECLARE_STAGED(Board);
TS_DECLARE_GUARDED(Radar);

TS_COMMAND(post, TS_OUT(Board, board), TS_IN(Post, news)) { board->threat[news->key] = news->threat; }

/* What a scout has to say, if anything. It depends on the board, as a real one's would. */
static bool observe(const Board *board, int frame, int scout, Post *news)
{
    const uint32_t dice = ((uint32_t)(frame * SCOUTS + scout) * 2654435761u) >> 8;
    news->key = (int)(dice % KEYS);
    news->threat = (board->threat[(news->key + 1) % KEYS] + scout) % 4;
    return frame % 10 != 0 && dice / KEYS % 4 == 0; /* some frames are quiet */
}

typedef struct Game {
    int frame;
    TS_VERSIONED(Board) board;
} Game;

typedef struct Patrol {
    int frame;
    const Board *board;
    TS_RECORDER(Board) posts;
} Patrol;

static void patrol_range(size_t begin, size_t end, unsigned slot, void *arg)
{
    (void)slot;
    const Patrol *patrol = arg;
    for (size_t scout = begin; scout < end; scout++) {
        Post news;
        if (observe(patrol->board, patrol->frame, (int)scout, &news)) {
            /* Of two posts to one region the higher scout's wins, whichever worker was faster. */
            ts_fail(TS_STAGE(post, patrol->posts, &news, &(ts_stage_options){.key = scout}));
        }
    }
}

TS_BODY(patrol, TS_IN(Board, board), TS_STAGER(Board, posts))
{
    const Game *game = arg;
    ts_fail(ts_parallel_for(SCOUTS, patrol_range, &(Patrol){game->frame, board, posts}, NULL));
}

static void on_change(Radar *radar, int key, int from, int to)
{
    radar->wrong_events += radar->copy.threat[key] != from;
    radar->copy.threat[key] = to;
    radar->events++;
}

TS_BODY(notify, TS_IN(Board, before), TS_IN(Board, now), TS_OUT(Radar, radar))
{
    const Game *game = arg;
    ts_front_info info = {0};
    ts_fail(ts_versioned_info(game->board.versioned, &info));
    if (info.serial == radar->serial) {
        return; /* nothing was posted, so these two versions are old news */
    }
    radar->serial = info.serial;
    for (int key = 0; key < KEYS; key++) {
        if (now->threat[key] != before->threat[key]) {
            on_change(radar, key, before->threat[key], now->threat[key]);
        }
    }
}

/* The same game in a plain loop. */
static Radar expected_radar(void)
{
    Radar radar = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        Board next = radar.copy;
        for (int scout = 0; scout < SCOUTS; scout++) {
            Post news;
            if (observe(&radar.copy, frame, scout, &news)) {
                post(&next, &news);
            }
        }
        for (int key = 0; key < KEYS; key++) {
            radar.events += next.threat[key] != radar.copy.threat[key];
        }
        radar.copy = next;
    }
    return radar;
}

TS_BODY(check, TS_IN(Board, board), TS_IN(Radar, radar))
{
    const Radar expected = expected_radar();
    bool same = radar->events == expected.events && radar->wrong_events == 0;
    for (int key = 0; key < KEYS; key++) {
        same = same && board->threat[key] == expected.copy.threat[key] && radar->copy.threat[key] == board->threat[key];
    }
    printf("%d change events in %d versions: %s\n", radar->events, (int)radar->serial, same ? "ok" : "FAILED");
    ts_fail(same ? TS_OK : TS_FAILED);
}

int main(void)
{
    bool ok = ts_scheduler_create(NULL) == TS_OK;
    Game game = {.board = TS_VERSIONED_CREATE(Board, &(ts_versioned_options){.name = "board", .keep_previous = true})};
    const TS_RECORDER(Board) posts =
        TS_VERSIONED_CREATE_RECORDER(Board, game.board, &(ts_recorder_options){.parallel = true, .sorted = true});
    const TS_GUARDED(Board) now = TS_FRONT(Board, game.board), before = TS_PREVIOUS(Board, game.board);
    const TS_GUARDED(Radar) radar = TS_CREATE(Radar, NULL);

    ts_graph *frame = ts_graph_create(NULL);
    ts_graph_add(frame, TS_CALL(patrol, now, posts), &game, NULL);
    ts_graph_add_publish(frame, game.board.versioned, NULL);
    ts_graph_add(frame, TS_CALL(notify, before, now, radar), &game, NULL);

    ok = ok && ts_graph_compile(frame, &(ts_compile_options){.declared_order_is_intent = true}) == TS_OK;
    for (; ok && game.frame < FRAMES; game.frame++) {
        ok = ts_graph_run(frame, NULL) == TS_OK;
    }
    ok = ok && ts_access(TS_CALL(check, now, radar), NULL, NULL) == TS_OK;
    if (!ok) {
        fprintf(stderr, "blackboard: %s\n", ts_error_message());
        return EXIT_FAILURE;
    }

    ts_graph_destroy(frame);
    ts_guarded_destroy(radar.object);
    ts_recorder_destroy(posts.recorder);
    ts_versioned_destroy(game.board.versioned);
    ts_scheduler_destroy();
    return EXIT_SUCCESS;
}
