// ChaCha20-Poly1305, AES-OCB, KMAC, cSHAKE, getPublicKey, supports, and how arguments are read.
const { subtle } = crypto;
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const failure = (promise) => promise.then(() => "accepted", (error) => error.name);
const [secret, iv, data] = [32, 12, 5].map((size) => new Uint8Array(size).fill(size));

for (const name of ["ChaCha20-Poly1305", "AES-OCB"]) {
  const key = await subtle.importKey("raw-secret", secret, name, true, ["encrypt", "decrypt"]);
  const algorithm = { name, iv, additionalData: data };
  const sealed = await subtle.encrypt(algorithm, key, data);
  console.log(key.algorithm, (await subtle.exportKey("jwk", key)).alg, hex(sealed), hex(await subtle.decrypt(algorithm, key, sealed)));
  console.log(await failure(subtle.decrypt({ name, iv }, key, sealed)), await failure(subtle.exportKey("raw", key)));
}

for (const bits of [128, 256]) {
  const key = await subtle.importKey("raw-secret", secret, `KMAC${bits}`, false, ["sign", "verify"]);
  const algorithm = { name: `KMAC${bits}`, outputLength: 128, customization: iv };
  const code = await subtle.sign(algorithm, key, data);
  console.log(hex(code), await subtle.verify(algorithm, key, code, data), await subtle.verify(algorithm, key, code, iv));
  for (const more of [{}, { customization: iv }, { outputLength: 12 }])
    console.log(hex(await subtle.digest({ name: `cSHAKE${bits}`, outputLength: 128, ...more }, data)));
}

const pair = await subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign", "verify"]);
const raws = [pair.publicKey, await subtle.getPublicKey(pair.privateKey, [])].map((key) => subtle.exportKey("raw-public", key));
console.log(new Set((await Promise.all(raws)).map(hex)).size);
const mixed = { ...(await subtle.exportKey("jwk", pair.privateKey)), d: Buffer.from(secret).toString("base64url") };
console.log(await failure(subtle.importKey("jwk", mixed, pair.privateKey.algorithm, true, ["sign"])));

const questions = [["sign", "HMAC"], ["sign", "ECDSA"], ["encrypt", { name: "AES-CBC", iv }], ["wrapKey", "AES-KW", "HMAC"]];
console.log(questions.map((question) => SubtleCrypto.supports(...question)));
console.log(await failure(subtle.digest("SHA-1", new Uint8Array(new SharedArrayBuffer(1)))), await failure(subtle.digest.call({}, "SHA-1", data)));
