// Digests.
#include "check.hpp"

#include <cstdio>
#include <ts/digest.h>
#include <vector>

int main()
{
    CHECK_OK(ts_scheduler_create(nullptr));
    std::vector<int> numbers;
    ts_guarded_options options{};
    options.hash = [](const void *value, void *) {
        const auto &all = *static_cast<const std::vector<int> *>(value);
        return ts_hash_bytes(0, all.data(), all.size() * sizeof(int));
    };
    ts_guarded *hashed = ts_guarded_adopt(&numbers, sizeof(std::vector<int>), &options);
    options.hash = TS_UNHASHED;
    ts_guarded *unhashed = ts_guarded_create(1, &options);

    const ts_body_fn grow = [](void *const objects[], void *) {
        static_cast<std::vector<int> *>(objects[0])->push_back(1);
    };
    ts_graph *graph = ts_graph_create(nullptr);
    ts_digest *digest = ts_digest_create(nullptr);
    CHECK(ts_graph_add(graph, TS_USES(TS_WRITE(hashed), TS_WRITE(unhashed)), grow, nullptr, nullptr));
    CHECK_OK(ts_graph_compile(graph, nullptr));
    CHECK_OK(ts_graph_set_digest(graph, digest));
    CHECK_OK(ts_graph_run(graph, nullptr));

    CHECK_OK(ts_digest_save(digest, "cxx.digest"));
    ts_digest *loaded = ts_digest_load("cxx.digest");
    ts_digest_comparison result;
    CHECK_OK(ts_digest_compare(digest, loaded, &result));
    CHECK(result.compared == 1 && std::remove("cxx.digest") == 0);
    CHECK(ts_digest_verdict(digest, nullptr) == TS_INVALID);
    CHECK_OK(ts_digest_destroy(loaded));
    CHECK_OK(ts_digest_destroy(digest));
    ts_graph_destroy(graph);
    ts_guarded_destroy(hashed);
    ts_guarded_destroy(unhashed);
    ts_scheduler_destroy();
}
