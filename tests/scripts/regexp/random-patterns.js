// Seeded random patterns, run on random text. Each line is a digest of 100 patterns' results.
// Give a count and "verbose" as arguments to compare single results with another engine.
const count = Number(process.argv[2] ?? 600);
const verbose = process.argv[3] === 'verbose';

let seed = 12345;
function random(limit) {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  return (seed >>> 8) % limit;
}
const pick = (choices) => choices[random(choices.length)];

const atoms = ['a', 'a', 'b', 'c', 'A', ' ', '.', '[ab]', '[^a]', '\\w', '\\W', '\\s', '\\d', 'é', 'π', '😀', '[a-cπ😀]', '\\n'];
const assertions = ['^', '$', '\\b', '\\B'];
const quantifiers = ['', '', '', '', '*', '+', '?', '*?', '+?', '??', '{2}', '{0,2}', '{1,3}?', '{2,}'];

function term(depth) {
  const kind = random(depth ? 14 : 9);
  if (kind < 7) return pick(atoms) + pick(quantifiers);
  if (kind === 7) return pick(assertions);
  if (kind === 8) return random(3) ? pick(atoms) : '(a|b?)\\1';
  if (kind === 9) return `${pick(['(?=', '(?!', '(?<=', '(?<!'])}${disjunction(depth - 1)})`;
  return `${pick(['(', '(', '(?:'])}${disjunction(depth - 1)})${pick(quantifiers)}`;
}

function disjunction(depth) {
  const alternative = () => Array.from({ length: random(4) }, () => term(depth)).join('');
  return Array.from({ length: 1 + (random(3) ? 0 : random(3)) }, alternative).join('|');
}

let digest = 0;
for (let i = 1; i <= count; i++) {
  const pattern = new RegExp(disjunction(2), pick(['', '', 'i', 'm', 's', 'u', 'iu', 'y', 'g']));
  for (let j = 0; j < 6; j++) {
    const letters = j < 4 ? ['a', 'a', 'b', 'c', 'A', ' ', '1', '\n', 'É'] : ['a', 'b', 'π', 'Π', '😀', ' '];
    const text = Array.from({ length: random(9) }, () => pick(letters)).join('');
    const match = pattern.exec(text);
    const line = JSON.stringify([String(pattern), text, match?.index, match, text.replace(pattern, '<$1>')]);
    if (verbose) console.log(line);
    for (let k = 0; k < line.length; k++) digest = (Math.imul(digest, 31) + line.charCodeAt(k)) | 0;
  }
  if (i % 100 === 0 && !verbose) console.log(i, digest);
}
