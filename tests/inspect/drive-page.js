// Runs inside the page of markup.js, and leaves "passed" or what went wrong in its title.
const text = (id) => document.getElementById(id).textContent;
const press = (key) => document.dispatchEvent(new KeyboardEvent("keydown", { key }));
const view = () => ["counter", "narration", "stack", "suspended", "queues", "console"].map(text).join("\n");
const expect = (truth, what) => truth || problems.push(what);
const problems = [];

const views = [view()];
while (!document.getElementById("forward").disabled) {
  document.getElementById("forward").click();
  views.push(view());
}
expect(text("console") === '</script><img src=x onerror="document.title = `broken`"><!--\n', "the output as text");
expect(text("source").includes("// </script><script>"), "the source as text");
expect(!document.querySelector("img") && document.title !== "broken", "no markup from the program");
expect(views.some((seen) => seen.includes("text = '</script>") && seen.includes("resume greet")), "the suspension");
for (const seen of views.reverse()) {
  expect(view() === seen, "the same views backward");
  press("ArrowLeft");
}
press("ArrowDown");
expect(text("counter") === "Step 2 of 2" && document.querySelector("#source .current").dataset.line === "3", "the next step");
press("Home");
expect(view() === views.at(-1), "the start");
document.title = problems.length ? `failed: ${problems}` : "passed";
