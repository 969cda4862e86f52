// A lazy query builder that is a thenable, as ORMs have, behind a Promise subclass that can be cancelled.
class Query {
  constructor(filters = []) {
    this.filters = filters;
  }
  where(filter) {
    return new Query([...this.filters, filter]);
  }
  then(onRows, onError) {
    return Promise.resolve(table.filter((row) => this.filters.every((filter) => filter(row)))).then(onRows, onError);
  }
}
class Cancellable extends Promise {
  cancelled = false;
}
const table = Array.from({ length: 6 }, (_, id) => ({ id, group: id % 3 }));
async function count(group) {
  return new Query().where((row) => row.group === group).where((row) => row.id > 0);
}
async function main() {
  let sum = 0;
  for (let i = 0; i < 400000; i++) {
    sum += (await count(i % 3)).length;
    sum += await Cancellable.resolve(i).then((n) => n % 2);
  }
  console.log(sum);
}
main();
