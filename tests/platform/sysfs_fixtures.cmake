# The /sys of some machines, under the folder `fixtures`. Each call describes the machine that `machine` names, and takes
# sets of CPUs in the kernel's notation. Caches of the first level are left out.

# Gives each CPU of a set a file with that text.
function(write_for_cpus cpus file text)
    string(REPLACE "," ";" ranges ${cpus})
    foreach(range IN LISTS ranges)
        string(REGEX MATCH "^[0-9]+" first ${range})
        string(REGEX MATCH "[0-9]+$" last ${range})
        foreach(cpu RANGE ${first} ${last})
            file(WRITE "${fixtures}/${machine}/sys/devices/system/cpu/cpu${cpu}/${file}" "${text}\n")
        endforeach()
    endforeach()
endfunction()

function(cores)
    foreach(cpus IN LISTS ARGN)
        write_for_cpus(${cpus} topology/thread_siblings_list ${cpus})
    endforeach()
endfunction()

function(packages)
    foreach(cpus IN LISTS ARGN)
        write_for_cpus(${cpus} topology/core_siblings_list ${cpus})
    endforeach()
endfunction()

function(caches level)
    math(EXPR index "${level} - 2")
    foreach(cpus IN LISTS ARGN)
        write_for_cpus(${cpus} cache/index${index}/level ${level})
        write_for_cpus(${cpus} cache/index${index}/shared_cpu_list ${cpus})
    endforeach()
endfunction()

function(capacity value cpus)
    write_for_cpus(${cpus} cpu_capacity ${value})
endfunction()

function(frequency kilohertz cpus)
    write_for_cpus(${cpus} cpufreq/cpuinfo_max_freq ${kilohertz})
endfunction()

function(performance_cores cpus)
    file(WRITE "${fixtures}/${machine}/sys/devices/cpu_core/cpus" "${cpus}\n")
endfunction()

# ---- Recorded machines ----
#
# The facts come from recordings made by the contributors to two projects:
#   https://github.com/open-mpi/hwloc, in tests/hwloc/linux
#   https://github.com/util-linux/util-linux, in tests/ts/lscpu/dumps

# An Intel Core i7-1370P, from hwloc's 20em64t-hybrid-1p6c2t+2ca4co1t. Two of its performance cores are favoured.
set(machine raptor_lake)
cores(0-1 2-3 4-5 6-7 8-9 10-11 12 13 14 15 16 17 18 19)
packages(0-19)
caches(2 0-1 2-3 4-5 6-7 8-9 10-11 12-15 16-19)
caches(3 0-19)
frequency(5000000 0-3,6-7,10-11)
frequency(5200000 4-5,8-9)
frequency(3900000 12-19)

# An NVIDIA GB10, from hwloc's nvidia-dgx-gb10. Each of its two caches has both classes of core.
set(machine gb10)
cores(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)
packages(0-19)
caches(2 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)
caches(3 0-9 10-19)
capacity(718 0-4)
capacity(997 5-9)
capacity(731 10-14)
capacity(1017 15-18)
capacity(1024 19)
frequency(2808000 0-4,10-14)
frequency(3900000 5-9,15-19)

# Two Intel Xeon E5345s, from hwloc's 8em64t-2s2ca2c. The numbers alternate between the packages.
set(machine two_xeons)
cores(0 1 2 3 4 5 6 7)
packages(0,2,4,6 1,3,5,7)
caches(2 0,4 1,5 2,6 3,7)

# Four Intel Xeons with CPUs 2, 5, 13 and 14 offline, from hwloc's 16em64t-4s2c2t-offlines. Its kernel wrote the sets
# only as bit masks, which are given here as lists.
set(machine offline)
cores(0,8 1,9 3,11 4,12 6 7,15 10)
packages(0,4,8,12 1,9 3,7,11,15 6,10)
caches(2 0,8 1,9 3,11 4,12 6 7,15 10)
caches(3 0,4,8,12 1,9 3,7,11,15 6,10)

# Two Arm cores, of which only one tells its frequency, from hwloc's 2arm-2c.
set(machine one_frequency)
cores(0 1)
packages(0-1)
frequency(800000 0)

# Arm Cortex-A510, A710, A715 and X3 cores, from util-linux's arm-A510-A710-A715-X3.
set(machine three_classes)
cores(0 1 2 3 4 5 6 7)
packages(0-2 3-6 7)
caches(2 0 1-2 3 4 5 6 7)
caches(3 0-7)
capacity(280 0-2)
capacity(855 3-6)
capacity(1024 7)
frequency(2016000 0-2)
frequency(2803200 3-6)
frequency(3187200 7)

# Two AMD EPYC 7451s, with three cores to a cache, from util-linux's x86_64-epyc_7451.
set(machine epyc)
cores(0,48 1,49 2,50 3,51 4,52 5,53 6,54 7,55 8,56 9,57 10,58 11,59 12,60 13,61 14,62 15,63 16,64 17,65 18,66 19,67
    20,68 21,69 22,70 23,71 24,72 25,73 26,74 27,75 28,76 29,77 30,78 31,79 32,80 33,81 34,82 35,83 36,84 37,85 38,86
    39,87 40,88 41,89 42,90 43,91 44,92 45,93 46,94 47,95)
packages(0-23,48-71 24-47,72-95)
caches(2 0,48 1,49 2,50 3,51 4,52 5,53 6,54 7,55 8,56 9,57 10,58 11,59 12,60 13,61 14,62 15,63 16,64 17,65 18,66 19,67
    20,68 21,69 22,70 23,71 24,72 25,73 26,74 27,75 28,76 29,77 30,78 31,79 32,80 33,81 34,82 35,83 36,84 37,85 38,86
    39,87 40,88 41,89 42,90 43,91 44,92 45,93 46,94 47,95)
caches(3 0-2,48-50 3-5,51-53 6-8,54-56 9-11,57-59 12-14,60-62 15-17,63-65 18-20,66-68 21-23,69-71 24-26,72-74
    27-29,75-77 30-32,78-80 33-35,81-83 36-38,84-86 39-41,87-89 42-44,90-92 45-47,93-95)
frequency(2300000 0-95)

# An IBM POWER7, with four threads to a core and no shared cache listed, from util-linux's ppc64-POWER7.
set(machine power7)
cores(0-3 4-7 8-11 12-15)
packages(0-3 4-7 8-11 12-15)

# ---- Constructed machines, which are not recordings ----

# An Intel hybrid with no siblings, whose two kinds of core are interleaved and close in frequency. The last two cores are
# slower still, and outside the shared cache.
set(machine close_hybrid)
cores(0 1 2 3 4 5 6 7 8 9 10)
packages(0-10)
caches(2 0 1 2-5 6 7 8 9-10)
caches(3 0-8)
performance_cores(0-1,6-8)
capacity(1024 0-10)
frequency(5200000 0-1,6-8)
frequency(4600000 2-5)
frequency(2500000 9-10)

# One package with two dies, whose cores are numbered in turn. The second die's clock is a tenth higher.
set(machine two_dies)
cores(0,4 1,5 2,6 3,7)
packages(0-7)
caches(2 0,4 1,5 2,6 3,7)
caches(3 0,2,4,6 1,3,5,7)
frequency(5200000 0,2,4,6)
frequency(5750000 1,3,5,7)

# No file holds a number that fits.
set(machine garbled)
write_for_cpus(0-3 topology/thread_siblings_list "")
write_for_cpus(0-1 topology/core_siblings_list -1)
write_for_cpus(0-3 cache/index0/level unknown)
capacity(4294967297 0-1)
capacity(4294968320 2-3)
frequency("<unknown>" 0-3)
performance_cores(none)
