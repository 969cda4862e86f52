// Tasks sleep on a simulated clock kept in a binary heap.
class Clock {
  now = 0;
  #heap = [];
  #order = 0;
  sleep(delay) {
    return new Promise((wake) => {
      const heap = this.#heap;
      const entry = { at: this.now + delay, order: this.#order++, wake };
      let i = heap.push(entry) - 1;
      for (; i > 0 && before(entry, heap[(i - 1) >> 1]); i = (i - 1) >> 1) heap[i] = heap[(i - 1) >> 1];
      heap[i] = entry;
    });
  }
  async run() {
    const heap = this.#heap;
    while (heap.length > 0) {
      const [first] = heap;
      const last = heap.pop();
      let i = 0;
      for (let child = 1; child < heap.length; i = child, child = 2 * i + 1) {
        if (child + 1 < heap.length && before(heap[child + 1], heap[child])) child++;
        if (!before(heap[child], last)) break;
        heap[i] = heap[child];
      }
      if (heap.length > 0) heap[i] = last;
      this.now = first.at;
      first.wake();
      await null;
    }
  }
}
const before = (a, b) => a.at < b.at || (a.at === b.at && a.order < b.order);
const clock = new Clock();
let served = 0;
async function customer(id) {
  for (let visit = 0; visit < 40000; visit++) {
    await clock.sleep(1 + ((id * visit) % 17));
    served++;
  }
}
for (let id = 0; id < 50; id++) customer(id);
clock.run().then(() => console.log(served, clock.now));
