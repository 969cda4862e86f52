/* The collector keeps what is live, and frees the rest, when none of its lists can grow. */
#include "check.h"

#include "api/api.h"

static const char script[] =
    "const tree = (depth) => (depth ? { left: tree(depth - 1), right: tree(depth - 1) } : { leaf: [1] });"
    "const leaves = (node) => (node.leaf ? node.leaf[0] : leaves(node.left) + leaves(node.right));"
    "const old = Array(40000).fill(0), notes = new WeakMap();"
    "for (let i = 0; i < 3000; i++) {"
    "  const node = (old[(i * 7) % 50] = tree(4));"
    "  notes.set(node, tree(2));"
    "}"
    "old.slice(0, 50).reduce((sum, node) => sum + leaves(node) + leaves(notes.get(node)), 0)";

static void run(bool stress) {
    bide_runtime *runtime = bide_runtime_new(&(bide_options){.gc_stress = stress});
    CHECK(runtime);
    Heap *heap = &runtime->host.cx->heap;
    /* Without room in this list, the script would be stopped instead. */
    CHECK(VECTOR_RESERVE(&heap->scratch, &heap->pinned, 100000));
    heap->scratch.limit = 1;
    CHECK(same_text(bide_to_string(runtime, bide_eval(runtime, script, BIDE_TERMINATED, NULL), NULL), "1000"));
    CHECK(heap->collection_count > 2 && heap->gray.capacity < 4096);
    CHECK(bide_runtime_free(runtime) == 0);
}

int main(void) {
    run(false);
    run(true);
    return 0;
}
