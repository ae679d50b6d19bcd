// Item-wise nodes.
#include "check.hpp"

#include <algorithm>
#include <array>
#include <ts/ts.h>

using Column = std::array<int, 100>;
TS_DECLARE_GUARDED(Column);

TS_BODY_EACH(add_to, TS_IN_EACH(Column, from), TS_OUT_EACH(Column, to))
{
    for (size_t i = begin; i < end; i++) {
        (*to)[i] += (*from)[i];
    }
}

int main()
{
    CHECK_OK(ts_scheduler_create(nullptr));
    Column from{}, to{};
    size_t count = from.size();
    ts_guarded *items = ts_guarded_adopt(&count, sizeof count, nullptr);
    const auto x = TS_ADOPT(Column, &from, nullptr), y = TS_ADOPT(Column, &to, nullptr);
    const ts_each_fn fill = [](void *const objects[], size_t begin, size_t end, void *) {
        std::fill_n(static_cast<Column *>(objects[0])->data() + begin, end - begin, 7);
    };
    ts_graph *graph = ts_graph_create(nullptr);
    CHECK(ts_graph_add_each(graph, items, TS_USES(TS_WRITE_EACH(x.object), TS_READ_EACH(y.object)), fill, nullptr,
                            nullptr));
    CHECK(ts_graph_add_each(graph, items, TS_CALL(add_to, x, y), nullptr, nullptr));
    CHECK_OK(ts_graph_compile(graph, nullptr));
    CHECK_OK(ts_graph_run(graph, nullptr));
    ts_graph_destroy(graph);
    ts_guarded_destroy(items);
    ts_guarded_destroy(x.object);
    ts_guarded_destroy(y.object);
    CHECK(to.front() == 7 && to.back() == 7);
    ts_scheduler_destroy();
}
