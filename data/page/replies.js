// The rag study's explorer. src/studies/rag/report/explain.cc writes its data.

const { units, omitted } = readData("replied-index");
const details = once(() => readData("replied-details"));
const questions = readData("replied-questions").map(([unit, id, text, said], place) => ({
  unit, id, text, said: new Map(said), place, searched: `${id}\n${text}`.toLowerCase(),
}));
const SPOKEN = { gold: "right", counter: "the counter answer", abstains: "abstains", other: "something else", missing: "no reply" };
const signed = (number) => `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(2)}`;

// Blue for what raises the reply's probability and orange for what lowers it, by its share of the largest.
function shaded(text, score, largest) {
  const span = element("span", "source", text ?? "", " ", element("sup", "", signed(score)));
  const strength = (0.45 * Math.abs(score)) / Math.max(largest, 1);
  span.style.backgroundColor = `rgba(${score < 0 ? "230, 130, 0" : "0, 114, 178"}, ${strength})`;
  return span;
}

function sourcesOf([retriever, { unmeasured, logged, sentences, sources }]) {
  const heading = element("h4", "", `${logged ? "The logged" : "Its own"} reply, and what it rests on in ${retriever}`);
  if (unmeasured) return [heading, element("p", "note", `Not attributed, as ${unmeasured}.`)];
  const largest = (scores) => scores.reduce((most, score) => Math.max(most, Math.abs(score)), 0);
  const gains = sentences.map((one) => one.logprob - Math.max(one.base_logprob, one.empty_logprob));
  const reply = element("p", "response", ...sentences.flatMap((one, i) => [shaded(one.text, gains[i], largest(gains)), " "]));
  const most = largest(sources.map((one) => one.score));
  const passages = new Map();
  for (const { passage, title, text, score, gold } of sources) {
    const name = [`Passage ${passage + 1}`, gold && "gold", title].filter(Boolean).join(" · ");
    if (!passages.has(passage)) passages.set(passage, element("p", "passage", element("small", "", name)));
    passages.get(passage).append(shaded(text, score, most), " ");
  }
  return [heading, reply, ...passages.values()];
}

function detailOf(question) {
  const detail = JSON.parse(details()[question.place]);
  if (detail === null) return [element("p", "note", "The page has no room for more; see kgprobe explain.")];
  const keys = [["Answers", detail.answers], ["Counter answers", detail.counters]].filter(([, list]) => list.length > 0);
  const replies = detail.replies.map(([condition, says, text]) =>
    element("p", "response", text, element("small", "", `${condition}: ${SPOKEN[says]}`)));
  return [...keys.map(([title, list]) => element("p", "note", `${title}: ${list.join("; ")}`)),
    ...Object.entries(detail.attribution).flatMap(sourcesOf),
    ...(replies.length > 0 ? [element("h4", "", "Replies by condition"), ...replies] : [])];
}

function listItem(question) {
  const about = [units[question.unit], ...[...question.said].slice(0, 2).map(([name, says]) => `${name}: ${SPOKEN[says]}`)];
  const item = element("details", "question",
    element("summary", "", question.text || question.id, element("small", "", about.join(" · "))));
  item.addEventListener("toggle", () => item.append(...detailOf(question)), { once: true });
  return item;
}

function findMatches() {
  const [unit, before, condition, after, text] =
    ["unit", "before", "condition", "after", "text"].map((id) => byId(`replied-${id}`).value);
  const words = text.toLowerCase().split(/\s+/);
  const fits = ([name, says]) => name !== "base" && [name, ""].includes(condition) && [says, ""].includes(after);
  const matches = questions.filter((question) => [String(question.unit), ""].includes(unit) &&
    [question.said.get("base"), ""].includes(before) && (condition + after === "" || [...question.said].some(fits)) &&
    words.every((word) => question.searched.includes(word)));
  byId("replied-count").textContent = `${matches.length} of ${questions.length} questions` +
    (omitted === 0 ? "" : `. Another ${omitted} are beyond --explorer-limit.`);
  return matches;
}

units.forEach((name, index) => byId("replied-unit").add(new Option(name, index)));
for (const id of ["replied-before", "replied-after"]) {
  Object.entries(SPOKEN).forEach(([says, words]) => byId(id).add(new Option(words, says)));
}
new Set(questions.flatMap((question) => [...question.said.keys()])).forEach((name) => {
  if (name !== "base") byId("replied-condition").add(new Option(name, name));
});
connectList(byId("replied-filters"), byId("replied-questions"), byId("replied-more"), findMatches, listItem);
