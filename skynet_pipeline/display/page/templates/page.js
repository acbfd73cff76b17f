// Filters the cases. Without this script, all of them are listed behind a fold.
const list = document.getElementById("list");
if (list) {
  const FIRST = 5, STEP = 25;
  const cases = [...list.querySelectorAll(".case")];
  const plain = (text) =>
    text.normalize("NFKC").toLowerCase().replace(/[‘’ʼ]/g, "'").replace(/[“”„«»]/g, '"');
  const texts = cases.map((each) =>
    plain([...each.querySelectorAll(".text, pre, code, .reason")].map((e) => e.textContent).join("\n")));
  const places = cases.map((each) => ` ${plain(each.querySelector(".place").textContent)} `);
  const buttons = [...document.querySelectorAll(".outcomes button")];
  const search = document.querySelector(".search input");
  const classes = document.getElementById("class");
  const marks = document.getElementById("mark");
  const more = document.getElementById("more");
  const number = (count) => count.toLocaleString("en");
  let outcome = "", most = FIRST;

  const show = (count) => {
    most = count;
    const query = plain(search.value).trim().replace(/\s+/g, " ");
    const isPlace = /^(case|row) \d+$/.test(query) && places.some((each) => each.includes(` ${query} `));
    const matches = (at) => isPlace
      ? places[at].includes(` ${query} `)
      : query.split(" ").every((word) => texts[at].includes(word) || places[at].includes(` ${word} `));
    const filtered = cases.filter((each, at) =>
      (!classes?.value || each.dataset.class === classes.value) &&
      (!marks?.value || each.dataset.marks.split(" ").includes(marks.value)) &&
      matches(at));
    const having = (value) => filtered.filter((each) => !value || each.dataset.outcome === value);
    for (const button of buttons) {
      button.querySelector("b").textContent = number(having(button.value).length);
      button.querySelector("small")?.toggleAttribute("hidden", filtered.length < cases.length);
      button.setAttribute("aria-pressed", button.value === outcome);
    }
    const found = having(outcome), shown = new Set(found.slice(0, most));
    for (const each of cases) each.hidden = !shown.has(each);
    more.hidden = found.length <= most;
    document.querySelector(".more span").textContent = found.length
      ? `Showing ${shown.size} of ${number(found.length)} listed ${list.dataset.split} cases`
      : "No listed case matches.";
    return found;
  };

  for (const button of buttons) {
    button.disabled = false;
    button.addEventListener("click", () => {
      outcome = button.value;
      show(FIRST);
    });
  }
  for (const box of [search, classes, marks]) box?.addEventListener("input", () => show(FIRST));
  for (const link of document.querySelectorAll("#parts a[data-class]")) {
    link.addEventListener("click", () => {
      classes.value = link.dataset.class;
      outcome = search.value = "";
      if (marks) marks.value = "";
      show(FIRST);
    });
  }
  more.addEventListener("click", () => {
    const next = show(most + STEP)[most - STEP];
    next.tabIndex = -1;
    next.focus({ preventScroll: true });
  });
  // After Back, a browser refills the boxes without an event, and some do so after this one.
  addEventListener("pageshow", () => setTimeout(() => show(most)));
  list.replaceChildren(...cases);
  search.parentElement.hidden = false;
  show(FIRST);
}

// Paper has no folds to open.
let folds = [];
addEventListener("beforeprint", () => {
  folds = [...document.querySelectorAll("details:not([open])")];
  for (const each of folds) each.open = true;
});
addEventListener("afterprint", () => {
  for (const each of folds) each.open = false;
});
