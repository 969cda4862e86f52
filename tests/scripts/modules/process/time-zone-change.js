// The same date shows each new time zone at once.
const dates = [new Date(Date.UTC(2020, 0, 1, 2)), new Date(0), new Date(Date.UTC(-400, 1, 29, 23))];
for (const date of dates) {
  for (const zone of ["Etc/GMT+5", "Etc/GMT-9", "UTC"]) {
    process.env.TZ = zone;
    console.log(date.getFullYear(), date.getMonth(), date.getDate(), date.getDay(), date.getHours());
  }
}
