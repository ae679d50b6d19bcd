/* Terrain streams in around the camera, squads ask for routes, and a flow field leads to the player. */
#include "systems.h"

enum { NO_TILE = TILES_ACROSS * TILES_ACROSS, LOAD_FRAMES = 3, QUERY_FRAMES = 2 };

/* Measures how rough each of a tile's cells is. */
static void decode_tile(JobRequest tile, JobAnswer *answer)
{
    for (uint32_t cell = 0; cell < TILE_SIDE * TILE_SIDE && !ts_cancelled(); cell++) {
        const uint32_t column = cell % TILE_SIDE, row = cell / TILE_SIDE;
        const Vec2 corner = {tile.x + (float)column * tile.size, tile.y + (float)row * tile.size};
        for (uint32_t sample = 0; sample < 128; sample++) {
            const Vec2 at = advance(corner, (Vec2){chance(sample, 1), chance(sample, 2)}, tile.size);
            answer->value[cell] += fabsf(ground_height(at) - ground_height(add(at, (Vec2){1, 1}))) / 32.0f;
        }
    }
}

/* Drops the tiles that are far from the camera, and returns the nearest that is missing. */
static uint32_t choose_tile(Terrain *terrain, Vec2 camera_in_tiles)
{
    TS_CHECK_WRITE(terrain);
    uint32_t wanted = NO_TILE;
    float nearest = 2.0f;
    for (uint32_t tile = 0; tile < NO_TILE; tile++) {
        const uint32_t column = tile % TILES_ACROSS, row = tile / TILES_ACROSS;
        const float distance = length(sub((Vec2){(float)column + 0.5f, (float)row + 0.5f}, camera_in_tiles));
        if (distance > 2.5f) {
            terrain->loaded[tile] = false;
        } else if (!terrain->loaded[tile] && distance < nearest) {
            nearest = distance;
            wanted = tile;
        }
    }
    return wanted;
}

TS_BODY(stream_terrain, TS_IN(Level, level), TS_IN(Clock, clock), TS_IN(Camera, camera), TS_OUT(Job, load),
        TS_OUT(Terrain, terrain))
{
    const uint32_t tile = choose_tile(terrain, scale(camera->centre, (float)TILES_ACROSS / level->size));
    const uint32_t left = tile % TILES_ACROSS * TILE_SIDE, top = tile / TILES_ACROSS * TILE_SIDE;

    if (load->busy && load->order.request.key != tile) {
        job_cancel(load);
        terrain->loads.cancelled++;
    }
    if (load->busy && load->order.due_frame == clock->frame) {
        const JobAnswer answer = job_collect(load);
        for (uint32_t cell = 0; cell < TILE_SIDE * TILE_SIDE; cell++) {
            terrain->roughness[top + cell / TILE_SIDE][left + cell % TILE_SIDE] = answer.value[cell];
        }
        terrain->loaded[tile] = true;
        terrain->loads.completed++;
    } else if (!load->busy && tile != NO_TILE) {
        const float cell_size = level->size / (float)MAP_SIDE;
        const JobRequest request = {tile, (float)left * cell_size, (float)top * cell_size, cell_size};
        job_start(load, arg, (JobOrder){"decode_tile", decode_tile, request, clock->frame + LOAD_FRAMES});
    }
}

/* Finds the heading with the least climbing. */
static void find_route(JobRequest start, JobAnswer *answer)
{
    float least = INFINITY;
    for (int i = 0; i < 32 && !ts_cancelled(); i++) {
        const Vec2 from = {start.x, start.y}, heading = direction((float)i / 32.0f);
        float climb = 0, height = ground_height(from);
        for (int step = 1; step <= 64; step++) {
            const float next = ground_height(advance(from, heading, start.size * (float)step / 64.0f));
            climb += fabsf(next - height);
            height = next;
        }
        if (climb < least) {
            least = climb;
            *answer = (JobAnswer){{heading.x, heading.y}};
        }
    }
}

/* The squads take turns. Gunfire makes the route that is being worked out useless. */
TS_BODY(query_routes, TS_IN(Clock, clock), TS_IN(Input, input), TS_IN(Bodies, bodies), TS_OUT(Job, query),
        TS_OUT(Routes, routes))
{
    const uint32_t squad = routes->queries.completed % SQUADS;
    if (!query->busy) {
        const Vec2 leader = bodies->of[squad % bodies->count].position;
        const JobRequest request = {squad, leader.x, leader.y, 20.0f};
        job_start(query, arg, (JobOrder){"find_route", find_route, request, clock->frame + QUERY_FRAMES});
    } else if (input->fire) {
        job_cancel(query);
        routes->queries.cancelled++;
    } else if (query->order.due_frame == clock->frame) {
        const JobAnswer answer = job_collect(query);
        routes->heading[squad] = (Vec2){answer.value[0], answer.value[1]};
        routes->queries.completed++;
    }
}

TS_BODY(update_costs, TS_IN(Terrain, terrain), TS_OUT(CostMap, costs))
{
    for (int y = 0; y < MAP_SIDE; y++) {
        for (int x = 0; x < MAP_SIDE; x++) {
            const bool known = terrain->loaded[y / TILE_SIDE * TILES_ACROSS + x / TILE_SIDE];
            costs->at[y][x] = 1.0f + (known ? terrain->roughness[y][x] : 2.0f);
        }
    }
}

/* Carries distances across the map, one diagonal way. */
static void sweep(FlowField *flow, const CostMap *costs, int dx, int dy)
{
    TS_CHECK_WRITE(flow);
    TS_CHECK_READ(costs);
    for (int y = dy > 0 ? 1 : MAP_SIDE - 2; y >= 0 && y < MAP_SIDE; y += dy) {
        for (int x = dx > 0 ? 1 : MAP_SIDE - 2; x >= 0 && x < MAP_SIDE; x += dx) {
            const float beside = flow->distance[y][x - dx], above = flow->distance[y - dy][x];
            const float through = (beside < above ? beside : above) + costs->at[y][x];
            flow->distance[y][x] = clamp(through, 0, flow->distance[y][x]);
        }
    }
}

TS_BODY(update_flow, TS_IN(Level, level), TS_IN(Player, player), TS_IN(CostMap, costs), TS_OUT(FlowField, flow))
{
    for (int cell = 0; cell < MAP_SIDE * MAP_SIDE; cell++) {
        flow->distance[cell / MAP_SIDE][cell % MAP_SIDE] = 1000.0f;
    }
    const int column = cell_of(player->position.x, level->size, MAP_SIDE);
    flow->distance[cell_of(player->position.y, level->size, MAP_SIDE)][column] = 0;
    for (int pass = 0; pass < 8; pass++) {
        sweep(flow, costs, pass & 1 ? -1 : 1, pass & 2 ? -1 : 1);
    }
}

void add_navigation_systems(Frame *frame, const World *world)
{
    ADD_SYSTEM(frame, stream_terrain, world->level, world->clock, world->camera, world->tile_load, world->terrain);
    ADD_SYSTEM(frame, query_routes, world->clock, world->input, world->bodies, world->route_query, world->routes);
    ADD_SYSTEM(frame, update_costs, world->terrain, world->costs);
    ADD_SYSTEM(frame, update_flow, world->level, world->player, world->costs, world->flow);
}
