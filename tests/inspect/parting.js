setTimeout(() => {
  console.log("first timer");
  Promise.resolve().then(() => console.log("its microtask"));
}, 5);
setTimeout(() => console.log("second timer"), 5);
for (const end = Date.now() + 10; Date.now() < end; );
