// Keeps a run's Progress page up to date from its stream, and leaves alone what the reader types, opens or scrolls to.
{
  const USUAL_ROWS = 200;
  const MOST_ROWS = 600;
  const HIDDEN_POLL_MS = 10_000;
  const find = (name) => document.getElementById(`live-${name}`);
  const api = document.getElementById("live").dataset.api;
  const box = find("timeline");
  const list = box.querySelector("ol");
  let position = list.dataset.end;
  let source, retry, shownGate = "", failures = 0;

  const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
  const localise = (root) => {
    for (const element of root.querySelectorAll("[data-time]")) {
      const moment = new Date(element.dataset.time);
      if (!isNaN(moment)) Object.assign(element, { textContent: clock.format(moment), title: moment.toString() });
    }
    return root;
  };
  const parse = (html) => localise(Object.assign(document.createElement("template"), { innerHTML: html }).content);
  const trouble = (text) => Object.assign(find("trouble"), { textContent: text, hidden: !text });

  // Nodes that have not changed stay, so that pictures do not load again and links keep the focus.
  const morph = (old, fresh) => {
    for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) {
      if (old.getAttribute(name) !== value && name !== "open") old.setAttribute(name, value);
    }
    const wanted = [...fresh.childNodes];
    wanted.forEach((node, index) => {
      const here = old.childNodes[index];
      if (here?.isEqualNode(node)) return;
      const movedOn = here?.tagName && wanted.slice(index).some((later) => later.isEqualNode(here));
      if (!here || movedOn) old.insertBefore(node, here ?? null);
      else if (node.tagName && node.tagName === here.tagName) morph(here, node);
      else here.replaceWith(node);
    });
    while (old.childNodes.length > wanted.length) old.lastChild.remove();
  };

  const WAITS = "Waiting for you · ";
  const showInTitle = (waits) => (document.title = (waits && find("gate") ? WAITS : "") + document.title.replace(WAITS, ""));
  const showStopping = (stopping) =>
    Object.assign(find("stop").querySelector("button"), { textContent: stopping ? "Stopping…" : "Stop", disabled: stopping });
  const showGate = (place) => {
    if (place.isConnected && !document.activeElement.matches("input, textarea, select")) scrollTo(0, 0);
  };

  const showControls = () => {
    const { status, words, gate } = find("standing").dataset;
    const active = status === "queued" || status === "running";
    Object.assign(document.getElementById("run-status"), { className: `badge ${status}`, textContent: words });
    showInTitle(Boolean(gate));
    if (!find("gate")) return;
    find("stop").hidden = !active;
    showStopping(words === "stopping");
    find("resume").hidden = active || status === "done" || Boolean(gate);
    const advice = find("advice"); // The gate has its own.
    if (advice) advice.hidden = (status === "done" || Boolean(gate)) && !advice.elements.text.value;
    if (gate === shownGate) return;
    shownGate = gate;
    // Each gate gets a new element, so that a late reply fills one that has left the page.
    const place = Object.assign(document.createElement("div"), { textContent: "Loading the work to judge…" });
    find("gate").replaceChildren(...(gate ? [place] : []));
    if (gate) htmx.ajax("GET", "gate/", { source: place, target: place }).then(() => showGate(place));
  };

  // The timeline is a window on the log. It stops following when it is full of what the reader is looking at.
  const following = () => find("newest").hidden;
  const beginAt = (start) => {
    list.dataset.start = start;
    find("older").hidden = start === "0";
  };
  const keepingPlace = (change) => {
    const anchor = list.querySelector("li:has([open], :focus)") ?? (box.scrollTop > 0 && list.lastElementChild);
    const top = anchor && anchor.offsetTop;
    change();
    if (anchor) box.scrollTop += anchor.offsetTop - top;
  };
  const inUse = (row) => row.matches(":has([open], :focus)") || row.offsetTop < box.scrollTop + box.clientHeight;

  const addRow = (html) => {
    if (!following()) return;
    keepingPlace(() => list.prepend(parse(html)));
    while (list.childElementCount > USUAL_ROWS && !inUse(list.lastElementChild)) {
      list.lastElementChild.remove();
      beginAt(list.lastElementChild.dataset.start);
    }
    find("newest").hidden = list.childElementCount < MOST_ROWS;
  };

  const fetchRows = async (button, address, use) => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    const reply = await fetch(address).catch(() => null);
    const rows = reply?.ok && parse(await reply.text().catch(() => "")).querySelector("ol[data-end]");
    button.ariaDisabled = null;
    trouble(rows ? "" : "The events could not be fetched. Try again in a moment.");
    if (rows) use(rows);
  };

  find("older").addEventListener("click", ({ target }) =>
    fetchRows(target, `timeline/${list.dataset.start}/`, (rows) => {
      if (rows.dataset.end !== list.dataset.start) return; // The window has moved meanwhile.
      list.append(...rows.children);
      beginAt(rows.dataset.start);
      const [height, top] = [list.offsetHeight, box.scrollTop];
      while (list.childElementCount > MOST_ROWS) {
        list.firstElementChild.remove();
        find("newest").hidden = false;
      }
      box.scrollTop = top - (height - list.offsetHeight);
    }),
  );

  find("newest").addEventListener("click", ({ target }) =>
    fetchRows(target, "timeline/", (rows) => {
      list.replaceChildren(...rows.children);
      beginAt(rows.dataset.start);
      position = rows.dataset.end;
      target.hidden = true;
      box.scrollTop = 0;
      box.focus({ preventScroll: true });
      connect();
    }),
  );

  const openDetails = ({ target: details }) => {
    const body = details.lastElementChild;
    if (!details.open || body.querySelector("dl")) return;
    body.textContent = "Loading…";
    htmx.ajax("GET", `events/${details.parentElement.dataset.start}/`, { source: body, target: body });
  };
  list.addEventListener("toggle", openDetails, true);

  find("stop")?.addEventListener("htmx:afterRequest", ({ detail }) =>
    setTimeout(() => showStopping(detail.xhr.status === 200 && !find("stop").hidden)),
  );
  document.querySelector("[href='#live-record']").addEventListener("click", () => (find("record").open = true));

  // A hidden tab has no stream, and its title is all that can be seen of it.
  const checkIfWaiting = async () => {
    const run = await fetch(api).then((reply) => reply.json()).catch(() => null);
    if (!document.hidden) return;
    clearTimeout(retry);
    const atRest = run?.status && !["queued", "running"].includes(run.status);
    if (atRest) showInTitle(run.waiting);
    else if (!run?.cause) retry = setTimeout(checkIfWaiting, HIDDEN_POLL_MS);
  };

  // An EventSource would give up for good at a proxy's 502, and does not say why it failed.
  const reconnect = async () => {
    const failed = source;
    failed.close();
    const reply = await fetch(api).catch(() => null);
    if (source !== failed) return;
    if (reply?.status === 404) return trouble("You can no longer see this run. If it is yours, sign in again.");
    if (failures++) trouble("The connection to the server is lost. This page keeps trying, and will miss nothing.");
    retry = setTimeout(connect, Math.min(250 * 2 ** failures, 4000) * (0.5 + Math.random()));
  };

  // A browser has six connections to a host for all its tabs, so a hidden one gives its own back.
  const connect = () => {
    clearTimeout(retry);
    source?.close();
    source = null;
    if (document.hidden) return find("gate") && checkIfWaiting();
    source = new EventSource(`${api}/stream?format=html&after=${position}`);
    source.addEventListener("message", ({ data, lastEventId }) => {
      position = lastEventId;
      addRow(data);
    });
    source.addEventListener("status", () => {
      failures = 0;
      trouble("");
    });
    source.addEventListener("parts", ({ data }) => {
      for (const part of [...parse(data).children]) morph(document.getElementById(part.id), part);
      showControls();
    });
    source.addEventListener("end", ({ target }) => target.close());
    source.addEventListener("error", reconnect);
  };

  document.addEventListener("visibilitychange", connect);
  document.addEventListener("DOMContentLoaded", () => {
    localise(document.getElementById("live"));
    showControls();
    connect();
  });
}
