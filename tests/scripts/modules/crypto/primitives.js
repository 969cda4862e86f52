const crypto = require("crypto");
const show = require("../../builtins/show.js");

const key = Buffer.alloc(32, 1);
const iv = Buffer.alloc(12, 2);

function sealed(tamper) {
  const cipher = crypto.createCipheriv("aes-256-gcm", key, iv).setAAD(Buffer.from("header"));
  const text = cipher.update("secret", "utf8", "hex") + cipher.final("hex");
  const decipher = crypto.createDecipheriv("aes-256-gcm", key, iv).setAAD(Buffer.from("header"));
  tamper(decipher, cipher.getAuthTag());
  return [text, decipher.update(text, "hex", "utf8") + decipher.final("utf8")];
}

function signs(type, options, digest) {
  const pair = crypto.generateKeyPairSync(type, options);
  const pem = pair.privateKey.export({ type: "pkcs8", format: "pem", cipher: "aes-128-cbc", passphrase: "word" });
  const signature = crypto.sign(digest, Buffer.from("text"), { key: pem, passphrase: "word", dsaEncoding: "ieee-p1363" });
  const publicKey = { key: pair.publicKey.export({ format: "jwk" }), format: "jwk", dsaEncoding: "ieee-p1363" };
  return [signature.length, ...["text", "other"].map((text) => crypto.verify(digest, Buffer.from(text), publicKey, signature))];
}

function agrees() {
  const [a, b] = [crypto.createECDH("prime256v1"), crypto.createECDH("prime256v1")];
  a.setPrivateKey(key);
  return [a.getPublicKey("hex", "compressed"), a.computeSecret(b.generateKeys()).equals(b.computeSecret(a.getPublicKey()))];
}

show(
  () => [crypto.createHash("sha256").update("a").copy().update("bc").digest("hex"), crypto.hash("md5", "é", "base64")],
  () => crypto.createHmac("sha1", "key").update("text").digest("base64url"),
  () => [crypto.pbkdf2Sync("a", "b", 2, 8, "sha512"), crypto.scryptSync("a", "b", 8, { N: 16 }), crypto.hkdfSync("sha256", "a", "b", "c", 4).byteLength],
  () => sealed((decipher, tag) => decipher.setAuthTag(tag)),
  () => sealed((decipher, tag) => decipher.setAuthTag(tag.fill(0, 0, 1))),
  () => sealed((decipher, tag) => decipher.setAuthTag(tag.subarray(0, 4))),
  () => sealed(() => {}),
  () => [signs("rsa", { modulusLength: 1024 }, "sha256"), signs("ec", { namedCurve: "P-521" }, "sha512"), signs("ed25519", {}, null)],
  agrees,
  () => structuredClone(crypto.createSecretKey(iv)).export(),
  () => [/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab]/.test(crypto.randomUUID()), crypto.randomInt(3, 4), crypto.randomBytes(5).length],
  () => crypto.createCipheriv("aes-128-cbc", key, Buffer.alloc(16)),
);
