// TextDecoder has the labels and the indexes of the Encoding Standard.
for (const label of ["latin2", "L5", "iso-8859-8-i", "866", "koi8", "x-mac-ukrainian", "tis-620", "ks_c_5601-1987", " utf-8\n", "\xa0utf-8", "", "iso-2022-kr"]) {
  try {
    console.log(encodeURI(label), new TextDecoder(label).encoding);
  } catch (error) {
    console.log(encodeURI(label), error.code);
  }
}
const samples = { "koi8-u": "aebe", ibm866: "1a1c7f", "windows-874": "dbfc", "windows-1253": "aa", "windows-1255": "ca", "iso-8859-16": "a1aaddfe", "x-user-defined": "4180ff", gbk: "80a6d981308130", "euc-jp": "41a1", shift_jis: "8222" };
for (const [encoding, hex] of Object.entries(samples)) {
  const bytes = Buffer.from(hex, "hex");
  let isValid = true;
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    isValid = false;
  }
  console.log(encoding, Array.from(new TextDecoder(encoding).decode(bytes), (character) => character.codePointAt(0).toString(16)).join(), isValid);
}
