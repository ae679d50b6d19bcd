/* Each voice plays the nearest of its share of the entities. */
#include "systems.h"

TS_BODY(place_voices, TS_IN(Camera, camera), TS_IN(Bodies, bodies), TS_OUT(Voices, voices))
{
    *voices = (Voices){{0}, {0}, {0}};
    for (uint32_t i = 0; i < bodies->count; i++) {
        const Vec2 offset = sub(bodies->of[i].position, camera->centre);
        const float gain = 1.0f / (1.0f + dot(offset, offset));
        const uint32_t voice = i % VOICES;
        if (gain > voices->gain[voice]) {
            const float doppler = 1.0f - dot(bodies->of[i].velocity, unit(offset)) / 343.0f;
            voices->pitch[voice] = (220.0f + 440.0f * chance(i, 9)) * doppler / 48000.0f;
            voices->gain[voice] = gain;
            voices->pan[voice] = 0.5f + 0.5f * unit(offset).x;
        }
    }
}

TS_BODY(mix_audio, TS_IN(Voices, voices), TS_OUT(Mixer, mixer))
{
    for (int i = 0; i < AUDIO_SAMPLES; i++) {
        Vec2 stereo = {0, 0};
        for (int voice = 0; voice < VOICES; voice++) {
            mixer->phase[voice] = fraction(mixer->phase[voice] + voices->pitch[voice]);
            const Vec2 pan = {1.0f - voices->pan[voice], voices->pan[voice]};
            stereo = advance(stereo, pan, voices->gain[voice] * sine(mixer->phase[voice]));
        }
        mixer->filter = advance(mixer->filter, sub(stereo, mixer->filter), 0.3f);
        mixer->sample[i] = mixer->filter;
    }
}

void add_audio_systems(Frame *frame, const World *world)
{
    ADD_SYSTEM(frame, place_voices, world->camera, world->bodies, world->voices);
    ADD_SYSTEM(frame, mix_audio, world->voices, world->mixer);
}
