// Keeps the choices about a table consistent: the baselines are the chosen column's, and a column has one role.
{
  const fit = (form) => {
    const { condition, unit } = form.elements;
    for (const tick of form.querySelectorAll("[type=checkbox]")) {
      const isWide = tick.name === "metrics" && !condition.value;
      tick.disabled = isWide || [condition.value, unit.value].includes(tick.value);
    }
  };

  document.addEventListener("change", ({ target }) => {
    const form = target.closest("#choices");
    if (!form?.elements.condition) return;
    if (target.name === "condition") {
      const groups = JSON.parse(target.dataset.groups)[target.value] ?? [];
      form.elements.baseline.replaceChildren(...groups.map((group) => new Option(group, group)));
    }
    for (const tick of target.checked ? form.querySelectorAll(":checked[type=checkbox]") : []) {
      if (tick !== target && tick.value === target.value) tick.checked = false;
    }
    fit(form);
  });

  document.addEventListener("htmx:load", () => {
    const form = document.getElementById("choices");
    if (form?.elements.condition) fit(form);
  });
}
