// Every kind of waiter on one promise is woken in the order in which it came.
for (const outcome of ["resolve", "reject"]) {
  const capability = Promise.withResolvers();
  const { promise } = capability;
  const note = (name) => [() => console.log(outcome, name, "fulfilled"), () => console.log(outcome, name, "rejected")];
  Promise.all([promise, promise]).then(...note("all"));
  promise.then(...note("then"));
  (async () => await promise)().then(...note("await"));
  Promise.race([new Promise(() => {}), promise]).then(...note("race"));
  new Promise((resolve) => resolve(promise)).then(...note("follow"));
  Promise.any([promise, Promise.reject()]).then(...note("any"));
  promise.finally(() => {}).then(...note("finally"));
  Promise.allSettled([1, promise]).then((results) => console.log(results));
  queueMicrotask(() => capability[outcome](7));
}
