// The options of sockets take effect: blockList, onread, abstract names, address selection and the type of service.
import { once } from "node:events";
import net from "node:net";

const server = net.createServer((socket) => socket.on("error", () => {}).end("0123456789"));
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = server.address();
const createLookup = (...addresses) => (host, options, callback) => callback(null, addresses.map((address) => ({ address, family: 4 })));

async function getOutcome(options) {
  const socket = net.connect({ port, ...options });
  const outcome = await once(socket, "connect").then(() => socket.remoteAddress, (error) => error.code);
  socket.destroy();
  return outcome;
}

const blockList = new net.BlockList();
blockList.addSubnet("127.0.0.2", 31);
for (const host of ["127.0.0.3", "::ffff:127.0.0.2"]) console.log(await getOutcome({ host, blockList }));
console.log(await getOutcome({ host: "a.test", blockList, lookup: createLookup("127.0.0.2") }));
console.log(await getOutcome({ host: "a.test", blockList, lookup: createLookup("127.0.0.2", "127.0.0.1") }));
for (const options of [{ blockList: [] }, { typeOfService: 256 }, { autoSelectFamilyAttemptTimeout: 0 }])
  console.log(await getOutcome({ host: "127.0.0.1", ...options }).catch((error) => error.code));

blockList.addAddress(new net.SocketAddress({ address: "0::1", family: "ipv6" }));
blockList.addCIDR("fe80::/10");
blockList.addRange("10.0.0.1", "10.0.0.5");
const copy = new net.BlockList();
copy.fromJSON(JSON.stringify(blockList));
copy.removeSubnet("127.0.0.2", 31);
console.log(copy.rules, copy.check("fe80::1%lo", "ipv6"), copy.check("10.0.0.5"), copy.check("127.0.0.2"));
console.log(net.SocketAddress.parse("[::1]:81"), net.SocketAddress.parse("name"));

const retrying = net.connect({ port, host: "a.test", lookup: createLookup("127.0.0.2", "127.0.0.2", "127.0.0.1"), typeOfService: 16 });
retrying.on("connectionAttemptFailed", (address, _port, family, error) => console.log("failed:", address, family, error.code));
await once(retrying, "connect");
console.log(retrying.autoSelectFamilyAttemptedAddresses.length, retrying.getTypeOfService());
retrying.destroy();

// The callback pauses the socket after each chunk.
const log = [];
const reader = net.connect({
  port,
  host: "127.0.0.1",
  onread: {
    buffer: () => Buffer.alloc(4),
    callback(size, buffer) {
      log.push(buffer.toString("utf8", 0, size));
      setImmediate(() => log.push("resume") && reader.resume());
      return false;
    },
  },
});
await once(reader, "close");
console.log(log.join());
server.close();

const paths = ["a", "b", "a\0b"].map((suffix) => `\0options-${process.pid}-${Math.random()}-${suffix}`);
const servers = paths.map((path, index) => net.createServer((socket) => socket.end(`server ${index}`)).listen(path));
for (const path of paths) console.log((await net.connect(path).toArray()).join(""));
console.log(await getOutcome({ path: `${paths[0]}-absent` }));
for (const each of servers) each.close();
