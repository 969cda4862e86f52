process.env.TZ = "America/New_York";
const show = require("./show.js");

const iso = (text) => new Date(text).toJSON();

show(
  () => ["2020-03-08T02:30", "2020-11-01T01:30", "2020-01-05", "+012020-01-05T00:00Z", "2020-01-05T25:00"].map(iso),
  () => ["Jan 5 2020", "5 January 2020 10:20 PM", "1/5/20", "Sun, 05 Jan 2020 10:20:30 GMT+0130 (x)", "2020-01-05 10:20:30.5Z", "soon"].map(iso),
  () => [new Date(2020, 6, 1).toString(), new Date(-1e14).toUTCString(), new Date(8.64e15 + 1).getTime()],
  () => ((date) => [date.setMonth(13, 30), date.getDay(), date.getTimezoneOffset(), date.setUTCHours(-1)])(new Date(2020, 0, 31)),
  () => [Date.UTC(99), Date.UTC(2000, 1, 29), Date.UTC(1900, 1, 29)],
  () => new Date(NaN).toISOString(),
);
