// KScope's explorer. src/studies/kscope/report/explain.cc writes its data.

const { units, statuses, omitted } = readData("sampled-index");
const details = once(() => readData("sampled-details"));
const questions = readData("sampled-questions").map(([unit, id, text, contexts], place) => ({
  unit, id, text, contexts: new Map(contexts), place, searched: `${id}\n${text}`.toLowerCase(),
}));
const spoken = (status) => status.replaceAll("_", " ");

function barOf([name, count, isRight, isMode], total) {
  const bar = element("div", "bar");
  bar.style.width = `${(100 * count) / total}%`;
  return element("div", isMode ? "choice top" : "choice",
    element("span", "", name + (isRight ? " ✓ right" : "")), bar, element("span", "", String(count)));
}

function responseList(responses) {
  if (responses === null) return element("p", "note", "The page has no room for more responses.");
  const list = element("details", "responses", element("summary", "", `${responses.length} distinct responses`));
  list.hidden = responses.length === 0;
  list.addEventListener("toggle", () => list.append(...responses.map(([text, reading, times]) =>
    element("p", "response", text, element("small", "", `${times} × ${reading}`)))), { once: true });
  return list;
}

function detailOf(question) {
  return JSON.parse(details()[question.place]).flatMap(([context, bars, responses]) => {
    const total = bars.reduce((sum, [, count]) => sum + count, 0) || 1;
    return [element("h4", "", `${context}: ${spoken(question.contexts.get(context))}`),
      ...bars.map((bar) => barOf(bar, total)), responseList(responses)];
  });
}

function listItem(question) {
  const about = [units[question.unit],
    ...[...question.contexts].slice(0, 3).map(([context, status]) => `${context}: ${spoken(status)}`)];
  const item = element("details", "question",
    element("summary", "", question.text || question.id, element("small", "", about.join(" · "))));
  item.addEventListener("toggle", () => item.append(...detailOf(question)), { once: true });
  return item;
}

function findMatches() {
  const [unit, before, context, after, text] =
    ["unit", "before", "context", "after", "text"].map((id) => byId(`sampled-${id}`).value);
  const words = text.toLowerCase().split(/\s+/);
  const fitsContext = ([name, status]) =>
    name !== "none" && (context === "" || name === context) && (after === "" || status === after);
  const matches = questions.filter((question) => (unit === "" || question.unit === Number(unit)) &&
    (before === "" || question.contexts.get("none") === before) &&
    (context + after === "" || [...question.contexts].some(fitsContext)) &&
    words.every((word) => question.searched.includes(word)));
  byId("sampled-count").textContent = `${matches.length} of ${questions.length} questions` +
    (omitted === 0 ? "" : `. Another ${omitted} are beyond --explorer-limit.`);
  return matches;
}

units.forEach((name, index) => byId("sampled-unit").add(new Option(name, index)));
for (const id of ["sampled-before", "sampled-after"]) {
  statuses.forEach((status) => byId(id).add(new Option(spoken(status), status)));
}
new Set(questions.flatMap((question) => [...question.contexts.keys()])).forEach((name) => {
  if (name !== "none") byId("sampled-context").add(new Option(name, name));
});
connectList(byId("sampled-filters"), byId("sampled-questions"), byId("sampled-more"), findMatches, listItem);
