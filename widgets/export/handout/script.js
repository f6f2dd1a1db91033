"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [back, on, count, tip, spoken] = ["back", "on", "count", "tip", "spoken"].map(id => document.getElementById(id));
const main = document.querySelector("main"), sections = all("section"), title = document.title;
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const backToQuestion = document.getElementById("return");
let place = -1, settling = null;  // a screen that was opened from a question, and that question

// What the reader has done. It outlives a reload, and ends with the tab.

const storeKey = `handout ${main.dataset.edition}`;
const done = { guesses: {}, told: {}, sliders: {} };
try {
  Object.assign(done, JSON.parse(sessionStorage.getItem(storeKey)));
} catch {}  // a browser may forbid storage; the page then only forgets

function remember() {
  try {
    sessionStorage.setItem(storeKey, JSON.stringify(done));
  } catch {}
}

// Turning pages. The address holds the screen's number, so the browser's Back works.

function show(wanted) {
  const before = sections[place];
  place = wanted;
  const section = sections[place], hadFocus = before?.contains(document.activeElement);
  sections.forEach(each => { each.hidden = each != section; });
  count.textContent = `${place + 1} / ${sections.length}`;
  back.setAttribute("aria-disabled", place == 0);
  on.setAttribute("aria-disabled", place == sections.length - 1);
  if ("tells" in section.dataset) {
    done.told[section.dataset.lesson] = true;
    remember();
  }
  if (place != settling?.screen) settling = null;
  backToQuestion.hidden = !settling;
  back.hidden = on.hidden = Boolean(settling);
  showGuess(section);
  markOverflows();
  closeTip();
  scrollTo(0, 0);
  if (hadFocus) main.focus({ preventScroll: true });
  const { heading } = (section.querySelector(".stack > :not(.away) > h2") ?? section).dataset;
  document.title = `${title}, ${place + 1}: ${heading}`;
  if (before) spoken.textContent = `Screen ${place + 1} of ${sections.length}. ${heading}`;
}

function turn(by) {
  if (!sections[place + by]) return;
  show(place + by);
  location.hash = place + 1;
}

function followAddress() {
  const wanted = clamp((parseInt(location.hash.slice(1)) || 1) - 1, 0, sections.length - 1);
  if (wanted != place) show(wanted);
}

function markOverflows() {
  for (const each of all(".scrolls, .displayed > span", sections[place])) {
    each.classList.toggle("overflows", each.scrollWidth > each.clientWidth + 1);
  }
}

function canScroll(direction) {
  const below = document.documentElement.scrollHeight - innerHeight - scrollY;
  return (direction > 0 ? below : scrollY) > 2;
}

// Each lesson's prediction

function showGuess(section) {
  const { lesson } = section.dataset, chosen = done.guesses[lesson], closed = Boolean(done.told[lesson]);
  all(".option", section).forEach((option, index) => {
    option.setAttribute("aria-pressed", index === chosen);
    option.setAttribute("aria-disabled", closed);
  });
  all(".closed", section).forEach(each => { each.hidden = !closed; });
  all(".guessed", section).forEach((outcome, index) => { outcome.hidden = index !== chosen; });
  all(".happened", section).forEach(each => { each.hidden = Number(each.dataset.answer) === chosen; });
}

function guess(chosen) {
  const section = sections[place], { lesson } = section.dataset, option = all(".option", section)[chosen];
  if (!option) return;
  if (!done.told[lesson]) done.guesses[lesson] = chosen;
  remember();
  showGuess(section);
  spoken.textContent = done.told[lesson] ? section.querySelector(".closed").textContent : `You predict: ${option.textContent}`;
}

// Each explanation leads to the screen that settles it, if the handout has that.

for (const link of all("[data-see]")) {
  const own = link.closest("section"), question = sections.indexOf(own);
  const screen = sections.findIndex(
    ({ dataset }) => dataset.lesson == own.dataset.lesson && dataset.heading == link.dataset.see);
  link.parentElement.hidden = screen < 0;
  link.href = `#${screen + 1}`;
  link.addEventListener("click", () => { settling = { screen, question }; });
}
backToQuestion.addEventListener("click", () => turn(settling.question - place));

function answer(chosen) {
  const option = all(".answer", sections[place])[chosen];
  if (!option) return;
  option.open = true;
  spoken.textContent = option.querySelector(".outcome").textContent;
}

// The slider changes the pictures and the words together.

function showStep(slider) {
  for (const each of all("[data-at]", slider.closest("section"))) {
    each.classList.toggle("away", !each.dataset.at.split(" ").includes(slider.value));
  }
  const step = `step ${slider.dataset.steps.split(" ")[slider.value]}`;
  slider.nextElementSibling.textContent = step;
  slider.setAttribute("aria-valuetext", step);
}

sections.forEach((section, number) => {
  all(".option", section).forEach((option, index) => option.addEventListener("click", () => guess(index)));
  const slider = section.querySelector(".slider input");
  if (!slider) return;
  slider.value = done.sliders[number] ?? slider.max;
  showStep(slider);
  slider.addEventListener("input", () => {
    const scrolled = all(".pictures > :not(.away) .scrolls", section).map(each => each.scrollLeft);
    showStep(slider);
    all(".pictures > :not(.away) .scrolls", section).forEach((each, index) => { each.scrollLeft = scrolled[index]; });
    markOverflows();
    closeTip();
    done.sliders[number] = slider.value;
    remember();
  });
  slider.addEventListener("pointerup", () => setTimeout(() => slider.blur()));  // the arrows turn pages again
});

// Tooltips, for the pointer and for the keyboard

const cursor = document.createElementNS("http://www.w3.org/2000/svg", "rect");  // frames a cell or a part
cursor.setAttribute("style", "fill: none; stroke: #1b2230; stroke-width: 3");
let walk = { row: 0, column: 0 };  // where the arrows have got to in the focused picture

function closeTip() {
  tip.hidden = true;
}

function openTip(text, x, top, bottom) {
  tip.hidden = !text;
  tip.textContent = text ?? "";
  tip.style.left = "0";
  tip.style.left = `${clamp(x, 4, document.documentElement.clientWidth - tip.offsetWidth - 4)}px`;
  tip.style.top = `${top - tip.offsetHeight > 12 ? top - tip.offsetHeight - 8 : bottom + 8}px`;
}

function mapOf(element) {
  return element.readings ??= JSON.parse(element.dataset.map);
}

function cellText(map, row, column) {
  const amount = map.cells[row].split("|")[column], position = row * map.columns.length + column;
  const said = /\d/.test(amount) ? `${map.quantity} ${amount}` : amount;
  if (map.tokens) return map.tokens[position] ? `${map.tokens[position]}, at position ${position}\n${said}` : "";
  return [map.title, `${map.rows[row]}, ${map.columns[column]}`, said].filter(Boolean).join("\n");
}

function pointAt({ target, clientX: x, clientY: y }) {
  let text = target.closest?.("[data-tip]")?.dataset.tip;
  if (target.dataset?.map) {
    const map = mapOf(target), box = target.getBoundingClientRect();
    const index = (share, names) => clamp(Math.floor(share * names.length), 0, names.length - 1);
    text = cellText(map, index((y - box.top) / box.height, map.rows), index((x - box.left) / box.width, map.columns));
  }
  openTip(text, x + 12, y - 4, y + 12);
}

function tellAbout(element, text) {
  spoken.textContent = text;
  // Scrolling closes tooltips, so this one waits until its subject has been scrolled into view.
  const focused = document.activeElement;
  requestAnimationFrame(() => {
    const box = element.getBoundingClientRect();
    if (document.activeElement == focused) openTip(text, box.left, box.top, box.bottom);
  });
}

function walkTo(picture, row, column) {
  let box, text;
  if (picture.dataset.map) {
    const map = mapOf(picture), whole = picture.getBBox();
    walk = { row: clamp(row, 0, map.rows.length - 1), column: clamp(column, 0, map.columns.length - 1) };
    const width = whole.width / map.columns.length, height = whole.height / map.rows.length;
    box = { x: whole.x + walk.column * width, y: whole.y + walk.row * height, width, height };
    text = cellText(map, walk.row, walk.column);
  } else {
    walk = { row: 0, column: clamp(row + column, 0, picture.children.length - 1) };
    box = picture.children[walk.column].getBBox();
    text = picture.children[walk.column].dataset.tip;
  }
  for (const name of ["x", "y", "width", "height"]) cursor.setAttribute(name, box[name]);
  picture.ownerSVGElement.append(cursor);
  cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  tellAbout(cursor, text);
}

addEventListener("focusin", ({ target }) => {
  if (target.matches(".term")) tellAbout(target.firstChild, target.dataset.tip);
  else if (target.matches("svg [tabindex]")) walkTo(target, target.dataset.map ? mapOf(target).row : 0, 0);
});
addEventListener("focusout", () => {
  cursor.remove();
  closeTip();
});
addEventListener("mousedown", event => {
  if (!event.target.closest("svg [tabindex]")) return;
  event.preventDefault();  // a click takes no focus, so the arrows still turn pages
});
addEventListener("pointermove", pointAt);
addEventListener("pointerdown", pointAt);
addEventListener("scroll", closeTip, true);

const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
addEventListener("keydown", event => {
  const { key, target } = event, [down, across] = ARROWS[key] ?? [], paging = { PageDown: 1, PageUp: -1 }[key];
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (key == "Escape") {
    closeTip();
  } else if (paging) {
    event.preventDefault();
    if (canScroll(paging)) scrollBy(0, paging * 0.8 * (innerHeight - 2 * on.offsetHeight));
    else if (!event.repeat) turn(paging);  // a key that is held stops at the end of the screen
  } else if (key in ARROWS && target.matches("svg [tabindex]")) {
    event.preventDefault();
    walkTo(target, walk.row + down, walk.column + across);
  } else if (across && !event.shiftKey && !target.matches("input, .overflows")) {
    event.preventDefault();
    turn(across);
  } else if (/^[1-9]$/.test(key)) {
    guess(key - 1);
    answer(key - 1);
  }
});

// Without a script, and on paper, the evidence lies open.

const closedForReading = [];
all("details").forEach(each => { each.open = false; });
addEventListener("beforeprint", () => {
  closedForReading.push(...all("details:not([open], .hint, .answer)"));
  closedForReading.forEach(each => { each.open = true; });
});
addEventListener("afterprint", () => {
  closedForReading.splice(0).forEach(each => { each.open = false; });
});

back.addEventListener("click", () => turn(-1));
on.addEventListener("click", () => turn(1));
addEventListener("hashchange", followAddress);
addEventListener("resize", markOverflows);
addEventListener("toggle", markOverflows, true);
history.scrollRestoration = "manual";
document.querySelector("nav").hidden = false;
sections.forEach(showGuess);
followAddress();
