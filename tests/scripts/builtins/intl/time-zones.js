// Date and Intl take their offsets from the same rules, including those that are newer than ICU's.
const instants = [Date.UTC(1850, 0), Date.UTC(2024, 2, 31, 1) - 1, Date.UTC(2024, 2, 31, 1), Date.UTC(2025, 6, 1, 12), Date.UTC(2100, 0), Date.UTC(2500, 6)];
for (const timeZone of ["America/Asuncion", "Asia/Almaty", "Africa/Cairo", "America/Nuuk", "Europe/Dublin", "Australia/Lord_Howe"]) {
  process.env.TZ = timeZone;
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: timeZone.toLowerCase(), hour: "numeric", minute: "numeric", timeZoneName: "longOffset" });
  console.log(format.resolvedOptions().timeZone === Intl.DateTimeFormat().resolvedOptions().timeZone, format.formatRange(instants[3], instants[3] + 3600_000));
  for (const date of instants.map((time) => new Date(time)))
    console.log(format.format(date).replace("+00:00", ""), date.toLocaleTimeString("en-GB"), date.toTimeString().slice(0, 8));
}
for (const setting of ["JST-9", ":Asia/Tokyo", "unknown"]) {
  process.env.TZ = setting;
  console.log(new Date(instants[3]).getHours(), new Date(instants[3]).toLocaleTimeString("en-GB"));
}
for (const timeZone of ["../zoneinfo/UTC", "/etc/localtime", "posix/UTC", "Asia", "Asia//Tokyo", "Asia/Tokyo/", "zone.tab", "Factory", "", "-0330"]) {
  try {
    console.log(new Date(0).toLocaleString("en-CA", { timeZone, hour12: false }));
  } catch (error) {
    console.log(timeZone, error.name);
  }
}
