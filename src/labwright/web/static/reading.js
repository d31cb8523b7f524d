// The file browser, and the panel beside a paper. Both draw fragments that the server has made safe.
(() => {
  const asking = new WeakMap();

  // Asking again abandons the request before it, so a late reply never draws over a newer selection.
  async function draw(target, address) {
    asking.get(target)?.abort();
    const request = new AbortController();
    asking.set(target, request);
    target.setAttribute("aria-busy", "true");
    try {
      const reply = await fetch(address, { signal: request.signal, headers: { "HX-Request": "true" } });
      if (reply.redirected) return location.reload(); // to the login
      const fragment = await reply.text();
      if (request.signal.aborted) return false;
      target.innerHTML = fragment;
    } catch {
      if (request.signal.aborted) return false;
      target.innerHTML = '<p class="notice bad" role="alert">The server did not answer. Try again.</p>';
    }
    target.removeAttribute("aria-busy");
    return true;
  }

  function onPlainClick(region, selector, act) {
    region.addEventListener("click", (event) => {
      const link = event.target.closest(selector);
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      act(link);
    });
  }

  function markCurrent(region, link) {
    region.querySelector("[aria-current]")?.removeAttribute("aria-current");
    link?.setAttribute("aria-current", "true");
  }

  function browse(tree, preview) {
    const links = () => [...tree.querySelectorAll("a[data-preview]")];
    const show = (link) => {
      markCurrent(tree, link);
      return draw(preview, link.dataset.preview);
    };
    onPlainClick(tree, "a[data-preview]", async (link) => {
      if (link.href !== location.href) history.pushState(null, "", link.href);
      if (!(await show(link))) return;
      const { top } = preview.getBoundingClientRect();
      if (top < 0 || top > innerHeight * 0.6) preview.scrollIntoView();
    });
    addEventListener("popstate", () => {
      const link = links().find((each) => each.href === location.href);
      if (link) show(link);
      else if (!location.hash) location.reload();
    });
    tree.addEventListener("keydown", (event) => {
      const stops = [...tree.querySelectorAll("summary, a, button")].filter((each) => each.checkVisibility());
      const here = stops.indexOf(event.target);
      const folder = event.target.matches("summary") ? event.target.parentElement : null;
      const parent = event.target.closest("ul").closest("details")?.firstElementChild;
      const move = {
        ArrowDown: () => stops[here + 1]?.focus(),
        ArrowUp: () => stops[here - 1]?.focus(),
        ArrowRight: () => folder && (folder.open = true),
        ArrowLeft: () => (folder?.open ? (folder.open = false) : parent?.focus()),
      }[event.key];
      if (!move || event.altKey || event.metaKey) return;
      event.preventDefault();
      move();
    });
    // "Show more" replaces itself, so the keyboard is given a place to go on from.
    tree.addEventListener("htmx:beforeSwap", ({ target }) => {
      if (target.matches("li")) target.previousElementSibling?.querySelector("summary, a")?.focus();
    });
    // A deep link puts its entry ahead of its page. When that page arrives, the entry moves to its place.
    tree.addEventListener("htmx:load", ({ target }) => {
      const name = target.dataset.name;
      const twin = name && target.parentElement?.querySelector(`:scope > [data-name="${CSS.escape(name)}"]`);
      if (twin && twin !== target) target.replaceWith(twin);
    });
    const chosen = tree.querySelector("[aria-current]") ?? [...tree.querySelectorAll("[open]")].pop();
    if (chosen) tree.scrollTop = chosen.offsetTop - tree.clientHeight / 3;
  }

  // Fills `quote` with the sentence in which a number stands, since that says best what the number is.
  function quoteSentence(link, quote) {
    const passage = link?.closest("p, li, figcaption");
    if (!quote || !passage || passage.querySelector("math") || !Intl.Segmenter || /from\/(figure|table|note)/.test(link.href)) return;
    const before = new Range();
    before.setStart(passage, 0);
    before.setEndBefore(link);
    const start = before.toString().length;
    const { segment, index } = new Intl.Segmenter("en", { granularity: "sentence" }).segment(passage.textContent.replaceAll("\n", " ")).containing(start);
    const number = Object.assign(document.createElement("b"), { textContent: link.textContent });
    quote.replaceChildren(segment.slice(0, start - index), number, segment.slice(start - index + link.textContent.length));
    quote.hidden = false;
  }

  // An open panel is one step in the history: Back from a trial's file returns to it, and Back from it to the text.
  function explain(paper, panel) {
    const OPENERS = 'a[href^="from/"], a[href^="source/"]';
    const openers = [...paper.querySelectorAll(OPENERS)];
    const follow = async () => {
      const { evidence, opener } = history.state ?? {};
      const last = paper.querySelector("[aria-current]");
      markCurrent(paper, openers[opener]);
      panel.classList.toggle("open", Boolean(evidence));
      if (!evidence) return last?.focus({ preventScroll: true });
      // As a sheet, the panel would cover the sentence.
      if (getComputedStyle(panel).position === "fixed") openers[opener]?.scrollIntoView({ block: "start" });
      if (!(await draw(panel.querySelector("[data-content]"), evidence))) return;
      quoteSentence(openers[opener], panel.querySelector("[data-sentence]"));
      panel.scrollTop = 0;
      panel.focus({ preventScroll: true });
    };
    const open = (link, opener = openers.indexOf(link)) => {
      history[history.state?.evidence ? "replaceState" : "pushState"]({ evidence: link.href, opener }, "");
      follow();
    };
    const close = () => {
      if (!history.state?.evidence) return;
      const place = scrollY; // The reader may have read on since.
      addEventListener("popstate", () => requestAnimationFrame(() => scrollTo(0, place)), { once: true });
      history.back();
    };
    onPlainClick(paper, OPENERS, open);
    onPlainClick(paper, 'figure:has(a[href^="from/figure-"]) > img', (image) => open(image.parentElement.querySelector(OPENERS)));
    onPlainClick(panel, "a[data-more]", (link) => open(link, history.state.opener));
    panel.querySelector("[data-close]").addEventListener("click", close);
    addEventListener("keydown", ({ key, defaultPrevented }) => key === "Escape" && !defaultPrevented && close());
    addEventListener("popstate", follow);
    follow();
  }

  // On a narrow screen, a table that does not fit has each row's cells one under another, each beside its heading.
  function stackWideTables() {
    for (const table of document.querySelectorAll(".paper .scroll > table")) {
      const [head, ...rows] = table.rows;
      for (const cell of rows.flatMap((row) => [...row.cells])) cell.dataset.heading = head.cells[cell.cellIndex]?.textContent ?? "";
      table.classList.remove("stacked");
      const room = table.parentElement.clientWidth;
      table.classList.toggle("stacked", room < 560 && table.offsetWidth > room + 1);
    }
  }

  const one = (selector) => document.querySelector(selector);
  if (one(".browser")) browse(one(".browser .tree"), one("#preview"));
  if (one("#evidence")) explain(one(".paper"), one("#evidence"));
  stackWideTables();
  let width = innerWidth; // A phone's height changes as it scrolls.
  addEventListener("resize", () => width !== (width = innerWidth) && stackWideTables());
  document.addEventListener("toggle", ({ target }) => target.querySelector(".paper") && stackWideTables(), true);
})();
