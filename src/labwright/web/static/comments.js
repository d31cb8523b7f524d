// Comments on a paper and edits of its prose: puts each at its passage, and opens the forms that make new ones.
(() => {
  const paper = document.querySelector("article.paper");
  if (!paper) return;
  const [commentForm, editForm, toolbar] = ["new-comment", "new-edit", "on-selection"].map((id) => document.getElementById(id));
  const flat = (text) => text.replace(/\s+/g, " ").trim();

  // A passage is a paragraph, a heading, an item of a list, or a figure or table, which is known by its caption.
  const PROTECTED = "a, math, code, .equation, figcaption > b:first-child";
  const passages = [...paper.querySelectorAll(":is(p, h2, h3, li, figure):not(header p, figure *, li:has(p, li))")].map((element) => {
    const prose = element.querySelector("figcaption") ?? element;
    const kept = [];
    const marked = (node) => {
      if (!node.matches?.(PROTECTED)) return node.data ?? [...node.childNodes].map(marked).join("");
      kept.push(node);
      return `⟦${node.matches("math, .equation") ? "" : node.textContent}⟧`;
    };
    const text = flat(prose.textContent);
    const label = element.matches("figure") ? (text.match(/^(Figure|Table) S?\d+/)?.[0] ?? "") : "";
    return { element, prose, text, label, marked: flat(marked(prose)), kept };
  });
  const passageAt = (node) => !node?.parentElement?.closest(".note") && passages.find(({ element }) => element.contains(node));

  // Code writes the references, and the sections that have no number or are about the record.
  let isDrafted = true;
  for (const passage of passages) {
    const { element, text } = passage;
    if (element.matches("h2, h3")) isDrafted = /^(Abstract$|S?\d)/.test(text) && !/ (Record of the study|How this paper was made)/.test(text);
    const isProse = element.matches("figure") ? passage.label : text !== "Abstract";
    passage.isEditable = element.matches(".title") || (isDrafted && isProse);
  }

  function putBelow(passage, note) {
    let last = passage.element.closest("header") ?? passage.element;
    if (last.matches("li")) return last.append(note);
    while (last.nextElementSibling?.matches("div.note")) last = last.nextElementSibling;
    last.after(note);
  }

  // In a later version a comment's passage reads otherwise. It is the most alike, or else the one changed for it.
  function passageOf({ kind, label, passage, quote, changed = "" }) {
    if (kind === "edit") return passages.find(({ marked }) => marked === passage);
    const wordsOf = (text) => new Set(text.toLowerCase().match(/[\p{L}\d.]+/gu));
    const likeness = (one, other) => [...one].filter((word) => other.has(word)).length / new Set([...one, ...other]).size;
    const closest = (text, among, least) =>
      among.map((each) => [likeness(wordsOf(text), wordsOf(each.text)), each]).filter(([score]) => score >= least).sort(([a], [b]) => b - a)[0]?.[1];
    const sameKind = passages.filter((each) => each.label[0] === label[0]);
    return (
      closest(passage, sameKind, 0.4) ??
      passages.find(({ text }) => quote && text.includes(quote)) ??
      closest(changed.split("\n")[0], passages, 0.4) ??
      (label ? passages.find((each) => each.label === label) : undefined)
    );
  }

  function rangeOf(element, quote) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const letters = [];
    while (walker.nextNode()) for (const { index } of walker.currentNode.data.matchAll(/\S/g)) letters.push([walker.currentNode, index]);
    const wanted = quote.replace(/\s/g, "");
    const start = letters.map(([node, index]) => node.data[index]).join("").indexOf(wanted);
    if (!wanted || start < 0) return [];
    const [[startContainer, startOffset], [endContainer, end]] = [letters[start], letters[start + wanted.length - 1]];
    return [new StaticRange({ startContainer, startOffset, endContainer, endOffset: end + 1 })];
  }

  const commented = [];
  for (const note of document.querySelectorAll("#notes > .note")) {
    const passage = passageOf(note.dataset);
    if (!passage) continue;
    commented.push(...rangeOf(passage.element, note.dataset.quote));
    passage.edited = note.dataset.text ?? passage.edited;
    putBelow(passage, note);
  }
  const lost = document.getElementById("notes");
  if (!lost.children.length) lost.remove();
  CSS.highlights?.set("commented", new Highlight(...commented));
  if (!commentForm) return;

  let current;
  const editor = editForm.querySelector(".editor");
  const help = document.getElementById("edit-help");
  const hasUnsavedEdit = () => !editForm.hidden && editForm.elements.text.value !== (current.edited ?? current.marked);

  function close() {
    if (hasUnsavedEdit() && !confirm("Your edit is not saved. Drop it?")) return false;
    commentForm.hidden = editForm.hidden = toolbar.hidden = true;
    if (current) current.prose.hidden = false;
    return true;
  }

  function show(form, passage, field) {
    current = passage;
    putBelow(passage, form);
    form.hidden = false;
    form.querySelector("output").replaceChildren();
    form.querySelector("output").className = "";
    field.focus({ preventScroll: true });
    form.scrollIntoView({ block: "nearest" });
  }

  function comment(passage, selected = "") {
    if (!close()) return;
    const sentences = [...new Intl.Segmenter("en", { granularity: "sentence" }).segment(passage.text)].map(({ segment }) => segment.trim());
    const parts = new Set([selected, ...(passage.label || sentences.length < 2 ? [] : sentences)].filter(Boolean));
    const options = [...parts].map((part) => new Option(`“${part.length > 90 ? `${part.slice(0, 90)}…` : part}”`, part));
    const { quote, label, text } = commentForm.elements;
    quote.replaceChildren(new Option(passage.label || "The whole passage", ""), ...options);
    [quote.value, label.value, commentForm.elements.passage.value] = [selected, passage.label, passage.text];
    commentForm.querySelector("[data-edit]")?.toggleAttribute("hidden", !passage.isEditable);
    show(commentForm, passage, text);
  }

  function edit(passage) {
    if (!close()) return;
    const pieces = (passage.edited ?? passage.marked).split(/(⟦[^⟦⟧]*⟧)/).map((piece, place) => {
      if (place % 2 === 0) return piece;
      const fixed = Object.assign(document.createElement("span"), { contentEditable: "false" });
      fixed.dataset.marked = piece;
      fixed.append(piece === "⟦⟧" ? passage.kept[(place - 1) / 2].cloneNode(true) : piece.slice(1, -1));
      return fixed;
    });
    editor.replaceChildren(...pieces);
    editForm.elements.passage.value = passage.marked;
    readEditor();
    help.classList.remove("refused");
    passage.prose.hidden = !passage.prose.matches("li");
    show(editForm, passage, editor);
  }

  function readEditor() {
    const read = (node) => node.dataset?.marked ?? node.data?.replace(/[⟦⟧]/g, "") ?? [...node.childNodes].map(read).join("");
    editForm.elements.text.value = flat(read(editor));
  }

  editor.addEventListener("input", readEditor);
  editor.addEventListener("beforeinput", (event) => {
    const takes = (fixed, { startContainer, startOffset, endContainer, endOffset }) => {
      const range = new Range();
      range.setStart(startContainer, startOffset);
      range.setEnd(endContainer, endOffset);
      return !range.collapsed && range.intersectsNode(fixed);
    };
    const isRefused = [...editor.querySelectorAll("[data-marked]")].some((fixed) => event.getTargetRanges().some((range) => takes(fixed, range)));
    help.classList.toggle("refused", isRefused);
    if (isRefused || /^(format|insert(Paragraph|LineBreak|From))|Drag/.test(event.inputType)) event.preventDefault();
    // What is pasted comes as plain text.
    if (!isRefused && event.inputType === "insertFromPaste") document.execCommand("insertText", false, event.dataTransfer.getData("text/plain").replace(/\s+/g, " "));
  });
  editForm.addEventListener("submit", () => removeEventListener("beforeunload", warn));
  const warn = (event) => hasUnsavedEdit() && event.preventDefault();
  editor.addEventListener("focus", () => addEventListener("beforeunload", warn));

  for (const passage of passages) {
    const name = passage.label || `“${passage.text.split(" ", 6).join(" ")}…”`;
    passage.button = Object.assign(document.createElement("button"), { className: "margin-button", ariaLabel: `Comment on ${name}`, title: "Comment or edit" });
    passage.button.addEventListener("click", () => comment(passage));
    // Within a heading, it would become part of the heading's name.
    if (passage.element.matches("h2, h3")) continue;
    passage.element.classList.add("commentable");
    passage.element.append(passage.button);
  }
  for (const form of [commentForm, editForm]) {
    const cancel = () => close() && current.button.focus({ preventScroll: true });
    form.querySelector("[data-cancel]").addEventListener("click", cancel);
    form.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
      if (event.key !== "Escape") return;
      event.preventDefault();
      cancel();
    });
  }
  commentForm.querySelector("[data-edit]")?.addEventListener("click", () => edit(current));

  // The buttons stand below a selection: a phone puts its own menu above.
  let selected;
  document.addEventListener("selectionchange", () => {
    const selection = getSelection();
    const range = selection.isCollapsed ? null : selection.getRangeAt(0);
    const passage = range && passageAt(range.startContainer);
    toolbar.hidden = !passage;
    if (!passage) return;
    selected = { passage, text: flat(range.toString()).slice(0, 5000) };
    toolbar.querySelector("[data-edit]")?.toggleAttribute("hidden", !passage.isEditable);
    const { left, bottom } = range.getBoundingClientRect();
    toolbar.style.left = `${Math.max(8, Math.min(left, innerWidth - toolbar.offsetWidth - 24)) + scrollX}px`;
    toolbar.style.top = `${bottom + scrollY + (matchMedia("(hover: none)").matches ? 28 : 6)}px`;
  });
  toolbar.addEventListener("pointerdown", (event) => event.preventDefault()); // or the selection would go
  toolbar.querySelector("[data-comment]").addEventListener("click", () => comment(selected.passage, selected.text));
  toolbar.querySelector("[data-edit]")?.addEventListener("click", () => edit(selected.passage));
})();
