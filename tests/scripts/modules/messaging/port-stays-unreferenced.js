// Only a port's first listener references it: losing one of two does not undo `unref`.
const { port1 } = new MessageChannel();
const [first, second] = [() => {}, () => {}];
console.log(port1.on("message", first).hasRef());
port1.unref();
console.log(port1.on("message", second).hasRef(), port1.off("message", first).hasRef());
console.log(port1.off("message", second).hasRef(), port1.on("message", first).hasRef());
port1.close();
