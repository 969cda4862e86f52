// Diffie-Hellman, primes, key encapsulation, and matching a certificate's names.
"use strict";

const crypto = require("crypto");
const issue = require("../tls/certificates.js");

function attempt(action) {
  try {
    return action();
  } catch (error) {
    return error.code;
  }
}

const group = crypto.getDiffieHellman("modp14");
const own = crypto.createDiffieHellman(group.getPrime(), group.getGenerator()).setPrivateKey("0102030405", "hex");
console.log(crypto.hash("sha1", own.generateKeys()), attempt(() => group.getPublicKey()));
console.log(own.computeSecret(group.generateKeys()).equals(group.computeSecret(own.getPublicKey())), group.verifyError);
console.log(attempt(() => own.computeSecret("01", "hex")), attempt(() => own.computeSecret(group.getPrime())));

const curve = crypto.createECDH("prime256v1");
console.log(curve.setPrivateKey("01", "hex").getPublicKey("hex", "compressed"));
console.log(["00", "ff".repeat(32)].map((key) => attempt(() => curve.setPrivateKey(key, "hex"))));

const prime = crypto.generatePrimeSync(64, { bigint: true, safe: true, add: 12n, rem: 11n });
console.log(prime % 12n, prime >> 63n, [prime, prime >> 1n, 561n].map((number) => crypto.checkPrimeSync(number)));
crypto.checkPrime(2n ** 127n - 1n, console.log);

const { publicKey, privateKey } = crypto.generateKeyPairSync("rsa", { modulusLength: 1024 });
const { sharedKey, ciphertext } = crypto.encapsulate(publicKey);
console.log(sharedKey.length, crypto.decapsulate(privateKey, ciphertext).equals(sharedKey));
const locked = privateKey.export({ type: "pkcs1", format: "pem", cipher: "aes-128-cbc", passphrase: "" });
console.log(locked.includes("ENCRYPTED"), crypto.createPrivateKey({ key: locked, passphrase: "" }).equals(privateKey));

const authority = issue("authority");
const [named, numbered] = ["*.a.invalid", "127.0.0.1"].map((host) => new crypto.X509Certificate(issue(host, authority).cert));
console.log(named.checkHost("b.a.invalid"), named.checkHost("b.a.invalid", { wildcards: false }), named.checkHost("c.b.a.invalid"));
console.log(numbered.checkIP("127.0.0.1"), numbered.checkIP("::1"), numbered.toLegacyObject().pubkey.length);
console.log(crypto.Certificate.verifySpkac("junk"), crypto.Certificate.exportChallenge("junk").length);
