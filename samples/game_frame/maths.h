/* Vectors and noise. Nothing here depends on how a C library rounds its sines. */
#ifndef MATHS_H
#define MATHS_H

#include <math.h>
#include <stdint.h>

typedef struct Vec2 {
    float x, y;
} Vec2;

static inline Vec2 add(Vec2 a, Vec2 b) { return (Vec2){a.x + b.x, a.y + b.y}; }
static inline Vec2 sub(Vec2 a, Vec2 b) { return (Vec2){a.x - b.x, a.y - b.y}; }
static inline Vec2 scale(Vec2 a, float by) { return (Vec2){a.x * by, a.y * by}; }
static inline Vec2 advance(Vec2 from, Vec2 along, float by) { return add(from, scale(along, by)); }
static inline float dot(Vec2 a, Vec2 b) { return a.x * b.x + a.y * b.y; }
static inline float length(Vec2 a) { return sqrtf(dot(a, a)); }
static inline Vec2 unit(Vec2 a) { return scale(a, 1.0f / (length(a) + 1e-6f)); }
static inline Vec2 rotate(Vec2 a, Vec2 by) { return (Vec2){a.x * by.x - a.y * by.y, a.x * by.y + a.y * by.x}; }
static inline float mix(float a, float b, float weight) { return a + (b - a) * weight; }
static inline float clamp(float x, float low, float high) { return x < low ? low : x > high ? high : x; }
static inline Vec2 confine(Vec2 a, float size) { return (Vec2){clamp(a.x, 0, size), clamp(a.y, 0, size)}; }

static inline int32_t round_down(float x) { return (int32_t)x - (x < (float)(int32_t)x); }
static inline float fraction(float x) { return x - (float)round_down(x); }

/* Angles are in turns. Two parabolas, good to about a thousandth. */
static inline float sine(float turns)
{
    const float x = 1.0f - 2.0f * fraction(turns);
    const float rough = 4.0f * x * (1.0f - fabsf(x));
    return rough * (0.775f + 0.225f * fabsf(rough));
}

static inline Vec2 direction(float turns) { return (Vec2){sine(turns + 0.25f), sine(turns)}; }

/* Random numbers with no state, so that the order of the calls cannot matter. */
static inline uint32_t scramble(uint32_t a, uint32_t b)
{
    uint32_t bits = a * 0x9e3779b1u + b * 0x85ebca77u + 1u;
    bits = (bits ^ (bits >> 15)) * 0x2c1b3c6du;
    return bits ^ (bits >> 13);
}

/* In [0, 1). */
static inline float chance(uint32_t a, uint32_t b) { return (float)(scramble(a, b) >> 8) / 16777216.0f; }

/* Smooth value noise, in [0, 1). */
static inline float noise(Vec2 at)
{
    const uint32_t x = (uint32_t)round_down(at.x), y = (uint32_t)round_down(at.y);
    const float u = fraction(at.x), v = fraction(at.y);
    const float across = u * u * (3.0f - 2.0f * u), down = v * v * (3.0f - 2.0f * v);
    return mix(mix(chance(x, y), chance(x + 1, y), across), mix(chance(x, y + 1), chance(x + 1, y + 1), across), down);
}

static inline float ground_height(Vec2 at) { return 3.0f * noise(scale(at, 0.11f)) + noise(scale(at, 0.47f)); }

/* Which of `cells` equal parts of [0, size] holds x. */
static inline int cell_of(float x, float size, int cells)
{
    return (int)clamp(x / size * (float)cells, 0, (float)cells - 1.0f);
}

#endif
