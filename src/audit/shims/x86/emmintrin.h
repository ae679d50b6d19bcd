/* The SSE stores that GCC gives no hook. <xmmintrin.h> includes this header too. */
#ifndef TS_AUDIT_EMMINTRIN_H
#define TS_AUDIT_EMMINTRIN_H

#include_next <emmintrin.h>

#include "hooked.h"

/* clang-format off */
#ifndef __clang__
TS_AUDIT_STORE_("sse2", _mm_stream_ps, __m128, float)
TS_AUDIT_STORE_("sse2", _mm_stream_pd, __m128d, double)
TS_AUDIT_STORE_("sse2", _mm_stream_si128, __m128i, __m128i)
TS_AUDIT_STORE_("sse2", _mm_stream_si32, int, int)
TS_AUDIT_STORE_("sse2", _mm_stream_si64, long long, long long)
#define _mm_stream_ps ts_audit_mm_stream_ps
#define _mm_stream_pd ts_audit_mm_stream_pd
#define _mm_stream_si128 ts_audit_mm_stream_si128
#define _mm_stream_si32 ts_audit_mm_stream_si32
#define _mm_stream_si64 ts_audit_mm_stream_si64
#endif
/* clang-format on */

TS_AUDIT_INTRINSIC_("sse2") void ts_audit_mm_maskmoveu_si128(__m128i value_, __m128i mask_, char *to_)
{
    ts_audit_lanes_(to_, 1, 16, (unsigned)_mm_movemask_epi8(mask_), 1);
    _mm_maskmoveu_si128(value_, mask_, to_);
}
#define _mm_maskmoveu_si128 ts_audit_mm_maskmoveu_si128

#endif
