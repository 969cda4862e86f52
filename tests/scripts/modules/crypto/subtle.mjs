const { subtle } = crypto;
const text = new TextEncoder().encode("text");
const hex = (buffer) => Buffer.from(buffer).toString("hex");

console.log(hex(await subtle.digest("SHA-1", text)));

const password = await subtle.importKey("raw", text, "PBKDF2", false, ["deriveKey"]);
const stretching = { name: "PBKDF2", hash: "SHA-256", salt: text, iterations: 3 };
const aes = await subtle.deriveKey(stretching, password, { name: "AES-GCM", length: 128 }, true, ["encrypt", "decrypt"]);
const mode = { name: "AES-GCM", iv: new Uint8Array(12) };
const sealed = await subtle.encrypt(mode, aes, text);
console.log((await subtle.exportKey("jwk", aes)).k, hex(sealed), hex(await subtle.decrypt(mode, aes, sealed)));
console.log(await subtle.decrypt(mode, aes, sealed.slice(1)).catch((error) => error.name));
console.log(await subtle.exportKey("raw", password).catch((error) => error instanceof DOMException));

const signing = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const pair = await subtle.generateKey(signing, false, ["sign", "verify"]);
const publicKey = await subtle.importKey("raw", await subtle.exportKey("raw", pair.publicKey), signing, true, ["verify"]);
const signature = await subtle.sign(signing, structuredClone(pair.privateKey), text);
console.log(await subtle.verify(signing, publicKey, signature, text), await subtle.verify(signing, publicKey, signature, sealed));
console.log(await subtle.sign(signing, publicKey, text).catch((error) => error.name));
