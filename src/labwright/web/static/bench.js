// The benchmark's timer, live output and picker.
(() => {
  const LINES = 500;
  const one = (selector) => document.querySelector(selector);

  function time(clock) {
    let since = null;
    const draw = () => {
      const seconds = Number(clock.dataset.seconds) + (since ? Math.floor((Date.now() - since) / 1000) : 0);
      const two = (number) => String(Math.floor(number)).padStart(2, "0");
      clock.textContent = `${Math.floor(seconds / 3600)}:${two((seconds / 60) % 60)}:${two(seconds % 60)}`;
    };
    draw();
    const start = () => since || ((since = Date.now()), setInterval(draw, 500));
    if ("ticking" in clock.dataset) start();
    return start;
  }

  function follow({ stream, stage }, output, startClock) {
    const events = new EventSource(stream);
    const judging = stage === "judge";
    let waiting = [];
    // An agent can print faster than a page can be laid out, so lines are drawn once a frame.
    const draw = () => {
      const atEnd = output.scrollHeight - output.scrollTop - output.clientHeight < 40;
      output.append(...waiting.map((textContent) => Object.assign(document.createElement("div"), { textContent })));
      waiting = [];
      while (output.childElementCount > LINES) output.firstElementChild.remove();
      if (atEnd) output.scrollTop = output.scrollHeight;
    };
    events.onmessage = ({ data }) => {
      if (waiting.push(JSON.parse(data)) === 1) requestAnimationFrame(draw);
      if (waiting.length > LINES) waiting.shift();
    };
    events.addEventListener("status", ({ data }) => {
      const status = JSON.parse(data);
      const textContent = status === "running" && judging ? "scoring" : status;
      Object.assign(one("[data-status]"), { className: `badge ${status}`, textContent });
      if (status === "running" && !judging) startClock();
    });
    events.addEventListener("end", () => {
      events.close();
      location.reload();
    });
    // A browser reconnects by itself, unless it was refused: by a proxy during a restart, say.
    events.onerror = () => events.readyState === EventSource.CLOSED && setTimeout(() => location.reload(), 5000);
  }

  function pick(form) {
    // An outside agent hides the budget, which must then not keep the form from being sent.
    const takesBudget = () => !form.querySelector("[data-outside]:checked") && form.model.selectedOptions[0]?.hasAttribute("data-priced");
    const fit = () => (form.budget.disabled = !takesBudget());
    form.addEventListener("input", fit);
    fit();
  }

  const output = one("#output");
  const startClock = one("[data-seconds]") && time(one("[data-seconds]"));
  if (output) output.scrollTop = output.scrollHeight;
  if (one("[data-stream]")) follow(one("[data-stream]").dataset, output, startClock);
  if (one(".picker")) pick(one(".picker"));

  // A static host answers every query with the same page, so the page itself opens the file that one names.
  const file = new URLSearchParams(location.search).get("file");
  if (one("[data-exported]") && /^[0-9a-f]+$/.test(file ?? "")) htmx.ajax("GET", `preview/${file}.html`, "#preview");
})();
