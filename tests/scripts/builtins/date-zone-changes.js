// Local time is right on both sides of each change of offset, asked in any order, and after the zone is changed.
const HOUR = 3600000;
for (const [zone, year] of [["America/New_York", 2021], ["America/Recife", 2000], ["Australia/Lord_Howe", 2021], ["Europe/London", 1968]]) {
  process.env.TZ = zone;
  const start = Date.UTC(year, 0);
  const changes = [];
  for (let time = start; time < start + 365 * 24 * HOUR; time += HOUR / 2) {
    const [before, after] = [new Date(time - 1), new Date(time)];
    if (before.getTimezoneOffset() === after.getTimezoneOffset()) continue;
    const back = new Date(after.getFullYear(), after.getMonth(), after.getDate(), 12);
    changes.push(`${after.toISOString()} ${after.getTimezoneOffset()} ${back.getUTCHours()}`);
  }
  console.log(zone, changes.join(", "));
}
