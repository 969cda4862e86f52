// Draws groups of ratios as SVG: a bar for each mean and a dot for each program, on a logarithmic scale around 1.
"use strict";

const [LEFT, ROW, WIDTH, PER_DOUBLING] = [330, 28, 860, 80];
const xOf = (ratio) => (LEFT + (Math.log2(Math.min(Math.max(ratio, 0.25), 16)) + 2) * PER_DOUBLING).toFixed(1);

function drawGroup({ title, mean, ratios }, index) {
  const y = (index + 1.5) * ROW;
  const [from, to] = [xOf(Math.min(mean, 1)), xOf(Math.max(mean, 1))];
  return [
    `<text x="10" y="${y + 4}">${title}</text>`,
    `<text x="${LEFT - 8}" y="${y + 4}" text-anchor="end" font-weight="bold">${mean.toFixed(2)}x</text>`,
    `<rect x="${from}" y="${y - 8}" width="${(to - from).toFixed(1)}" height="16" fill="${mean < 1 ? "#f0b49c" : "#9cc8f0"}"/>`,
    ...ratios.map((ratio) => `<circle cx="${xOf(ratio)}" cy="${y}" r="2.5" fill="#234" opacity="0.7"/>`),
  ];
}

module.exports = (groups) => {
  const height = (groups.length + 1.5) * ROW;
  const rules = [0.25, 0.5, 1, 2, 4, 8, 16].flatMap((ratio) => [
    `<line x1="${xOf(ratio)}" x2="${xOf(ratio)}" y1="${ROW}" y2="${height - 12}" stroke="${ratio === 1 ? "#234" : "#ddd"}"/>`,
    `<text x="${xOf(ratio)}" y="${ROW - 8}" text-anchor="middle">${ratio}x</text>`,
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="13">`,
    `<rect width="${WIDTH}" height="${height}" fill="white"/>`,
    ...rules,
    ...groups.flatMap(drawGroup),
    "</svg>\n",
  ].join("\n");
};
