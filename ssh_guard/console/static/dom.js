export const find = (selector, within = document) => within.querySelector(selector);

export function element(tag, className, textContent) {
  return Object.assign(document.createElement(tag), { className, textContent });
}

// Only for HTML from the console's templates, in which all other text is escaped.
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const time of template.content.querySelectorAll("time")) {
    const date = new Date(time.dateTime || time.dataset.seconds * 1000);
    const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
    time.textContent = date.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
  }
  return template.content;
}

// Make `list` hold `items`. An element that stays is never moved or made anew, so it keeps its focus and its input.
export function reconcile(list, items, update = () => {}) {
  const wanted = new Map(items.map(({ key, html }) => [key, html]));
  const present = new Map([...list.children].map((child) => [child.dataset.key, child]));
  for (const [key, child] of present) if (!wanted.has(key)) child.remove();
  let previous = null;
  for (const [key, html] of wanted) {
    let child = present.get(key);
    if (!child) {
      child = parse(html).firstElementChild;
      child.dataset.key = key;
      previous ? previous.after(child) : list.prepend(child);
    } else if (child.source !== html) {
      update(child, parse(html).firstElementChild);
    }
    child.source = html;
    previous = child;
  }
}

// `task` runs once at a time. Calls that come meanwhile share one more run.
export function inTurn(task) {
  let current = Promise.resolve();
  let next = null;
  const start = () => {
    next = null;
    return (current = task());
  };
  return () => (next ??= current.then(start, start));
}

// Unlike `disabled`, this leaves the keyboard's focus where it is.
export const setOff = (button, isOff) => button.setAttribute("aria-disabled", isOff);
export const isOff = (button) => button.getAttribute("aria-disabled") === "true";
