// @ts-check
// The names of the Encoding Standard's encodings, and the labels of each.
"use strict";

/** @type {Record<string, string>} A pattern for the labels of each encoding, other than its name. */
const labelPatterns = {
  "utf-8": "utf8|unicode-1-1-utf-8|unicode11utf8|(x-)?unicode20utf8",
  "utf-16le": "utf-16|ucs-2|unicode(feff)?|csunicode|iso-10646-ucs-2",
  "utf-16be": "unicodefffe",
  "windows-1252":
    "(us-)?ascii|ansi_x3\\.4-1968|(x-)?cp1252|(cp|ibm)819|(csiso)?latin1|l1|iso-ir-100|iso-?8859-1|iso88591|iso_8859-1(:1987)?",
  "iso-8859-2": "(csiso)?latin2|l2|iso-ir-101|iso8859-?2|iso_8859-2(:1987)?",
  "iso-8859-3": "(csiso)?latin3|l3|iso-ir-109|iso8859-?3|iso_8859-3(:1988)?",
  "iso-8859-4": "(csiso)?latin4|l4|iso-ir-110|iso8859-?4|iso_8859-4(:1988)?",
  "iso-8859-5": "(csisolatin)?cyrillic|iso-ir-144|iso8859-?5|iso_8859-5(:1988)?",
  "iso-8859-6":
    "(csisolatin)?arabic|asmo-708|ecma-114|csiso88596[ei]|iso-8859-6-[ei]|iso-ir-127|iso8859-?6|iso_8859-6(:1987)?",
  "iso-8859-7": "(csisolatin|sun_eu_)?greek|greek8|ecma-118|elot_928|iso-ir-126|iso8859-?7|iso_8859-7(:1987)?",
  "iso-8859-8": "(csisolatin)?hebrew|visual|csiso88598e|iso-8859-8-e|iso-ir-138|iso8859-?8|iso_8859-8(:1988)?",
  "iso-8859-8-i": "csiso88598i|logical",
  "iso-8859-10": "(csiso)?latin6|l6|iso-ir-157|iso8859-?10",
  "iso-8859-13": "iso8859-?13",
  "iso-8859-14": "iso8859-?14",
  "iso-8859-15": "csisolatin9|l9|iso8859-?15|iso_8859-15",
  "iso-8859-16": "",
  ibm866: "(cp|csibm)?866",
  "koi8-r": "cskoi8r|koi8?|koi8_r",
  "koi8-u": "koi8-ru",
  macintosh: "csmacintosh|mac|x-mac-roman",
  "x-mac-cyrillic": "x-mac-ukrainian",
  "windows-874": "dos-874|tis-620|iso-8859-11|iso8859-?11",
  "windows-1250": "(x-)?cp1250",
  "windows-1251": "(x-)?cp1251",
  "windows-1253": "(x-)?cp1253",
  "windows-1254": "(x-)?cp1254|(csiso)?latin5|l5|iso-ir-148|iso-?8859-9|iso88599|iso_8859-9(:1989)?",
  "windows-1255": "(x-)?cp1255",
  "windows-1256": "(x-)?cp1256",
  "windows-1257": "(x-)?cp1257",
  "windows-1258": "(x-)?cp1258",
  "x-user-defined": "",
  gbk: "chinese|(cs)?gb2312|gb_2312(-80)?|csiso58gb231280|iso-ir-58|x-gbk",
  gb18030: "",
  big5: "big5-hkscs|(cn-|cs|x-x-)big5",
  "euc-jp": "cseucpkdfmtjapanese|x-euc-jp",
  "iso-2022-jp": "csiso2022jp",
  shift_jis: "csshiftjis|shift-jis|(x-)?sjis|ms932|ms_kanji|windows-31j",
  "euc-kr": "cseuckr|csksc56011987|iso-ir-149|korean|ks_c_5601-198[79]|ksc_?5601|windows-949",
};

// Without the `u` flag, `i` never folds a non-ASCII character to an ASCII one.
const matchers = Object.entries(labelPatterns).map(([name, pattern]) => ({
  name,
  matcher: new RegExp(`^[\\t\\n\\f\\r ]*(?:${name}|${pattern || name})[\\t\\n\\f\\r ]*$`, "i"),
}));

/**
 * Spec: get an encoding. Returns undefined for an unknown label and for those of the replacement encoding.
 * @type {(label: string) => string | undefined}
 */
exports.findEncodingName = (label) => matchers.find(({ matcher }) => matcher.test(label))?.name;
