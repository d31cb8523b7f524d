// Numbers the lines of a gate's edit box, and leads to the line that a refusal names.
{
  // Behind the box lies an unseen copy of its text, which wraps as it does and carries the numbers.
  const numberLines = (box) => {
    const [copy, lines] = [box.previousElementSibling, box.value.split("\n")];
    while (copy.childElementCount > lines.length) copy.lastElementChild.remove();
    lines.forEach((text, index) => {
      const line = copy.children[index] ?? copy.appendChild(document.createElement("div"));
      if (line.textContent !== text) line.textContent = text;
    });
    copy.querySelector(".wrong")?.classList.remove("wrong");
  };
  const BOX = ".numbered > textarea";
  document.addEventListener("input", ({ target }) => target.matches(BOX) && numberLines(target));
  document.addEventListener("htmx:load", ({ target }) => target.querySelectorAll(BOX).forEach(numberLines));
  document.addEventListener("reset", ({ target }) => setTimeout(() => target.querySelectorAll(BOX).forEach(numberLines)));

  document.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr } }) => {
    if (!elt.matches(".gate form")) return;
    if (xhr.status === 200 && !elt.dataset.show) return scrollTo(0, 0); // The reloaded page keeps this place.
    const [box, named] = [elt.querySelector(BOX), xhr.responseText.match(/YAML\. Line (\d+)/)];
    const line = named && box?.previousElementSibling.children[named[1] - 1];
    if (!line) return;
    line.classList.add("wrong");
    box.closest(".scroll").scrollTop = line.offsetTop - 100;
  });
}
