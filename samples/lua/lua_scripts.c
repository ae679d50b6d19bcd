/* Lua 5.4 scripts that wait across frames, raise errors, and touch declared objects.
 *
 * Each script is a task with a lua_State that nothing else sees. One node of the frame steps them in turn, and lends
 * them the objects that it declared. wait() suspends the task with its whole C stack, so it works at any depth, also
 * where lua_yield does not.
 *
 * A Lua error is a longjmp, and most calls into Lua may raise one. So no body of a ts_access calls Lua: a binding reads
 * its arguments, makes the access, and only then pushes results or raises errors.
 *
 * The game is played without workers and on 1, 2 and 8, and must tell the same story each time. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ts/ts.h>

enum { GOLD, HOUR, SCORE, COUNTERS };
static const char *const counter_names[COUNTERS + 1] = {"gold", "hour", "score", NULL};

typedef struct Counter {
    lua_Integer value;
} Counter;

typedef struct Story {
    char text[2048];
} Story;

TS_DECLARE_GUARDED(Counter);
TS_DECLARE_GUARDED(Story);

typedef struct World {
    TS_GUARDED(Counter) counters[COUNTERS];
    TS_GUARDED(Story) story;
    ts_gate *frames;
    ts_token *shutdown;
} World;

/* ---- What a script can call ---- */

enum { INSTRUCTIONS_PER_FRAME = 10000, INSTRUCTIONS_PER_HOOK = 100 };

typedef struct Script {
    const char *name, *source;
    const World *world;
    int instructions_left; /* in this frame */
} Script;

/* Lua copies the extra space to each coroutine. */
static Script **script_of(lua_State *lua) { return lua_getextraspace(lua); }

/* Without this, an access to an undeclared object would break a waiting rule, and a checked build would abort. */
static void check_declared(lua_State *lua, const ts_guarded *object, const char *name, ts_mode mode)
{
    if (!ts_holds(object, mode)) {
        luaL_error(lua, "%s is not declared for %s", name, mode == TS_MODE_READ ? "reading" : "writing");
    }
}

static void check_status(lua_State *lua, ts_status status)
{
    if (status != TS_OK) {
        luaL_error(lua, "%s", ts_error_message());
    }
}

static TS_GUARDED(Counter) check_counter(lua_State *lua, int argument, ts_mode mode)
{
    const int index = luaL_checkoption(lua, argument, NULL, counter_names);
    const TS_GUARDED(Counter) counter = (*script_of(lua))->world->counters[index];
    check_declared(lua, counter.object, counter_names[index], mode);
    return counter;
}

TS_BODY(read_counter, TS_IN(Counter, counter)) { *(lua_Integer *)arg = counter->value; }

/* get(counter) */
static int script_get(lua_State *lua)
{
    const TS_GUARDED(Counter) counter = check_counter(lua, 1, TS_MODE_READ);
    lua_Integer value = 0;
    check_status(lua, ts_access(TS_CALL(read_counter, counter), &value, NULL));
    lua_pushinteger(lua, value);
    return 1;
}

typedef struct Change {
    lua_Integer amount;
    bool refused;
} Change;

/* It does not refuse with ts_fail, which would fail the script's task even if the script caught the error. */
TS_BODY(change_counter, TS_OUT(Counter, counter))
{
    Change *change = arg;
    change->refused = change->amount < -counter->value || change->amount > LUA_MAXINTEGER - counter->value;
    if (!change->refused) {
        counter->value += change->amount;
    }
}

/* add(counter, amount) raises an error if the counter would overflow or go below 0. */
static int script_add(lua_State *lua)
{
    const TS_GUARDED(Counter) counter = check_counter(lua, 1, TS_MODE_WRITE);
    Change change = {.amount = luaL_checkinteger(lua, 2)};
    check_status(lua, ts_access(TS_CALL(change_counter, counter), &change, NULL));
    return change.refused ? luaL_error(lua, "cannot add %I to %s", change.amount, lua_tostring(lua, 1)) : 0;
}

typedef struct Line {
    const char *speaker, *words;
} Line;

TS_BODY(narrate, TS_OUT(Story, story))
{
    const Line *line = arg;
    const size_t length = strlen(story->text);
    snprintf(story->text + length, sizeof story->text - length, "%s: %s\n", line->speaker, line->words);
}

/* say(value) */
static int script_say(lua_State *lua)
{
    const Script *script = *script_of(lua);
    luaL_checkany(lua, 1);
    Line line = {script->name, luaL_tolstring(lua, 1, NULL)};
    check_declared(lua, script->world->story.object, "the story", TS_MODE_WRITE);
    check_status(lua, ts_access(TS_CALL(narrate, script->world->story), &line, NULL));
    return 0;
}

/* wait([frames]) raises an error at shutdown, which unwinds the script and closes its variables. */
static int script_wait(lua_State *lua)
{
    Script *script = *script_of(lua);
    for (lua_Integer frames = luaL_optinteger(lua, 1, 1); frames > 0 && !ts_cancelled(); frames--) {
        check_status(lua, ts_gate_next(script->world->frames));
        script->instructions_left = INSTRUCTIONS_PER_FRAME;
    }
    return ts_cancelled() ? luaL_error(lua, "the game is over") : 0;
}

/* The frame waits for every script, so one that never waits must be stopped. From then on every instruction raises the
 * error, so that a pcall in a loop cannot swallow it. */
static void count_instructions(lua_State *lua, lua_Debug *where)
{
    (void)where;
    Script *script = *script_of(lua);
    if (script->instructions_left > 0) {
        script->instructions_left -= INSTRUCTIONS_PER_HOOK;
        return;
    }
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, 1);
    luaL_error(lua, "ran for too long without waiting");
}

/* ---- A script as a task ---- */

/* The set-up can raise errors too, so it is under the same lua_pcall as the script. */
static int load_and_call(lua_State *lua)
{
    const Script *script = *script_of(lua);
    luaL_openlibs(lua);
    lua_register(lua, "get", script_get);
    lua_register(lua, "add", script_add);
    lua_register(lua, "say", script_say);
    lua_register(lua, "wait", script_wait);
    const char *chunk_name = lua_pushfstring(lua, "=%s", script->name);
    if (luaL_loadbufferx(lua, script->source, strlen(script->source), chunk_name, "t") != LUA_OK) {
        return lua_error(lua);
    }
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, INSTRUCTIONS_PER_HOOK);
    lua_call(lua, 0, 0);
    return 0;
}

/* A script may raise any value. luaL_traceback would go here. */
static int describe_error(lua_State *lua)
{
    luaL_tolstring(lua, 1, NULL);
    return 1;
}

/* The state is made and closed here, so a script that is cancelled before it starts has nothing to free. */
static void run_script(void *arg)
{
    lua_State *lua = luaL_newstate();
    if (!lua) {
        ts_fail(TS_NO_MEMORY);
        return;
    }
    *script_of(lua) = arg;
    lua_pushcfunction(lua, describe_error);
    lua_pushcfunction(lua, load_and_call);
    if (lua_pcall(lua, 0, 0, 1) != LUA_OK) {
        ts_fail_with(ts_cancelled() ? TS_CANCELLED : TS_FAILED, "%s", lua_tostring(lua, -1));
    }
    lua_close(lua);
}

/* The script starts in the next frame. `name` and `source` must outlive it. */
static ts_task *launch_script(const World *world, const char *name, const char *source)
{
    Script script = {name, source, world, INSTRUCTIONS_PER_FRAME};
    const ts_task_options options = {
        .name = name,
        .token = world->shutdown,
        .arg_size = sizeof script,
        .stack_size = (size_t)1 << 20, /* Lua's 200 nested C calls can take more than the default 256 KiB */
        .may_migrate = true,           /* Lua keeps nothing in thread-locals */
    };
    return ts_gate_launch(world->frames, run_script, &script, &options);
}

/* ---- The game ---- */

static const struct {
    const char *name, *source;
    ts_status status;    /* how it must end */
    const char *message; /* and what the host must be told */
} cast[] = {
    {"miner",
     "for shift = 1, 3 do add('gold', 10); wait() end\n"
     "say('done at ' .. get('hour'))",
     TS_OK, NULL},
    {"buyer",
     "local function buy() wait(); add('gold', -25) end\n"
     "repeat local bought, why = pcall(buy); say(why or 'a sword') until bought",
     TS_OK, NULL},
    {"herald", /* coroutine.yield could not cross string.gsub */
     "string.gsub('hear ye', '%a+', function(word) say(word); wait() end)\n"
     "coroutine.wrap(function() wait(); say('gold is ' .. get('gold')) end)()",
     TS_OK, NULL},
    {"cheat",
     "say(select(2, pcall(add, 'hour', 1)))\n"
     "say(get('score'))",
     TS_FAILED, "cheat:2: score is not declared for reading"},
    {"clumsy", "wait(2)\nsay(hero.name)", TS_FAILED, "clumsy:2: attempt to index a nil value"},
    {"typo", "if then", TS_FAILED, "typo:1: unexpected symbol"},
    {"echo", "local function echo() string.gsub('a', 'a', echo) end; echo()", TS_FAILED, "stack overflow"},
    {"runaway", "while true do end", TS_FAILED, "ran for too long"},
    {"guard",
     "local post <close> = setmetatable({}, {__close = function() say('leaves his post') end})\n"
     "lamp = setmetatable({}, {__gc = function() say('puts out the lamp') end})\n"
     "while true do wait() end",
     TS_CANCELLED, "guard:3: the game is over"},
    {"stubborn", "while true do pcall(wait) end", TS_CANCELLED, "ran for too long"},
};

enum { CAST = sizeof cast / sizeof *cast, FRAMES = 5 };

static const char expected_story[] = "herald: hear\n"
                                     "cheat: hour is not declared for writing\n"
                                     "cheat: fails\n"
                                     "typo: fails\n"
                                     "echo: fails\n"
                                     "runaway: fails\n"
                                     "buyer: buyer:1: cannot add -25 to gold\n"
                                     "herald: ye\n"
                                     "buyer: a sword\n"
                                     "clumsy: fails\n"
                                     "miner: done at 4\n"
                                     "herald: gold is 5\n"
                                     "guard: leaves his post\n"
                                     "guard: puts out the lamp\n";

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "lua_scripts: %s\n", ts_error_message());
        _Exit(EXIT_FAILURE);
    }
}

TS_BODY(count_up, TS_OUT(Counter, counter)) { counter->value++; }

/* Its parameters are all that the scripts may touch. */
TS_BODY(step_scripts, TS_IN(Counter, hour), TS_OUT(Counter, gold), TS_OUT(Story, story))
{
    (void)hour, (void)gold, (void)story;
    ts_fail(ts_gate_step(arg));
}

static ts_graph *create_frame(const World *world)
{
    const TS_GUARDED(Counter) *counters = world->counters;
    ts_graph *frame = ts_graph_create(NULL);
    ts_graph_add(frame, TS_CALL(count_up, counters[HOUR]), NULL, &(ts_graph_node_options){.phase = -1});
    ts_graph_add(frame, TS_CALL(step_scripts, counters[HOUR], counters[GOLD], world->story), world->frames, NULL);
    ts_graph_add(frame, TS_CALL(count_up, counters[SCORE]), NULL, NULL); /* may run beside the scripts */
    require(ts_graph_compile(frame, NULL) == TS_OK);
    return frame;
}

/* Joins the scripts that have ended, and returns how many of them ended as they should. */
static int collect(const World *world, ts_task *scripts[CAST], bool verbose)
{
    int as_expected = 0;
    for (int i = 0; i < CAST; i++) {
        if (!scripts[i] || ts_poll(scripts[i]) == TS_PENDING) {
            continue;
        }
        const ts_status status = ts_join(scripts[i]);
        scripts[i] = NULL;
        const bool right = status == cast[i].status && (status == TS_OK || strstr(ts_error_message(), cast[i].message));
        as_expected += right;
        if (status != TS_OK && (verbose || !right)) {
            puts(ts_error_message());
        }
        if (status == TS_FAILED) {
            require(ts_access(TS_CALL(narrate, world->story), &(Line){cast[i].name, "fails"}, NULL) == TS_OK);
        }
    }
    return as_expected;
}

static bool play(const ts_scheduler_config *config, bool verbose)
{
    require(ts_scheduler_create(config) == TS_OK);
    Story story = {0};
    World world = {
        .story = TS_ADOPT(Story, &story, NULL), .frames = ts_gate_create(NULL), .shutdown = ts_token_create()};
    require(world.frames && world.shutdown);
    for (int i = 0; i < COUNTERS; i++) {
        world.counters[i] = TS_CREATE(Counter, &(ts_guarded_options){.name = counter_names[i]});
    }
    ts_graph *frame = create_frame(&world);

    ts_task *scripts[CAST];
    for (int i = 0; i < CAST; i++) {
        scripts[i] = launch_script(&world, cast[i].name, cast[i].source);
        require(scripts[i] != NULL);
    }
    int as_expected = 0;
    for (int i = 0; i < FRAMES; i++) {
        require(ts_graph_run(frame, NULL) == TS_OK);
        as_expected += collect(&world, scripts, verbose);
    }

    /* One more step ends those that still wait: in order, and with the objects still lent to them. */
    ts_token_cancel(world.shutdown);
    require(ts_access(TS_CALL(step_scripts, world.counters[HOUR], world.counters[GOLD], world.story), world.frames,
                      NULL) == TS_OK);
    as_expected += collect(&world, scripts, verbose);

    ts_graph_destroy(frame);
    ts_gate_destroy(world.frames);
    ts_token_release(world.shutdown);
    for (int i = 0; i < COUNTERS; i++) {
        ts_guarded_destroy(world.counters[i].object);
    }
    ts_guarded_destroy(world.story.object); /* `story` is plain memory again */
    ts_scheduler_destroy();

    const bool ok = as_expected == CAST && strcmp(story.text, expected_story) == 0;
    if (verbose || !ok) {
        printf("\n%s\n", story.text);
    }
    return ok;
}

int main(void)
{
    static const ts_scheduler_config configs[] = {
        {.single_threaded = true}, {.workers = 1}, {.workers = 2}, {.workers = 8}};
    bool ok = true;
    for (size_t i = 0; i < sizeof configs / sizeof *configs; i++) {
        const bool right = play(&configs[i], i == 0);
        printf("workers %u: %s\n", configs[i].workers, right ? "ok" : "FAILED");
        ok = ok && right;
    }
    return ok && ts_dump_handles(NULL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
