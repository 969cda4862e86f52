// Authenticated ciphers reject a wrong tag on empty input, and signatures depend on their options.
const crypto = require("node:crypto");

function getOutcome(action) {
  try {
    return action();
  } catch (error) {
    return error.code ?? "rejected";
  }
}

for (const name of ["aes-256-ccm", "aes-256-ocb", "aes-256-gcm", "chacha20-poly1305", "aes-128-siv"]) {
  const isSiv = name.endsWith("siv");
  for (const plaintext of isSiv ? ["text"] : [undefined, "", "text"]) {
    const start = (create) => create(name, Buffer.alloc(32, 1), isSiv ? null : Buffer.alloc(12, 2), { authTagLength: 16 });
    const finish = (cipher, input) => {
      cipher.setAAD(Buffer.from("header"), { plaintextLength: input?.length ?? 0 });
      return Buffer.concat([input === undefined ? Buffer.alloc(0) : cipher.update(input), cipher.final()]);
    };
    const cipher = start(crypto.createCipheriv);
    const ciphertext = finish(cipher, plaintext);
    const decrypt = (tag, input) => getOutcome(() => `[${finish(start(crypto.createDecipheriv).setAuthTag(tag), input)}]`);
    const tag = cipher.getAuthTag();
    console.log(name, tag.toString("hex"), decrypt(tag, ciphertext), decrypt(Buffer.alloc(16), ciphertext), decrypt(Buffer.alloc(16)));
  }
}

const message = Buffer.from("message");
for (const [prefix, size] of [["302e020100300506032b657004220420", 32], ["3047020100300506032b6571043b0439", 57]]) {
  for (const seed of [1, 0xfe]) {
    const key = crypto.createPrivateKey({ key: Buffer.concat([Buffer.from(prefix, "hex"), Buffer.alloc(size, seed)]), format: "der", type: "pkcs8" });
    const context = Buffer.alloc(seed, 7);
    const signature = crypto.sign(null, message, { key, context });
    const verify = (options, given = signature) => crypto.verify(null, message, { key: crypto.createPublicKey(key), ...options }, given);
    console.log(signature.toString("base64"));
    console.log(verify({ context }), verify({}), verify({ context: Buffer.of(8) }), verify({ context }, signature.subarray(1)));
  }
}
const identity = Buffer.from(`01${"00".repeat(31)}`, "hex");
const weakKey = crypto.createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x: identity.toString("base64url") }, format: "jwk" });
console.log("small order:", crypto.verify(null, message, weakKey, Buffer.concat([identity], 64)));

const { publicKey, privateKey } = crypto.generateKeyPairSync("rsa", { modulusLength: 1024 });
console.log(getOutcome(() => crypto.sign("sha256", message, { key: privateKey, context: message })));
const encrypted = crypto.publicEncrypt({ key: publicKey, oaepHash: "sha256", mgf1Hash: "sha1" }, message);
for (const mgf1Hash of ["sha1", undefined])
  console.log(getOutcome(() => `${crypto.privateDecrypt({ key: privateKey, oaepHash: "sha256", mgf1Hash }, encrypted)}`));

(async () => {
  const pair = await crypto.subtle.generateKey("Ed448", false, ["sign", "verify"]);
  const signature = await crypto.subtle.sign({ name: "Ed448", context: message }, pair.privateKey, message);
  for (const context of [message, undefined])
    console.log(await crypto.subtle.verify({ name: "Ed448", context }, pair.publicKey, signature, message));
})();
