/* The common AVX loads and stores that a compiler gives no hook. */
#ifndef TS_AUDIT_IMMINTRIN_H
#define TS_AUDIT_IMMINTRIN_H

#include_next <immintrin.h>

#include "hooked.h"

/* `signs` gathers the top bit of each lane of the mask, which it takes as a `real` vector. */
#define TS_AUDIT_MASKED_(isa, load, store, vector, lane, bits, signs, real) \
    TS_AUDIT_INTRINSIC_(isa) vector ts_audit##load(const lane *from_, __m##bits##i mask_) \
    { \
        ts_audit_lanes_(from_, sizeof(lane), sizeof(vector) / sizeof(lane), (unsigned)signs((real)mask_), 0); \
        return load(from_, mask_); \
    } \
    TS_AUDIT_INTRINSIC_(isa) void ts_audit##store(lane *to_, __m##bits##i mask_, vector value_) \
    { \
        ts_audit_lanes_(to_, sizeof(lane), sizeof(vector) / sizeof(lane), (unsigned)signs((real)mask_), 1); \
        store(to_, mask_, value_); \
    }

/* clang-format off */
TS_AUDIT_MASKED_("avx", _mm_maskload_ps, _mm_maskstore_ps, __m128, float, 128, _mm_movemask_ps, __m128)
TS_AUDIT_MASKED_("avx", _mm_maskload_pd, _mm_maskstore_pd, __m128d, double, 128, _mm_movemask_pd, __m128d)
TS_AUDIT_MASKED_("avx2", _mm_maskload_epi32, _mm_maskstore_epi32, __m128i, int, 128, _mm_movemask_ps, __m128)
TS_AUDIT_MASKED_("avx2", _mm_maskload_epi64, _mm_maskstore_epi64, __m128i, long long, 128, _mm_movemask_pd, __m128d)
TS_AUDIT_MASKED_("avx", _mm256_maskload_ps, _mm256_maskstore_ps, __m256, float, 256, _mm256_movemask_ps, __m256)
TS_AUDIT_MASKED_("avx", _mm256_maskload_pd, _mm256_maskstore_pd, __m256d, double, 256, _mm256_movemask_pd, __m256d)
TS_AUDIT_MASKED_("avx2", _mm256_maskload_epi32, _mm256_maskstore_epi32, __m256i, int, 256, _mm256_movemask_ps, __m256)
TS_AUDIT_MASKED_("avx2", _mm256_maskload_epi64, _mm256_maskstore_epi64, __m256i, long long, 256,
                 _mm256_movemask_pd, __m256d)
#define _mm_maskload_ps ts_audit_mm_maskload_ps
#define _mm_maskstore_ps ts_audit_mm_maskstore_ps
#define _mm_maskload_pd ts_audit_mm_maskload_pd
#define _mm_maskstore_pd ts_audit_mm_maskstore_pd
#define _mm_maskload_epi32 ts_audit_mm_maskload_epi32
#define _mm_maskstore_epi32 ts_audit_mm_maskstore_epi32
#define _mm_maskload_epi64 ts_audit_mm_maskload_epi64
#define _mm_maskstore_epi64 ts_audit_mm_maskstore_epi64
#define _mm256_maskload_ps ts_audit_mm256_maskload_ps
#define _mm256_maskstore_ps ts_audit_mm256_maskstore_ps
#define _mm256_maskload_pd ts_audit_mm256_maskload_pd
#define _mm256_maskstore_pd ts_audit_mm256_maskstore_pd
#define _mm256_maskload_epi32 ts_audit_mm256_maskload_epi32
#define _mm256_maskstore_epi32 ts_audit_mm256_maskstore_epi32
#define _mm256_maskload_epi64 ts_audit_mm256_maskload_epi64
#define _mm256_maskstore_epi64 ts_audit_mm256_maskstore_epi64

TS_AUDIT_STORE_("avx", _mm256_stream_ps, __m256, float)
TS_AUDIT_STORE_("avx", _mm256_stream_pd, __m256d, double)
TS_AUDIT_STORE_("avx", _mm256_stream_si256, __m256i, __m256i)
TS_AUDIT_STORE_("avx512f", _mm512_stream_ps, __m512, float)
TS_AUDIT_STORE_("avx512f", _mm512_stream_pd, __m512d, double)
TS_AUDIT_STORE_("avx512f", _mm512_stream_si512, __m512i, __m512i)
TS_AUDIT_LOAD_("avx", _mm256_lddqu_si256, __m256i, __m256i)
TS_AUDIT_LOAD_("avx2", _mm256_stream_load_si256, __m256i, __m256i)
#define _mm256_stream_ps ts_audit_mm256_stream_ps
#define _mm256_stream_pd ts_audit_mm256_stream_pd
#define _mm256_stream_si256 ts_audit_mm256_stream_si256
#define _mm512_stream_ps ts_audit_mm512_stream_ps
#define _mm512_stream_pd ts_audit_mm512_stream_pd
#define _mm512_stream_si512 ts_audit_mm512_stream_si512
#define _mm256_lddqu_si256 ts_audit_mm256_lddqu_si256
#define _mm256_stream_load_si256 ts_audit_mm256_stream_load_si256

/* Clang has no hook for more than 16 bytes. */
#ifdef __clang__
TS_AUDIT_LOAD_("avx", _mm256_load_ps, __m256, float)
TS_AUDIT_LOAD_("avx", _mm256_load_pd, __m256d, double)
TS_AUDIT_LOAD_("avx", _mm256_load_si256, __m256i, __m256i)
TS_AUDIT_LOAD_("avx", _mm256_loadu_ps, __m256, float)
TS_AUDIT_LOAD_("avx", _mm256_loadu_pd, __m256d, double)
TS_AUDIT_LOAD_("avx", _mm256_loadu_si256, __m256i, __m256i_u)
TS_AUDIT_STORE_("avx", _mm256_store_ps, __m256, float)
TS_AUDIT_STORE_("avx", _mm256_store_pd, __m256d, double)
TS_AUDIT_STORE_("avx", _mm256_store_si256, __m256i, __m256i)
TS_AUDIT_STORE_("avx", _mm256_storeu_ps, __m256, float)
TS_AUDIT_STORE_("avx", _mm256_storeu_pd, __m256d, double)
TS_AUDIT_STORE_("avx", _mm256_storeu_si256, __m256i, __m256i_u)
TS_AUDIT_LOAD_("avx512f", _mm512_load_ps, __m512, float)
TS_AUDIT_LOAD_("avx512f", _mm512_load_pd, __m512d, double)
TS_AUDIT_LOAD_("avx512f", _mm512_load_si512, __m512i, __m512i)
TS_AUDIT_LOAD_("avx512f", _mm512_loadu_ps, __m512, float)
TS_AUDIT_LOAD_("avx512f", _mm512_loadu_pd, __m512d, double)
TS_AUDIT_LOAD_("avx512f", _mm512_loadu_si512, __m512i, __m512i_u)
TS_AUDIT_STORE_("avx512f", _mm512_store_ps, __m512, float)
TS_AUDIT_STORE_("avx512f", _mm512_store_pd, __m512d, double)
TS_AUDIT_STORE_("avx512f", _mm512_store_si512, __m512i, __m512i)
TS_AUDIT_STORE_("avx512f", _mm512_storeu_ps, __m512, float)
TS_AUDIT_STORE_("avx512f", _mm512_storeu_pd, __m512d, double)
TS_AUDIT_STORE_("avx512f", _mm512_storeu_si512, __m512i, __m512i_u)
#define _mm256_load_ps ts_audit_mm256_load_ps
#define _mm256_load_pd ts_audit_mm256_load_pd
#define _mm256_load_si256 ts_audit_mm256_load_si256
#define _mm256_loadu_ps ts_audit_mm256_loadu_ps
#define _mm256_loadu_pd ts_audit_mm256_loadu_pd
#define _mm256_loadu_si256 ts_audit_mm256_loadu_si256
#define _mm256_store_ps ts_audit_mm256_store_ps
#define _mm256_store_pd ts_audit_mm256_store_pd
#define _mm256_store_si256 ts_audit_mm256_store_si256
#define _mm256_storeu_ps ts_audit_mm256_storeu_ps
#define _mm256_storeu_pd ts_audit_mm256_storeu_pd
#define _mm256_storeu_si256 ts_audit_mm256_storeu_si256
#define _mm512_load_ps ts_audit_mm512_load_ps
#define _mm512_load_pd ts_audit_mm512_load_pd
#define _mm512_load_si512 ts_audit_mm512_load_si512
#define _mm512_loadu_ps ts_audit_mm512_loadu_ps
#define _mm512_loadu_pd ts_audit_mm512_loadu_pd
#define _mm512_loadu_si512 ts_audit_mm512_loadu_si512
#define _mm512_store_ps ts_audit_mm512_store_ps
#define _mm512_store_pd ts_audit_mm512_store_pd
#define _mm512_store_si512 ts_audit_mm512_store_si512
#define _mm512_storeu_ps ts_audit_mm512_storeu_ps
#define _mm512_storeu_pd ts_audit_mm512_storeu_pd
#define _mm512_storeu_si512 ts_audit_mm512_storeu_si512
#endif
/* clang-format on */

#endif
