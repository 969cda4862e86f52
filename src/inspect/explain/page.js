/* Replays the account that account.c recorded. A site is [source, line, column], and source 0 is no place. The events:
 *   ["step", task, queue, milliseconds, phase, label, site]   ["end"]
 *   ["queue", task, queue, label, site, siteQueuedAt]         ["cancel", task]
 *   ["suspend", id, state, verb, name, site, ...variables]    ["resume", id]
 *   ["line", name, site, name, site, ...]                     ["print", stream, text]
 * Everything from the program is put on the page as text, never as markup. */
"use strict";

const run = JSON.parse(document.getElementById("run").textContent);
const QUEUES = ["ticks", "microtasks", "timers", "immediates", "I/O"];
const TASKS = ["tick", "microtask", "timer", "immediate", "I/O", "host"];
const [TICKS, MICROTASKS, TIMERS, IMMEDIATES, IO, HOST] = TASKS.keys();
const PHASES = {
  node: ["timers", "pending", "poll", "check", "close"],
  node10: ["timers", "pending", "poll", "check", "close"],
  browser: ["poll", "check", "timers", "idle"],
}[run.loop];
const MOST_CARDS = 30;
const SOURCE_WINDOW = 400;
const TOKEN = new RegExp(
  [
    /(\/\/.*|\/\*.*?\*\/)/,
    /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`)/,
    /\b(async|await|yield|function|return|const|let|var|class|new|if|else|for|of|while|try|catch|finally|throw|import|export)\b/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

const sources = run.sources.map(([name, text]) => ({ name, lines: text.split(/\r\n|[\n\r\u2028\u2029]/) }));
// The events that a reader stops at.
const moments = [...run.events.keys()].filter((index) => run.events[index][0] !== "resume");
const steps = [...moments.keys()].filter((moment) => run.events[moments[moment]][0] === "step");
let position = 0;
let player = null;

const byId = (id) => document.getElementById(id);
const hue = (node, queue) => (node.style.setProperty("--hue", `var(--queue-${queue})`), node);
const place = (site) => (site[0] ? `${sources[site[0] - 1].name}:${site[1]}` : "");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const code = (text) => element("code", "", text);

const APPLY = {
  step(state, id, queue, time, phase, label, site) {
    const previous = state.step;
    state.step = { number: ++state.stepCount, queue, time, phase, label, previous, origin: state.tasks.get(id) };
    state.tasks.delete(id);
    state.stack = [];
    state.site = site;
  },
  end(state) {
    state.stack = [];
    state.site = [0];
  },
  queue(state, id, queue, label, site, queuedAt) {
    const due = state.step.time + (queue === TIMERS ? Number(/\d+/.exec(label)) : 0);
    state.task = { id, queue, label, site, queuedAt, due, cause: state.step.number };
    state.tasks.set(id, state.task);
  },
  cancel(state, id) {
    state.task = state.tasks.get(id);
    state.tasks.delete(id);
  },
  suspend(state, id, number, verb, name, site, ...variables) {
    state.suspended.set(id, { id, number, verb, name, site, variables });
    if (state.stack[0]?.name === name) state.stack = state.stack.slice(1);
    state.site = site;
  },
  resume(state, id) {
    state.suspended.delete(id);
  },
  line(state, ...frames) {
    state.stack = [];
    for (let i = 0; i < frames.length; i += 2) state.stack.push({ name: frames[i], site: frames[i + 1] });
    state.site = state.stack[0].site;
  },
  print(state, stream, text) {
    state.printed.push({ stream, text });
  },
};

function stateAt(moment) {
  const state = { stepCount: 0, tasks: new Map(), suspended: new Map(), printed: [], stack: [], site: [0] };
  // A function is resumed as its step starts, so that belongs to the same moment.
  let last = moments[moment];
  while (run.events[moments[moment]][0] === "step" && run.events[last + 1]?.[0] === "resume") last++;
  for (const [kind, ...details] of run.events.slice(0, last + 1)) APPLY[kind](state, ...details);
  return state;
}

function reasonForStep({ queue, phase, previous }) {
  if (queue === TICKS) return "Ticks go first, as soon as the stack is empty.";
  if (queue === MICROTASKS && previous?.queue === MICROTASKS) return "Microtasks run in order until none is left.";
  if (queue === MICROTASKS) return "The stack is empty, so microtasks run before the loop goes on.";
  if (queue === TIMERS) return "It is due, and the loop has come round to it.";
  return queue === HOST ? "" : `The loop has reached its ${phase} phase.`;
}

function narrate(state, [kind, ...details]) {
  const { step, task } = state;
  if (kind === "step") {
    if (step.queue === HOST) return [`Runs ${step.label}.`];
    const at = step.origin?.queuedAt[0] ? ` at ${place(step.origin.queuedAt)}` : "";
    const cause = step.origin ? `, which step ${step.origin.cause} queued${at}` : "";
    return [`Runs the ${TASKS[step.queue]} `, code(step.label), `${cause}. ${reasonForStep(step)}`];
  }
  if (kind === "queue")
    return [task.queue === IO ? "Starts " : `Queues the ${TASKS[task.queue]} `, code(task.label), "."];
  if (kind === "cancel") return [`Cancels the ${TASKS[task.queue]} `, code(task.label), "."];
  if (kind === "print") return ["Prints ", code(details[1].trimEnd().slice(0, 160))];
  if (kind === "line") return [`Line ${state.site[1]}, in `, code(state.stack[0].name), "."];
  if (kind === "suspend") {
    const { name, verb, number, variables } = state.suspended.get(details[0]);
    if (!number) return [code(name), ` ${verb}: its WebAssembly stack is suspended.`];
    const saved = variables.length ? code(variables.join(", ")) : "no variable";
    return [code(name), ` ${verb}: it leaves the stack in state ${number}, saving `, saved, "."];
  }
  if (position < moments.length - 1) return ["The step is over, and the stack is empty."];
  return [run.wasCut ? "The recording ends here; the program went on." : "The program has ended."];
}

function highlight(line) {
  const parts = [];
  let end = 0;
  for (const match of line.length > 2000 ? [] : line.matchAll(TOKEN)) {
    parts.push(
      line.slice(end, match.index),
      element("span", match[1] ? "comment" : match[2] ? "string" : "keyword", match[0]),
    );
    end = match.index + match[0].length;
  }
  return [...parts, line.slice(end)];
}

// Scrolls only `box`, and only if `node` is out of its sight.
function reveal(box, node) {
  if (!node) return;
  const { offsetTop: top, offsetLeft: left } = node;
  if (top < box.scrollTop || top + node.offsetHeight > box.scrollTop + box.clientHeight)
    box.scrollTop = top - box.clientHeight / 3;
  if (left < box.scrollLeft || left > box.scrollLeft + box.clientWidth - 30)
    box.scrollLeft = left - box.clientWidth / 2;
}

let shownSite = [1, 1];

function drawSource(state) {
  if (state.site[0]) shownSite = state.site;
  const [index, line] = shownSite;
  const source = sources[index - 1];
  if (!source) return;
  const marks = new Map();
  const mark = (site, name) => site[0] === index && marks.set(site[1], `${marks.get(site[1]) ?? ""} ${name}`);
  for (const { site } of state.suspended.values()) mark(site, "paused");
  for (const { site } of state.stack) mark(site, "caller");
  mark(state.site, "current");
  const first = Math.max(0, Math.floor(line / SOURCE_WINDOW) - 1) * SOURCE_WINDOW;
  const rows = source.lines.slice(first, first + 3 * SOURCE_WINDOW).map((text, offset) => {
    const row = element("div", marks.get(first + offset + 1) ?? "", ...highlight(text));
    row.dataset.line = first + offset + 1;
    return row;
  });
  byId("file").textContent = source.name;
  byId("source").replaceChildren(...rows);
  reveal(byId("source"), byId("source").querySelector(".current"));
}

function card(queue, isNew, title, ...notes) {
  const node = element("li", isNew ? "card new" : "card", title, ...notes.map((note) => element("small", "", note)));
  node.title = title;
  return hue(node, queue);
}

function cards(items, makeCard) {
  const nodes = items.slice(0, MOST_CARDS).map(makeCard);
  if (items.length > MOST_CARDS) nodes.push(element("li", "empty", `and ${items.length - MOST_CARDS} more`));
  return nodes.length ? nodes : [element("li", "empty", "empty")];
}

function drawMachine(state, [kind, id]) {
  const { step } = state;
  const phases = ["script", ...PHASES].map((name) =>
    element("li", name === (step.phase || "script") ? "current" : "", element("span", "", name)),
  );
  byId("phases").replaceChildren(...phases);
  byId("clock").textContent = `${run.loop}, at ${step.time} ms`;
  byId("stack").replaceChildren(
    ...cards(state.stack, ({ name, site }, depth) => card(step.queue, !depth && kind === "line", name, place(site))),
  );
  const paused = ({ id: own, name, verb, number, site, variables }) =>
    card(
      MICROTASKS,
      kind === "suspend" && own === id,
      name,
      number ? `${verb} at ${place(site)}, state ${number}` : `${verb} in WebAssembly`,
      ...variables,
    );
  byId("suspended").replaceChildren(...cards([...state.suspended.values()].reverse(), paused));
  const shown = run.loop === "browser" ? [MICROTASKS, TIMERS, IMMEDIATES, IO] : [...QUEUES.keys()];
  const rows = shown.map((queue) => {
    const tasks = [...state.tasks.values()].filter((task) => task.queue === queue).sort((a, b) => a.due - b.due);
    const waiting = (task) =>
      card(queue, kind === "queue" && task.id === id, task.label, `from step ${task.cause} ${place(task.queuedAt)}`);
    const name = run.loop === "browser" && queue === IMMEDIATES ? "tasks" : QUEUES[queue];
    return hue(element("div", "queue", element("b", "", name), element("ul", "", ...cards(tasks, waiting))), queue);
  });
  byId("queues").replaceChildren(...rows);
}

function drawConsole(state, [kind]) {
  const pieces = state.printed.slice(-1000).map(({ stream, text }) => element("span", stream ? "error" : "", text));
  if (kind === "print") pieces.at(-1).classList.add("new");
  byId("console").replaceChildren(...pieces);
  byId("console").scrollTop = byId("console").scrollHeight;
}

const stepButtons = steps.map((moment, index) => {
  const [, , queue, time, phase, label] = run.events[moments[moment]];
  const startsPhase = index > 0 && run.events[moments[steps[index - 1]]][4] !== phase;
  const button = element(
    "button",
    startsPhase ? "turn" : "",
    `${index + 1}\n${queue === HOST && !index ? "script" : TASKS[queue]}`,
  );
  button.title = `${label} (${phase || "outside the loop"}, at ${time} ms)`;
  button.onclick = () => go(moment);
  return hue(button, queue);
});

function drawTimeline({ step }) {
  stepButtons.forEach((button, index) => {
    button.classList.toggle("current", index + 1 === step.number);
    button.classList.toggle("future", index + 1 > step.number);
    button.classList.toggle("cause", index + 1 === step.origin?.cause);
  });
  reveal(byId("timeline"), stepButtons[step.number - 1]);
}

function go(moment) {
  position = Math.max(0, Math.min(moment, moments.length - 1));
  const state = stateAt(position);
  const event = run.events[moments[position]];
  hue(byId("story"), state.step.queue);
  byId("counter").textContent = `Step ${state.step.number} of ${steps.length}`;
  byId("narration").replaceChildren(...narrate(state, event));
  drawSource(state);
  drawMachine(state, event);
  drawConsole(state, event);
  drawTimeline(state);
  for (const id of ["first", "previous-step", "back"]) byId(id).disabled = position === 0;
  for (const id of ["forward", "next-step", "last"]) byId(id).disabled = position === moments.length - 1;
  if (player && position === moments.length - 1) togglePlay();
}

function togglePlay() {
  clearInterval(player);
  player = player ? null : setInterval(() => go(position + 1), 900);
  byId("play").textContent = player ? "Pause" : "Play";
}

const CONTROLS = [
  ["first", "Home", () => go(0)],
  ["previous-step", "ArrowUp", () => go(steps.findLast((moment) => moment < position) ?? 0)],
  ["back", "ArrowLeft", () => go(position - 1)],
  ["play", " ", togglePlay],
  ["forward", "ArrowRight", () => go(position + 1)],
  ["next-step", "ArrowDown", () => go(steps.find((moment) => moment > position) ?? Infinity)],
  ["last", "End", () => go(Infinity)],
];
for (const [id, , action] of CONTROLS) byId(id).onclick = action;
document.addEventListener("keydown", (event) => {
  const control = CONTROLS.find(([, key]) => key === event.key);
  const pressesButton = event.key === " " && event.target instanceof HTMLButtonElement;
  if (!control || pressesButton || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  control[2]();
});

const [mostSteps, mostEvents, mostLines] = run.limits;
document.title = `bide explain ${sources[0]?.name ?? ""}`;
byId("title").textContent = sources[0]?.name ?? "";
byId("notice").textContent = run.wasCut
  ? `Recording stopped at its limit of ${mostSteps} steps or ${mostEvents} events; the program went on.`
  : `The dashed step queued the current one. Up to ${mostLines} lines of each step are shown.`;
byId("timeline").replaceChildren(...stepButtons);
go(Number(location.hash.slice(1)) || 0);
