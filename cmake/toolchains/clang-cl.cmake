# Compiles the _MSC_VER code on Linux: the clang-cl driver, with MinGW's headers standing in for the
# Windows SDK. It makes archives only; `.ci/run clang-cl` links one against MinGW's runtime.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER clang-cl-19)
set(CMAKE_C_COMPILER_LAUNCHER "") # ccache 4.7 loses the object file of this command line
set(CMAKE_RC_COMPILER llvm-rc-19)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
# From version 19.25 on, a thread-local needs guards that MinGW's runtime lacks.
set(CMAKE_C_FLAGS_INIT "/imsvc /usr/x86_64-w64-mingw32/include /clang:-fgnuc-version=12 /GS- /Zl \
-fms-compatibility-version=19.24 /FI\"${CMAKE_CURRENT_LIST_DIR}/clang-cl.h\"")
