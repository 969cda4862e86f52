// UTF-8 is decoded several bytes at a time. Every kind of sequence is tried at every place in a step.
const pieces = {
  "c3a9": "é", "c280": "\x80", "c480": "\u0100", "dfbf": "\u07ff", "e0a080": "\u0800", "e4bda0": "你", "ed9fbf": "\ud7ff",
  "efbfbd": "\ufffd", "f09f9880": "😀", "80": "\ufffd", "c080": "\ufffd\ufffd", "c1bf": "\ufffd\ufffd", "c3": "\ufffd",
  "e09fbf": "\ufffd\ufffd\ufffd", "eda080": "\ufffd\ufffd\ufffd", "e4bd": "\ufffd", "ff": "\ufffd",
};
let checks = 0;
for (const [first, firstText] of Object.entries(pieces)) {
  for (const [second, secondText] of Object.entries(pieces)) {
    for (const before of [0, 1, 7, 8, 9, 70]) {
      for (const after of [0, 1, 6, 7, 8, 20]) {
        const bytes = Buffer.from("61".repeat(before) + first + "62" + second + "63".repeat(after), "hex");
        const expected = "a".repeat(before) + firstText + "b" + secondText + "c".repeat(after);
        if (bytes.toString() !== expected) console.log("wrong", bytes.toString("hex"));
        checks++;
      }
    }
  }
}
console.log(checks);

// Encoding stops between characters, wherever the room ends.
const text = `é${"a".repeat(30)}你b😀é\ud800${"好".repeat(5)}`;
for (let room = 0; room < 64; room++) {
  const bytes = new Uint8Array(room);
  const { read, written } = new TextEncoder().encodeInto(text, bytes);
  if (Buffer.from(bytes).toString("utf8", 0, written) !== text.slice(0, read).toWellFormed()) console.log("wrong", room);
  process.stdout.write(`${written} `);
}
const latin1 = String.fromCharCode(...Array(256).keys()).replace(/[µßÿ]/g, "");
console.log(["toUpperCase", "toLowerCase"].map((name) => latin1[name]() === [...latin1].map((c) => c[name]()).join("")));
