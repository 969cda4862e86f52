// An error given to an I/O callback has the frames of the code that started the operation.
const fs = require("node:fs");
const net = require("node:net");

const report = (name) => (error) => console.log(error.code, error.stack.includes(`at ${name} `));

function readConfig(done) {
  fs.readFile("/no/such/file", done);
}

function listFolder() {
  return fs.promises.readdir("/no/such/folder");
}

function dial() {
  return net.connect("/no/such/socket");
}

readConfig((error) => {
  report("readConfig")(error);
  listFolder()
    .catch(report("listFolder"))
    .then(() => dial().on("error", report("dial")));
});
