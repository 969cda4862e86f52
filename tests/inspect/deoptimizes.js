function total(prices) {
  let sum = 0;
  for (const price of prices) sum += price;
  return sum;
}

for (let i = 0; i < 10000; i++) total([1, 2, 3]);
total([1, "2", 3]);

const settings = { colour: "red", size: 1, weight: 2 };
delete settings.colour;
