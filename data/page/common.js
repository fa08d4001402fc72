"use strict";
// What the explorers share. Every text goes into the page as a text node, never as markup.

const PAGE_SIZE = 50;
const byId = (id) => document.getElementById(id);
const readData = (name) => JSON.parse(byId(`${name}-data`).textContent);

function once(compute) {
  let value;
  return () => (value ??= compute());
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// Lists the matches of a form's filters, a page at a time.
function connectList(form, list, more, findMatches, listItem) {
  let matches = [];
  const showMore = () => {
    const shown = list.childElementCount;
    list.append(...matches.slice(shown, shown + PAGE_SIZE).map(listItem));
    more.hidden = list.childElementCount === matches.length;
  };
  const refresh = () => {
    matches = findMatches();
    list.replaceChildren();
    showMore();
  };
  form.addEventListener("input", refresh);
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", showMore);
  refresh();
}
