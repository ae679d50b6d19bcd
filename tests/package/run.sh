#!/bin/sh
# Builds and runs a consumer in each way that ts can be consumed, on Linux.
# usage: sh tests/package/run.sh [CASE...]     It works in build/package, or in $TS_PACKAGE_WORK.
# shellcheck disable=SC2317 # the cases are called by name
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=${here%/tests/package}
work=${TS_PACKAGE_WORK:-$root/build/package}
version=$(sed -n 's/^#define TS_VERSION_[A-Z]* //p' "$root/include/ts/export.h" | paste -s -d .)
export CMAKE_GENERATOR=Ninja

cases="headers macros moved_prefix right_version wrong_version subdirectory fetch_content pkg_config stack_probes
plain_cc inside_shared_object shared_library side_by_side configurations mixed_flavours sanitized_program
sanitized_library cpack_archive notices cxx_header cxx_calls cxx_exceptions cxx_plug_in tracy no_back_end no_apt"

fail() {
    echo "$*" >&2
    exit 1
}

# prints TEXT COMMAND...
prints() {
    expected=$1
    shift
    actual=$(timeout 60 "$@") || fail "$* failed"
    [ "$actual" = "$expected" ] || fail "$* printed '$actual', not '$expected'"
}

# refuses PHRASE COMMAND...
refuses() {
    phrase=$1
    shift
    if "$@" >refusal.txt 2>&1; then
        fail "$* should have failed"
    fi
    grep -q -F -e "$phrase" refusal.txt || fail "$* did not say '$phrase': $(cat refusal.txt)"
}

# build PROJECT FOLDER [CMAKE_FLAGS]
build() {
    project=$1
    folder=$2
    shift 2
    cmake -S "$project" -B "$folder" "$@" && cmake --build "$folder"
}

compile() { cc "$here/main.c" "$here/consumer.c" "$@" -o consumer; }

# Builds ts as checked, shipping or shared, once for all cases.
library() {
    case $1 in
    checked) option=-DTS_SAFETY_CHECKS=ON ;;
    shipping) option=-DTS_SAFETY_CHECKS=OFF ;;
    shared) option=-DBUILD_SHARED_LIBS=ON ;;
    esac
    build "$root" "$work/ts-$1" "$option" -DTS_BUILD_SAMPLES=OFF -DCMAKE_INSTALL_LIBDIR=lib
}

# Installs those builds in that order, then moves the prefix to ./prefix.
install_ts() {
    for kind; do
        library "$kind"
        cmake --install "$work/ts-$kind" --prefix "$PWD/first-home"
    done
    rm -rf prefix
    mv first-home prefix
    export CMAKE_PREFIX_PATH="$PWD/prefix" PKG_CONFIG_LIBDIR="$PWD/prefix/lib/pkgconfig"
}

test_headers() {
    for header in "$root"/include/ts/*.h; do
        printf '#include <ts/%s>\n#include <ts/%s>\n' "${header##*/}" "${header##*/}" >"${header##*/}.c"
    done
    set -- -I"$root/include" -fsyntax-only -Wall -Wextra -Wpedantic -Wundef -Werror ./*.c
    cc -std=c11 -Wstrict-prototypes "$@"
    c++ -std=c++17 -Wold-style-cast -x c++ "$@"
}

# Each macro is in cxx/calls, and each that does more than add the site to a call is in macros.c.
test_macros() {
    unused=
    for name in $(public_macros | grep '^TS_'); do
        grep -q -w "$name" "$here/macros.c" || unused="$unused $name"
    done
    [ -z "$unused" ] || fail "macros.c does not use:$unused"

    set -- -I"$root/include" -fsyntax-only -Wall -Wextra -Wpedantic -Wundef -Wshadow -Wconversion -Wsign-conversion \
        -Werror -include "$here/neighbours.h"
    for compiler in gcc clang-19 x86_64-w64-mingw32-gcc "clang-19 --target=x86_64-w64-mingw32"; do
        $compiler "$@" -std=c11 "$here/macros.c"
    done
    set -- "$@" -Wold-style-cast -x c++ "$here/macros.c"
    for compiler in g++ clang++-19; do
        $compiler -std=c++17 "$@" "$here"/cxx/calls/*.cpp
        $compiler -std=c++20 "$@" -DTS_SAFETY_CHECKS=0
    done
    x86_64-w64-mingw32-g++ -std=c++17 "$@"
}

test_moved_prefix() {
    for flavour in checked shipping; do
        install_ts "$flavour"
        build "$here/installed" "$flavour" -DVERSION="${version%.*}"
        prints "$flavour" "$flavour/consumer"
        if grep -r -I -F -e "$root" -e first-home prefix; then
            fail "the install names a folder of this machine"
        fi
    done
}

test_right_version() {
    install_ts checked
    for wanted in "" 0.1 0.1.0 0.2 "$version;EXACT" 0.1...0.3; do
        build "$here/installed" app -DVERSION="$wanted"
        prints checked app/consumer
    done
}

test_wrong_version() {
    install_ts checked
    for wanted in 0.0.1 0.2.99 0.3 1.0 "0.1;EXACT" "0.1...<0.2"; do
        rm -rf app
        refuses "version: $version" cmake -S "$here/installed" -B app -DVERSION="$wanted"
    done
    refuses "shipping library is not installed" cmake -S "$here/installed" -B absent -DCOMPONENTS=shipping
}

# embed FLAVOUR CMAKE_FLAGS...
embed() {
    flavour=$1
    shift
    CFLAGS='' build "$here/embedded" parent -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@"
    prints "$flavour" parent/consumer
    flags=$(sed -n 's/^ *"command": "[^ ]* \(.*\) -o .*consumer\.c",$/\1/p' parent/compile_commands.json)
    echo "$flags" | grep -E -x -e '-DTS_SAFETY_CHECKS=[01] -I[^ ]*/include +-fstack-clash-protection' ||
        fail "the parent's flags are $flags"
    ctest --test-dir parent -N | grep 'Total Tests: 0' || fail "ts added tests to its parent"
    cmake --install parent --prefix "$PWD/parent-prefix"
    [ ! -e parent-prefix ] || fail "ts added to its parent's install"
}

test_subdirectory() { embed checked -DSOURCE="$root"; }

# From a repository of its own, so that it is the working tree that is tested.
test_fetch_content() {
    git init -q -b main origin
    (cd "$root" && cp -R CMakeLists.txt cmake include src "$OLDPWD/origin")
    git -C origin add .
    git -C origin -c user.name=test -c user.email=test@example.invalid commit -q -m snapshot
    embed shipping -DREPOSITORY="file://$PWD/origin" -DTS_SAFETY_CHECKS=OFF
}

# shellcheck disable=SC2046 # pkg-config prints several words
test_pkg_config() {
    install_ts shipping
    prints "$version" pkg-config --modversion ts
    compile $(pkg-config --cflags --libs ts)
    prints shipping ./consumer
    compile -static $(pkg-config --static --cflags --libs ts)
    prints shipping ./consumer
    install_ts shared
    compile $(pkg-config --cflags --libs ts)
    prints checked env LD_LIBRARY_PATH=prefix/lib ./consumer
}

# embed checks the same of a subproject.
test_stack_probes() {
    install_ts checked
    pkg-config --cflags ts | grep -e -fstack-clash-protection || fail "pkg-config does not pass the flag"
    for project in installed cxx; do
        cmake -S "$here/$project" -B "$project" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
        grep -q -e -fstack-clash-protection "$project/compile_commands.json" || fail "$project does not get the flag"
    done
}

test_plain_cc() {
    for flavour in checked shipping; do
        install_ts "$flavour"
        compile -Iprefix/include -Wl,--whole-archive prefix/lib/libts.a -Wl,--no-whole-archive -pthread
        prints "$flavour" ./consumer
    done
    compile -I"$root/include" "$work/ts-checked/libts.a" -pthread
    prints checked ./consumer
    if nm -g --defined-only "$work/ts-checked/libts.a" | grep -E '^[0-9a-f]+ . ' | grep -v -E ' tsi?_'; then
        fail "libts.a defines names that could clash with the user's"
    fi
}

test_inside_shared_object() {
    install_ts checked
    cc -shared -fPIC -Iprefix/include "$here/consumer.c" prefix/lib/libts.a -pthread -Wl,-z,defs,-z,text -o libgame.so
    cc "$here/main.c" ./libgame.so -o consumer
    prints checked ./consumer
    if nm -D --defined-only libgame.so | grep -E ' tsi?_'; then
        fail "the shared object exports parts of ts"
    fi
}

test_shared_library() {
    install_ts shared
    build "$here/installed" app
    prints checked app/consumer
    readelf -d app/consumer | grep -F "[libts-checked.so.${version%.*}]" || fail "wrong SONAME"
    [ -z "$(find prefix -name 'libts.so*')" ] || fail "libts.so belongs to tslib"
    nm -D --defined-only prefix/lib/libts-checked.so >exports.txt
    if grep -v ' T ts_' exports.txt; then
        fail "it exports more than ts_ functions"
    fi
    for name in $(public_functions); do
        grep -q " $name\$" exports.txt || fail "$name is not exported"
    done
}

# shellcheck disable=SC2046,SC2086 # several words
test_side_by_side() {
    for order in "checked shipping" "shipping checked"; do
        install_ts $order
        rm -rf game
        cmake -S "$here/side_by_side" -B game -G "Ninja Multi-Config"
        cmake --build game --config Debug
        cmake --build game --config Release
        prints checked game/Debug/consumer
        prints shipping game/Release/consumer
        compile -Iprefix/include prefix/lib/libts.a -pthread
        prints checked ./consumer
        compile $(pkg-config --cflags --libs ts-shipping)
        prints shipping ./consumer
    done
}

# Only the Debug builds of ts have debug information. It is the consumer's if that was linked statically.
links_debug_ts() {
    for file in "$1" $(ldd "$1" | grep -o '/[^ ]*/libts-[^ ]*'); do
        if readelf -p .debug_line_str "$file" 2>&1 | grep -q 'runtime\.c$'; then return 0; fi
    done
    return 1
}

# shellcheck disable=SC2046,SC2086 # several words
test_configurations() {
    export CMAKE_PREFIX_PATH="$PWD/prefix" PKG_CONFIG_LIBDIR="$PWD/prefix/lib/pkgconfig"
    for shared in OFF ON; do
        cmake -S "$root" -B ts -G "Ninja Multi-Config" -DBUILD_SHARED_LIBS=$shared -DTS_SAFETY_CHECKS=OFF \
            -DTS_BUILD_SAMPLES=OFF -DCMAKE_C_FLAGS_RELEASE= -DCMAKE_INSTALL_LIBDIR=lib
        for order in "Debug Release" "Release Debug"; do
            rm -rf prefix game
            for configuration in $order; do
                cmake --build ts --config "$configuration"
                cmake --install ts --config "$configuration" --prefix "$PWD/prefix"
            done
            cmake -S "$here/installed" -B game -G "Ninja Multi-Config"
            for configuration in Debug Release RelWithDebInfo; do
                cmake --build game --config $configuration
                prints shipping game/$configuration/consumer
            done
            links_debug_ts game/Debug/consumer || fail "a Debug game links the Release library"
            compile $(pkg-config --cflags --libs ts) -Wl,-rpath,"$PWD/prefix/lib"
            mv consumer by_pkg_config
            [ $shared = ON ] || compile -Iprefix/include prefix/lib/libts.a -pthread
            for program in game/Release/consumer game/RelWithDebInfo/consumer ./by_pkg_config ./consumer; do
                [ ! -e $program ] || ! links_debug_ts $program || fail "$program links the Debug library"
            done
        done
    done
}

test_mixed_flavours() {
    install_ts checked shipping
    symbol=ts_this_code_needs_the_library_built_with_TS_SAFETY_CHECKS
    for flags in -O0 "-O2 -flto -ffunction-sections -fdata-sections -Wl,--gc-sections"; do
        # shellcheck disable=SC2086 # several words
        set -- $flags -Iprefix/include -pthread
        refuses "${symbol}_1" compile "$@" prefix/lib/ts/shipping/libts.a
        refuses "${symbol}_0" compile "$@" -DTS_SAFETY_CHECKS=0 prefix/lib/ts/checked/libts.a
    done
    cc -c -Iprefix/include -DTS_SAFETY_CHECKS=0 -include ts/ts.h -x c /dev/null -o shipping.o
    refuses cannot_link_two_builds compile shipping.o -Iprefix/include prefix/lib/ts/*/libts.a -pthread
}

# shellcheck disable=SC2046 # pkg-config prints several words
test_sanitized_program() {
    for kind in shipping shared; do
        install_ts "$kind"
        export LD_LIBRARY_PATH="$PWD/prefix/lib"
        cc -c "$here/consumer.c" $(pkg-config --cflags ts)
        for pair in gcc:thread clang-19:thread clang-19:memory; do
            sanitizer=${pair#*:}
            set -- "${pair%:*}" -fsanitize="$sanitizer" "$here/main.c" -o consumer
            refuses "built_with_fsanitize_$sanitizer" "$@" "$here/consumer.c" $(pkg-config --cflags --libs ts)
            # Here only a file that includes nothing of ts is sanitized.
            "$@" consumer.o $(pkg-config --libs ts)
            refuses "needs the library built with -fsanitize=$sanitizer" ./consumer
        done
        for compiler in gcc clang-19; do
            $compiler -fsanitize=address "$here/jumps.c" $(pkg-config --cflags --libs ts) -o jumps
            for fake_stacks in 0 1; do
                prints jumped env ASAN_OPTIONS=detect_stack_use_after_return="$fake_stacks" ./jumps
            done
            refuses "WRITE of size 1" ./jumps overflow
        done
        refuses built_with_fsanitize_thread build "$here/installed" "$kind" -DCMAKE_C_FLAGS=-fsanitize=thread
    done
}

# The asan and tsan stages of .ci/run have the archives of those two.
test_sanitized_library() {
    set -- -DCMAKE_BUILD_TYPE=None -DTS_SAFETY_CHECKS=OFF -DTS_BUILD_SAMPLES=OFF
    build "$root" thread "$@" -DCMAKE_C_FLAGS=-fsanitize=thread -DBUILD_SHARED_LIBS=ON
    build "$root" memory "$@" -DCMAKE_C_FLAGS=-fsanitize=memory -DCMAKE_C_COMPILER=clang-19

    set -- -I"$root/include" -DTS_SAFETY_CHECKS=0 "$here/main.c" "$here/consumer.c" -o consumer
    cc -fsanitize=thread "$@" thread/libts-shipping.so
    prints shipping env LD_LIBRARY_PATH=thread ./consumer
    refuses "undefined reference to \`__tsan_" cc "$@" thread/libts-shipping.so
    clang-19 -fsanitize=memory "$@" memory/libts.a
    prints shipping ./consumer
    refuses "undefined reference to \`__msan_" clang-19 "$@" memory/libts.a
}

test_cpack_archive() {
    library shipping
    cpack --config "$work/ts-shipping/CPackConfig.cmake" -B archive
    mkdir elsewhere
    tar -x -f archive/ts-"$version"-shipping-*.tar.gz -C elsewhere --strip-components=1
    rm -r archive
    build "$here/installed" app -DCMAKE_PREFIX_PATH="$PWD/elsewhere"
    prints shipping app/consumer
    compile -Ielsewhere/include elsewhere/lib/libts.a -pthread
    prints shipping ./consumer
}

test_notices() {
    install_ts checked
    grep "The ts authors" prefix/share/doc/ts/LICENSE
    grep Hewlett-Packard prefix/share/doc/ts/notices/libatomic_ops.txt
    if nm prefix/lib/libts.a | grep -q ' T tsi_backtrace_'; then
        grep "Free Software Foundation" prefix/share/doc/ts/notices/libbacktrace.txt
    fi
}

public_functions() { sed -n 's/^TS_API [^(]*[ *]\(ts_[a-z0-9_]*\)(.*/\1/p' "$root"/include/ts/*.h; }

# A name that ends in an underscore, or in that and a number, is private; export.h has only attributes.
public_macros() {
    for header in "$root"/include/ts/*.h; do
        [ "${header##*/}" = export.h ] || sed -n 's/^#define \([A-Za-z0-9_]*[A-Za-z]\)[( ].*/\1/p' "$header"
    done
}

build_cxx() {
    install_ts checked
    build "$here/cxx" app
}

# ts/ts.hpp with its templates in use. The suite runs these tests; here each compiler only has to accept them.
test_cxx_header() {
    install_ts checked
    tests=$root/tests/cxx
    set -- -Iprefix/include -I"$root/tests" -I"$root/src" -idirafter /usr/include -fsyntax-only -Wall -Wextra -Wpedantic \
        -Wundef -Wshadow -Wconversion -Wsign-conversion -Werror
    cat "$tests/objects.cpp" "$tests/tasks.cpp" "$tests/frames.cpp" >all.cpp
    for compiler in g++ clang++-19 x86_64-w64-mingw32-g++; do
        for standard in 17 20; do
            $compiler -std=c++"$standard" "$@" -I"$tests" all.cpp &
            $compiler -std=c++"$standard" "$@" -fno-exceptions -fno-rtti "$tests/without_exceptions.cpp"
            $compiler -std=c++"$standard" "$@" -Wold-style-cast -include "$here/neighbours.h" "$here/cxx/engine.cpp"
            wait $!
        done
    done

    # A plug-in with a unique symbol can never be unloaded.
    g++ -std=c++17 -Iprefix/include -shared -fPIC "$here/cxx/engine.cpp" prefix/lib/libts.a -o engine.so
    if nm -C -D engine.so | grep ' u .*ts::'; then
        fail "the header has static variables that are not hidden"
    fi
}

test_cxx_calls() {
    build_cxx
    for source in "$here"/cxx/calls/*.cpp; do
        timeout 60 "app/$(basename "$source" .cpp)"
    done
    unused=
    for name in $(public_functions | grep -v -e '_at$' -e '_$') $(public_macros); do
        grep -q -w "$name" "$here"/cxx/calls/* || unused="$unused $name"
    done
    [ -z "$unused" ] || fail "no program in cxx/calls uses:$unused"
}

test_cxx_exceptions() {
    build_cxx
    prints caught app/exceptions wait_inside_try
    prints caught app/exceptions carry_across_wait
    prints terminated app/exceptions leave_task
    refuses "an exception has left access" app/exceptions leave_access
    for experiment in wait_inside_catch wait_while_unwinding handlers_overlap join_inside_catch \
        join_outside_any_task migrate_inside_catch; do
        prints private app/exceptions "$experiment"
    done
}

test_cxx_plug_in() {
    library shared
    set -- -Wall -Wextra -Wpedantic -Werror -I"$root/include" "$work/ts-shared/libts-checked.so" \
        -Wl,-rpath,"$work/ts-shared"
    cc "$here/plug_in/host.c" "$@" -pthread -ldl -o host
    if ldd host | grep -F 'c++'; then
        fail "the C host has a C++ runtime"
    fi
    set -- -shared -fPIC -fno-gnu-unique "$@"
    c++ "$here/plug_in/plug_in.cpp" "$@" -o shared.so
    c++ "$here/plug_in/plug_in.cpp" "$@" -static-libstdc++ -Wl,--exclude-libs,ALL -DHAS_OWN_RUNTIME -o own.so
    cc "$here/plug_in/bare.cpp" "$@" -o bare.so
    prints private ./host ./shared.so ./shared.so
    prints private ./host ./bare.so ./own.so ./shared.so ./own.so

    cc "$here/plug_in/runtime.c" "$@" -o runtime.so
    cc "$here/plug_in/bare.cpp" -Wl,--no-as-needed ./runtime.so "$@" -o brief.so
    prints private ./host ./brief.so
}

# Against a stand-in for Tracy's package: with the call that the sample needs, with its form of 0.10, and with none.
test_tracy() {
    mkdir -p prefix/include/tracy prefix/share/Tracy
    cat >prefix/share/Tracy/TracyConfig.cmake <<END
add_library(Tracy::TracyClient INTERFACE IMPORTED)
target_include_directories(Tracy::TracyClient INTERFACE "$PWD/prefix/include")
END
    call='inline int ___tracy_alloc_srcloc(int, const char *, int, const char *, int'
    for header in "$call, int) { return 1; }" "$call) { return 1; }" ""; do
        echo "$header" >prefix/include/tracy/TracyC.h
        cmake -S "$root" -B ts -DCMAKE_PREFIX_PATH="$PWD/prefix" -UTS_TRACY_IS_USABLE >&2
        ninja -C ts -t targets all | grep -c '^samples/tracy/tracy:' || true
    done >samples.txt
    prints "1 0 0" paste -s -d ' ' samples.txt
}

test_no_back_end() {
    set -- cmake -S "$root" -B unusable -DTS_HAVE_MAKECONTEXT=OFF
    refuses "TS_CONTEXT=ucontext is not usable" "$@" -DTS_CONTEXT=ucontext
    refuses "no usable back end for TS_CONTEXT" "$@" -DTS_CONTEXT=auto -DTS_IS_X86_64=OFF -DTS_IS_AARCH64=OFF
}

# A system with no apt-get and no tools at all.
test_no_apt() {
    mkdir bin
    ln -s "$(command -v dirname)" "$(command -v sh)" bin
    set -- env PATH="$PWD/bin" CC=cc sh "$root/cmake/dev.sh"
    refuses "try again: gcc libc6-dev cmake ninja-build libatomic-ops-dev" "$@" demo
    refuses "libatomic-ops-dev pkg-config check" "$@" test
}

# Each case gets a shell of its own, because `set -e` is off inside a condition.
if [ "${1:-}" = --inside ]; then
    cd "$work/$2"
    "test_$2"
    exit
fi
failed=0
[ $# -eq 0 ] || cases=$*
for name in $cases; do
    rm -rf "${work:?}/$name"
    mkdir -p "$work/$name"
    if sh "$here/run.sh" --inside "$name" >"$work/$name/log.txt" 2>&1; then
        echo "$name: ok"
    else
        tail -n 40 "$work/$name/log.txt"
        echo "$name: FAILED"
        failed=1
    fi
done
exit $failed
