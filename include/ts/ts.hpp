/* ts for C++17: the C API with lambdas, destructors and exceptions. docs/cxx-reference.md lists what is here.
 *
 *     ts::scheduler pool;
 *     ts::guarded<Input> input;
 *     ts::guarded<Bodies> bodies;
 *     ts::graph frame;
 *     frame.add([dt](const Input &in, Bodies &b) { b.move(in, dt); }, input, bodies);
 *     frame.compile();
 *     frame.run(); */
#ifndef TS_TS_HPP
#define TS_TS_HPP

#include <ts/cxx/graph.hpp>
#include <ts/cxx/guarded.hpp>
#include <ts/cxx/journal.hpp>
#include <ts/cxx/parallel.hpp>
#include <ts/cxx/patterns.hpp>
#include <ts/cxx/sync.hpp>
#include <ts/cxx/task.hpp>

#endif
