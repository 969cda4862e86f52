// A lookup of a destroyed socket has no effect on the socket's next connection.
import { once } from "node:events";
import net from "node:net";

const servers = ["first", "second"].map((name) => net.createServer((socket) => socket.end(name)).listen(0, "127.0.0.1"));
await Promise.all(servers.map((server) => once(server, "listening")));
const callbacks = [];
const lookup = (host, options, callback) => callbacks.push(callback);
const socket = net.connect({ host: "first.test", port: servers[0].address().port, lookup });
await once(socket.destroy(), "close");
socket.connect({ host: "second.test", port: servers[1].address().port, lookup });
for (const callback of callbacks.toReversed()) callback(null, [{ address: "127.0.0.1", family: 4 }]);
console.log(`${await once(socket, "data")}`);
socket.destroy();
for (const server of servers) server.close();
