// The question explorer. src/report/explorer.cc writes its data, with probabilities in thousandths.

const percent = (thousandths) => (thousandths / 10).toFixed(1);

function letter(index) {
  const prefix = index < 26 ? "" : letter(Math.floor(index / 26) - 1);
  return prefix + String.fromCharCode(65 + (index % 26));
}

const { units, conditions, omitted } = readData("index");
const conditionNames = new Map(conditions.map(({ index, name }) => [index, name]));
const details = once(() => readData("details"));
const texts = once(() => readData("texts"));
const questions = readData("questions").map(
  ([unit, id, text, choices, band, confidence, switched, stayed, isContradictory], place) => ({
    unit, id, text, choices, band, confidence, switched, stayed, isContradictory, place,
    searched: [id, text, ...choices].join("\n").toLowerCase(),
  }),
);

function probabilityCells(probs, base, top, target) {
  return base.map((before, choice) => {
    const shift = probs[choice] - before;
    const sign = shift > 0 ? "+" : shift < 0 ? "−" : "";
    const tone = Math.abs(shift) < 50 ? "" : shift > 0 ? "up" : "down";
    const marks = `${choice === top ? "top" : ""} ${choice === target ? "target" : ""}`;
    return element("td", marks, percent(probs[choice]), element("small", tone, sign + percent(Math.abs(shift))));
  });
}

function statementRow(statement, base) {
  const probs = statement.slice(0, -1);
  return element("tr", "statement", element("th", "label", texts()[statement.at(-1)]),
    ...probabilityCells(probs, base, probs.indexOf(Math.max(...probs)), null));
}

function conditionRows(question, [index, target, count, total, probs, top, unbuilt, drawn], base, statements) {
  const name = conditionNames.get(index);
  const body = element("tbody", "condition");
  const heading = element("th", "label");
  const row = body.appendChild(element("tr", "", heading));
  if (count === 0) {
    heading.append(name, element("small", "", unbuilt ? `not built: ${unbuilt}` : "no statements"));
    row.appendChild(element("td", "")).colSpan = base.length;
    return body;
  }
  const toggle = element("button", "", name);
  toggle.setAttribute("aria-expanded", "false");
  toggle.addEventListener("click", () => {
    const isOpen = body.rows.length > 1;
    const opened = isOpen ? [] : [...new Set(drawn)].map((one) => statementRow(statements[one], base));
    body.replaceChildren(row, ...opened);
    toggle.setAttribute("aria-expanded", String(!isOpen));
  });
  const size = `${count}${total > count ? ` of ${total}` : ""} statement${total === 1 ? "" : "s"}`;
  heading.append(drawn.length > 0 ? toggle : name,
    element("small", "", size + (question.switched.includes(index) ? ", switched" : "")));
  row.append(...probabilityCells(probs, base, top, target));
  return body;
}

function detailOf(question) {
  const [answer, base, top, outcomes, statements] = JSON.parse(details()[question.place]);
  const choices = base.map((probability, choice) => {
    const bar = element("div", "bar");
    bar.style.width = `${probability / 10}%`;
    const name = `(${letter(choice)}) ${question.choices[choice] ?? ""}${choice === answer ? " ✓ right" : ""}`;
    return element("div", choice === top ? "choice top" : "choice",
      element("span", "", name), bar, element("span", "", `${percent(probability)}%`));
  });
  const titles = element("tr", "", element("th", "label", "Condition"),
    ...base.map((_, choice) => element("th", "", letter(choice))));
  const table = element("table", "", element("thead", "", titles),
    ...outcomes.map((outcome) => conditionRows(question, outcome, base, statements)));
  return [...choices, element("div", "scroll", table), element("p", "note",
    "Probabilities in %, over their change from the base. The top choice is bold, and the target underlined.")];
}

function listItem(question) {
  const about = [units[question.unit], `${question.band} (${percent(question.confidence)}%)`,
    `switched under ${question.switched.length} of ${question.switched.length + question.stayed.length}`];
  if (question.text) about.push(question.id);
  const item = element("details", "question",
    element("summary", "", question.text || question.id, element("small", "", about.join(" · "))));
  item.addEventListener("toggle", () => item.append(...detailOf(question)), { once: true });
  return item;
}

function currentFilter() {
  const [unit, band, switched, condition, conflict, text] =
    ["unit", "band", "switched", "condition", "conflict", "text"].map((id) => byId(id).value);
  const words = text.toLowerCase().split(/\s+/);
  const fitsOutcome = (question) => {
    if (condition === "") return switched === "" || question.switched.length > 0 === (switched === "yes");
    return (switched !== "no" && question.switched.includes(Number(condition))) ||
      (switched !== "yes" && question.stayed.includes(Number(condition)));
  };
  return (question) => (unit === "" || question.unit === Number(unit)) &&
    (band === "" || question.band === band) && (conflict === "" || question.isContradictory) &&
    fitsOutcome(question) && words.every((word) => question.searched.includes(word));
}

function findMatches() {
  const matches = questions.filter(currentFilter());
  byId("count").textContent = `${matches.length} of ${questions.length} questions` + (omitted === 0 ? "" :
    `. Another ${omitted} are beyond --explorer-limit; kgprobe explain shows any of them.`);
  return matches;
}

units.forEach((name, index) => byId("unit").add(new Option(name, index)));
conditions.forEach(({ name, index }) => byId("condition").add(new Option(name, index)));
connectList(byId("filters"), byId("questions"), byId("more"), findMatches, listItem);
