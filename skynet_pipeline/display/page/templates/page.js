// Filters the cases. Without this script, all of them are listed behind a fold.
const list = document.getElementById("list");
if (list) {
  const FIRST = 5, STEP = 25;
  const cases = [...list.querySelectorAll(".case")];
  const plain = (text) => text.normalize("NFKC").toLowerCase();
  const texts = cases.map((each) =>
    plain([...each.querySelectorAll(".text, pre, code, .reason")].map((e) => e.textContent).join("\n")));
  const buttons = [...document.querySelectorAll(".outcomes button")];
  const search = document.querySelector(".search input");
  const classes = document.querySelector(".search select");
  const more = document.getElementById("more");
  let outcome = "", most = FIRST;

  const show = (count) => {
    most = count;
    const words = plain(search.value).split(/\s+/);
    const found = cases.filter((each, at) =>
      (!outcome || each.dataset.outcome === outcome) &&
      (!classes?.value || each.dataset.class === classes.value) &&
      words.every((word) => texts[at].includes(word)));
    const shown = new Set(found.slice(0, most));
    for (const each of cases) each.hidden = !shown.has(each);
    more.hidden = found.length <= most;
    document.querySelector(".more span").textContent = found.length
      ? `Showing ${shown.size} of ${found.length.toLocaleString("en")}`
      : "No listed case matches.";
    return found;
  };

  for (const button of buttons) {
    button.disabled = false;
    button.addEventListener("click", () => {
      outcome = button.value;
      for (const each of buttons) each.setAttribute("aria-pressed", each === button);
      show(FIRST);
    });
  }
  search.addEventListener("input", () => show(FIRST));
  classes?.addEventListener("change", () => show(FIRST));
  more.addEventListener("click", () => {
    const next = show(most + STEP)[most - STEP];
    next.tabIndex = -1;
    next.focus({ preventScroll: true });
  });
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
