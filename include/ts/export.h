/* The version, the build settings and the attributes that every other header uses. */
#ifndef TS_EXPORT_H
#define TS_EXPORT_H

#define TS_VERSION_MAJOR 0
#define TS_VERSION_MINOR 1
#define TS_VERSION_PATCH 0

/* 1 in a checked build, 0 in Shipping. The CMake target and the pkg-config file define it. */
#ifndef TS_SAFETY_CHECKS
#define TS_SAFETY_CHECKS 1
#endif

#if defined(_WIN32) && defined(TS_BUILDING_SHARED)
#define TS_API __declspec(dllexport)
#elif defined(_WIN32) && defined(TS_SHARED)
#define TS_API __declspec(dllimport)
#elif defined(TS_BUILDING_SHARED)
#define TS_API __attribute__((visibility("default")))
#else
#define TS_API
#endif

#if defined(__GNUC__) || defined(__clang__)
#define TS_MUST_USE __attribute__((warn_unused_result))
#else
#define TS_MUST_USE
#endif

#ifdef __cplusplus
#define TS_BEGIN_DECLS extern "C" {
#define TS_END_DECLS }
#else
#define TS_BEGIN_DECLS
#define TS_END_DECLS
#endif

#endif
