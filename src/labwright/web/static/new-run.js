// The form for a new run: the preview of its files, the choices about their columns, and the estimate.
{
  const form = document.getElementById("new-run");
  const one = (selector, within = form) => within.querySelector(selector);
  const all = (selector) => [...form.querySelectorAll(selector)];
  const { data, papers, model, budget, question, unit, withhold } = form.elements;
  const headers = JSON.parse(document.body.getAttribute("hx-headers"));
  // The server reads only the start of a text table, and no columns of a larger file.
  const START = 1e6;
  const LARGEST = 200e6;

  // Returns what calls the API and shows its reply, unless a later call has been made meanwhile.
  const asking = (show, fail) => {
    let latest = 0;
    return async (address, body) => {
      const turn = ++latest;
      const reply = address && (await fetch(address, { method: body ? "POST" : "GET", body, headers }).catch(() => null));
      const content = await reply?.json().catch(() => null);
      if (turn !== latest) return;
      if (!address || (reply?.ok && content)) show(content);
      else fail(content?.cause ? `${content.cause} ${content.remedy}` : "The server could not be reached.");
    };
  };

  const tell = (place, texts, tone) =>
    place.replaceChildren(...texts.map((textContent) => Object.assign(document.createElement("p"), { textContent, className: tone })));

  const watchFiles = (input, show) => {
    const said = one(`#${input.id}-said`);
    const ask = asking(
      (preview) => (tell(said, preview?.problems ?? [], "notice warn"), show(preview)),
      // What was chosen as blind or private stays so, and the server refuses it if there is no such column.
      (cause) => tell(said, [`The files could not be looked at. ${cause}`], "notice warn"),
    );
    const look = () => {
      const body = new FormData();
      for (const file of input.files) {
        const isText = input === data && /\.(csv|tsv|tab|psv|jsonl|ndjson)$/i.test(file.name);
        const hasColumns = input === papers || /\.(txt|json|xls[xm]?|ods)$/i.test(file.name);
        if (isText) body.append(input.name, file.slice(0, START), file.name);
        else if (hasColumns && file.size <= LARGEST) body.append(input.name, file);
      }
      if (body.has(input.name)) tell(said, ["Looking at the files…"], "muted");
      ask(body.has(input.name) ? "/api/runs/preview" : undefined, body);
    };
    input.addEventListener("change", look);
    addEventListener("pageshow", ({ persisted }) => persisted || look());
  };

  const describe = ({ holds, labels }) => (labels.length ? labels.join(", ") : holds === "nothing" ? "empty" : holds);

  const showColumns = (preview) => {
    const columns = preview?.columns ?? [];
    // What was ticked stays so when a file is added or corrected.
    const changed = all("#columns tbody [type=checkbox]").filter((tick) => tick.checked !== tick.defaultChecked);
    const before = new Map(changed.map((tick) => [tick.ariaLabel, tick.checked]));
    const sampled = unit.value;
    const rows = columns.map((column) => {
      const row = one("#column").content.firstElementChild.cloneNode(true);
      const [blind, hidden, keep] = row.querySelectorAll("input");
      one("th", row).textContent = blind.value = hidden.value = keep.value = column.name;
      one(".holds", row).textContent = describe(column);
      one("small", row).hidden = column.identifies === "no";
      one("small", row).textContent = column.identifies === "surely" ? "identifies people" : "may identify people";
      blind.ariaLabel = `Blind ${column.name}`;
      hidden.ariaLabel = `Private ${column.name}`;
      blind.hidden = !column.can_be_hidden;
      blind.checked = before.get(blind.ariaLabel) ?? false;
      hidden.defaultChecked = column.identifies === "surely";
      hidden.checked = before.get(hidden.ariaLabel) ?? hidden.defaultChecked;
      // Such a column is private without being asked, and is named only in order to keep it.
      if (column.identifies === "surely") hidden.removeAttribute("name");
      return row;
    });
    one("#columns tbody").replaceChildren(...rows);
    one("#more-columns").hidden = !preview?.more_columns;
    const units = columns.filter((column) => column.can_be_hidden);
    const likely = units.find((column) => column.name === sampled) ?? units.find((column) => column.names_units);
    unit.replaceChildren(unit.options[0], ...units.map(({ name }) => new Option(name, name, false, name === likely?.name)));
    one("#columns").hidden = one("#columns").disabled = !columns.length;
    one("#hiding").hidden = one("#hiding").disabled = !units.length;
    fit();
  };

  const fit = () => {
    const way = one("#hiding").disabled ? "" : one("[name=hide]:checked").value;
    const ticks = all("#columns tbody [name=blind]");
    one("#columns").dataset.way = way;
    for (const tick of ticks) tick.disabled = way !== "blind" || tick.hidden;
    const [first] = ticks.filter((tick) => !tick.disabled);
    for (const tick of ticks) tick.setCustomValidity("");
    if (!ticks.some((tick) => tick.checked && !tick.disabled)) first?.setCustomValidity("Tick the outcomes to blind.");
    withhold.disabled = withhold.parentElement.hidden = way !== "withhold";
    form.elements.no_blind.disabled = way !== "nothing";
    for (const row of all("#columns tbody tr")) {
      const [, hidden, keep] = row.querySelectorAll("input");
      keep.disabled = Boolean(hidden.name) || hidden.checked;
    }
    budget.disabled = !model.selectedOptions[0]?.hasAttribute("data-priced");
    one("#priced").hidden = budget.disabled;
    one("#unpriced").hidden = !budget.disabled;
  };

  const dollars = (amount) => `$${amount.toFixed(2)}`;

  const showEstimate = ({ cost_usd: cost, tokens, minutes, least_budget_usd: least }) => {
    const amount = cost ? cost.map(dollars).join(" to ") : `${tokens.map((count) => count.toLocaleString()).join(" to ")} tokens (pieces of words), at an unknown price,`;
    const texts = [`Expect roughly ${amount} and ${minutes.join(" to ")} minutes, plus the time of the computations. A study that needs more rounds costs more.`];
    const given = Number(budget.value || budget.placeholder);
    if (cost && given < least) texts.push(`The budget must be at least ${dollars(least)}, which one call to this model can cost.`);
    else if (cost && given < cost[1]) texts.push(`A budget of ${dollars(given)} may not be enough. The run would then pause until you raise it.`);
    tell(one("#estimate"), texts, "");
  };

  const askEstimate = asking(showEstimate, (cause) => tell(one("#estimate"), [`There is no estimate. ${cause}`], ""));
  const estimate = () => {
    const sizes = { model: model.value, data: data.files.length, papers: papers.files.length, characters: question.value.length };
    askEstimate(`/api/estimate?${new URLSearchParams(sizes)}`);
  };

  // An analysis leads here with its table, which is chosen as if the user had chosen it.
  const takeTableOf = async (analysis) => {
    const address = `/api/analyses/${encodeURIComponent(analysis)}`;
    const [about, table] = await Promise.all([fetch(address), fetch(`${address}/table`)]).catch(() => []);
    if (!about?.ok || !table.ok) return tell(one("#data-said"), ["The analysed table could not be fetched. Choose it here."], "notice warn");
    const chosen = new DataTransfer();
    chosen.items.add(new File([await table.blob()], (await about.json()).title));
    if (data.files.length) return;
    data.files = chosen.files;
    data.dispatchEvent(new Event("change", { bubbles: true }));
  };
  const analysis = new URLSearchParams(location.search).get("analysis");
  if (analysis) takeTableOf(analysis);

  watchFiles(data, showColumns);
  watchFiles(papers, () => {});
  form.addEventListener("input", fit);
  form.addEventListener("change", ({ target }) => [data, papers, model, budget, question].includes(target) && estimate());
  form.addEventListener("htmx:configRequest", ({ detail }) => detail.formData.delete("hide"));
  addEventListener("pageshow", () => (fit(), estimate()));
}
