const show = require("../show.js");

const utc = { timeZone: "UTC" };

show(
  () => Intl.getCanonicalLocales(["EN-latn-us-u-KN-true-ca-gregory", "iw", "sh", "de-DD"]),
  () => `${new Intl.Locale("zh-TW", { hourCycle: "h23" }).maximize()}`,
  () => [(1234567.891).toLocaleString("en-US"), (1234.5).toLocaleString("de", { style: "currency", currency: "eur" })],
  () => [(10n ** 40n).toLocaleString("en"), new Intl.NumberFormat("en", { notation: "compact" }).format(1234567)],
  () => new Intl.NumberFormat("en", { style: "unit", unit: "meter-per-second" }).formatToParts(-1.5),
  () => [new Date(0).toLocaleString("en-US", utc), new Date(0).toLocaleDateString("de", { ...utc, dateStyle: "long" })],
  () => new Intl.DateTimeFormat("en-GB", { timeZone: "Asia/Tokyo", hour: "numeric", minute: "numeric" }).formatToParts(0),
  () => [["b", "é", "A", "a10", "a2"].sort(new Intl.Collator("en", { numeric: true }).compare), "ä".localeCompare("z", "sv")],
  () => [1, 2, 3, 11].map((count) => new Intl.PluralRules("en", { type: "ordinal" }).select(count)),
  () => [new Intl.ListFormat("en").format(["a", "b", "c"]), new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(-1, "days")],
  () => [...new Intl.Segmenter().segment("e\u0301👍🏽!")].map(({ index }) => index),
  () => [new Intl.DisplayNames("en", { type: "region" }).of("FR"), "I".toLocaleLowerCase("tr")],
  () => new Intl.NumberFormat("x_y"),
  () => new Intl.DateTimeFormat("en", { timeZone: "Mars/Olympus" }),
);
