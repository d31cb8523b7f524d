// Forms and buttons call the REST API through htmx. Its replies are JSON, which is never put into the page as HTML.
// Any other request of htmx fetches a fragment of a page.
{
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const callsApi = (detail) => detail.pathInfo.requestPath.startsWith("/api/");
  const signedOut = (xhr) => xhr.status === 401 || xhr.responseURL.startsWith(`${location.origin}/login/`);
  const failed = (xhr) => xhr.status === 0 || xhr.status >= 400;
  const isErrorFragment = (xhr) => xhr.responseText.startsWith('<p class="notice bad"');

  const signIn = () => location.assign(`/login/?next=${encodeURIComponent(location.href.slice(location.origin.length))}`);

  // What is typed into a form is kept in this tab until it is sent, so it survives Back, a reload and signing in again.
  // It is kept for one user, and comes back only over the text that it replaced. `data-forget` keeps a field or form out.
  const account = document.querySelector(".masthead .account")?.textContent;
  const isTick = (field) => field.type === "checkbox" || field.type === "radio";
  const valueOf = (field) => (isTick(field) ? field.checked : field.value);
  const originalOf = (field) => {
    if (!field.options) return isTick(field) ? field.defaultChecked : field.defaultValue;
    return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";
  };
  const isChanged = (field) => valueOf(field) !== originalOf(field);
  const addressOf = (form) => ["post", "put", "patch"].map((verb) => form.getAttribute(`hx-${verb}`)).find(Boolean);
  const KEPT = "textarea, select:not([multiple]), input:not([type=password], [type=file], [type=hidden], [type=submit])";
  const keptFields = (form) =>
    [...form.elements].filter((field) => field.name && field.matches(KEPT) && !field.closest("[data-forget]"));
  const eachDraft = (form, use) => {
    if (!account || !form?.elements || !addressOf(form)) return;
    for (const field of keptFields(form)) {
      const name = [account, addressOf(form), form.getAttribute("id"), field.name, isTick(field) ? field.value : field.id];
      try {
        use(field, `draft ${JSON.stringify(name)}`);
      } catch {} // The browser's storage is full or switched off. The form works all the same.
    }
  };
  const forgetDrafts = (form) => eachDraft(form, (_, key) => sessionStorage.removeItem(key));
  const keepDrafts = ({ target, isRestored }) =>
    isRestored ||
    eachDraft(target.form, (field, key) => {
      if (isChanged(field)) sessionStorage.setItem(key, JSON.stringify([originalOf(field), valueOf(field)]));
      else sessionStorage.removeItem(key);
    });
  const restoreDrafts = (form) =>
    eachDraft(form, (field, key) => {
      const [original, typed] = JSON.parse(sessionStorage.getItem(key)) ?? [];
      if (original !== originalOf(field)) return;
      if (field.options && ![...field.options].some((option) => option.value === typed)) return;
      field[isTick(field) ? "checked" : "value"] = typed;
      reveal(field);
      field.dispatchEvent(Object.assign(new Event("input", { bubbles: true }), { isRestored: true }));
    });
  const reveal = (element) => {
    for (let fold = element; (fold = fold.parentElement?.closest("details")); ) fold.open = true;
  };
  document.addEventListener("input", keepDrafts);
  document.addEventListener("reset", ({ target }) => forgetDrafts(target));
  document.addEventListener("submit", ({ target }) => target.matches("[action='/logout/']") && sessionStorage.clear());
  document.addEventListener("htmx:load", ({ target }) => {
    for (const form of [target, ...target.querySelectorAll("form")]) restoreDrafts(form);
  });

  // A form with `data-discards="SELECTOR"` makes those forms pointless, so it first asks if one holds unsent changes.
  // Each says in `data-unsent` what would be lost.
  const discardedBy = (control) =>
    control.dataset.discards ? [...document.querySelectorAll(control.dataset.discards)].filter((form) => form !== control) : [];
  document.addEventListener("htmx:confirm", (event) => {
    const unsentIn = (form) => [...keptFields(form), ...form.querySelectorAll("[type=file]")].find(isChanged);
    const forms = discardedBy(event.detail.elt).filter(unsentIn);
    if (!forms.length || confirm(`${forms.map((form) => form.dataset.unsent).join(" ")} Go on without that?`)) return;
    event.preventDefault();
    const field = unsentIn(forms[0]);
    reveal(field);
    field.focus();
  });

  // For a reply that Labwright did not write, such as a proxy's, or for none at all.
  const explain = ({ status }) => {
    if (status === 0) return "The server could not be reached. Check your connection, then try again.";
    if (status === 413) return "That is more than the server accepts at once. Send less, or ask its admin.";
    return `The server gave no usable answer (status ${status}). Reload the page in a moment to see how things stand.`;
  };

  const parse = (xhr) => {
    try {
      return JSON.parse(xhr.responseText || "{}") ?? {};
    } catch {
      return undefined;
    }
  };

  const outputOf = (control) => {
    const next = control.nextElementSibling;
    const found = control.querySelector("output") ?? (next?.matches("output") ? next : null);
    return found ?? control.insertAdjacentElement(control.matches("form") ? "beforeend" : "afterend", make("output"));
  };

  const say = (output, text, tone) => {
    // A refresh of the fragment around it must not swallow the answer.
    if (!output.isConnected) document.querySelector("main").prepend(output);
    output.setAttribute("role", tone === "bad" ? "alert" : "status");
    output.classList.add(tone);
    output.textContent = text;
    output.scrollIntoView({ block: "nearest" });
  };

  // A refusal's Link header gives the page that its remedy names.
  const linkRemedy = (output, xhr) => {
    const [, href, name] = xhr.getResponseHeader("Link")?.match(/^<(\/\w[^>]*)>; rel=help; title="([^"]+)"/) ?? [];
    const [text, start] = [output.textContent, output.textContent.lastIndexOf(name)];
    if (!href || start < 0) return;
    output.replaceChildren(text.slice(0, start), make("a", { href, textContent: name }), text.slice(start + name.length));
  };

  // Returns what undoes it.
  const hold = (control) => {
    const focused = document.activeElement;
    const buttons = [control, ...(control.elements ?? [])].filter((one) => one.matches("button:enabled"));
    for (const button of buttons) button.disabled = true;
    return () => {
      for (const button of buttons) button.disabled = false;
      if (document.activeElement === document.body) focused.focus({ preventScroll: true });
    };
  };

  const showUpload = (xhr, output) => {
    const bar = make("progress", { className: "upload", ariaLabel: "Upload" });
    output.before(bar);
    xhr.upload.addEventListener("progress", ({ loaded, total }) => total && (bar.value = loaded / total));
    xhr.upload.addEventListener("load", () => bar.removeAttribute("value"));
    xhr.addEventListener("loadend", () => bar.remove());
  };

  const goOn = (pattern, reply) => {
    if (!pattern) return location.reload();
    location.assign(pattern.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(reply[name])));
  };

  const watchCall = (xhr, element) => {
    const control = element.closest("form") ?? element;
    const output = outputOf(control);
    const release = hold(control);
    output.textContent = "";
    output.classList.remove("good", "bad");
    if ([...control.querySelectorAll("[type=file]")].some((input) => input.files.length)) showUpload(xhr, output);
    xhr.addEventListener("abort", release);
    whenAnswered(xhr, () => {
      const reply = parse(xhr);
      if (reply && !failed(xhr)) [control, ...discardedBy(control)].forEach(forgetDrafts);
      if (failed(xhr) || !reply) {
        say(output, reply?.cause ? `${reply.cause} ${reply.remedy ?? ""}`.trim() : explain(xhr), "bad");
        linkRemedy(output, xhr);
      } else if (element.dataset.show) {
        say(output, reply[element.dataset.show], "good");
        if ("reset" in control.dataset) control.reset();
      } else {
        // The buttons stay disabled while the next page loads, or a second click would start a second run.
        addEventListener("pagehide", release, { once: true });
        return goOn(element.dataset.then, reply);
      }
      release();
    });
  };

  // What the target holds stays, since it may be something that the user has typed.
  const watchFragment = (xhr, target) =>
    whenAnswered(xhr, () => {
      target.querySelector(":scope > .unanswered")?.remove();
      if (!failed(xhr) || isErrorFragment(xhr)) return;
      target.prepend(make("p", { className: "notice bad unanswered", role: "alert", textContent: explain(xhr) }));
    });

  const whenAnswered = (xhr, act) => {
    for (const type of ["load", "error"]) xhr.addEventListener(type, () => (signedOut(xhr) ? signIn() : act()));
  };

  const chooseSwap = ({ detail }) => {
    if (callsApi(detail) || signedOut(detail.xhr)) {
      detail.shouldSwap = false;
    } else if (failed(detail.xhr) && isErrorFragment(detail.xhr)) {
      Object.assign(detail, { shouldSwap: true, selectOverride: "unset" });
      // The target itself must survive, for the next request to fill.
      const swap = detail.requestConfig.elt.closest("[hx-swap]")?.getAttribute("hx-swap");
      if (swap?.startsWith("outerHTML")) detail.swapOverride = "innerHTML";
    }
    detail.isError = false;
  };

  document.addEventListener("htmx:beforeSend", ({ detail }) => {
    // On the target and not the document, since the target may have left the page when the reply comes.
    detail.target.addEventListener("htmx:beforeSwap", chooseSwap);
    if (callsApi(detail)) watchCall(detail.xhr, detail.requestConfig.elt);
    else watchFragment(detail.xhr, detail.target);
  });

  // A browser cannot point at an invalid field that is out of sight, and would refuse the form without a word.
  const revealInvalid = ({ target }) => {
    reveal(target);
    if (target.getClientRects().length) return;
    const name = target.labels?.[0]?.textContent.trim() || target.ariaLabel || target.name;
    say(outputOf(target.form), `${name}: ${target.validationMessage}`, "bad");
  };
  document.addEventListener("invalid", revealInvalid, true);

  // A button with `data-copy="SELECTOR"` copies that field. Without HTTPS, a page has only the older command.
  document.addEventListener("click", async ({ target }) => {
    const field = target.dataset?.copy && document.querySelector(target.dataset.copy);
    if (!field) return;
    field.select();
    const isCopied = (await navigator.clipboard?.writeText(field.value).then(() => true, () => false)) || document.execCommand("copy");
    target.textContent = isCopied ? "Copied" : "Selected: now copy it";
  });

  const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  document.addEventListener("htmx:load", ({ target }) => {
    for (const time of target.querySelectorAll('time[datetime*="T"]')) {
      const moment = new Date(time.dateTime);
      if (!isNaN(moment)) Object.assign(time, { textContent: moments.format(moment), title: moment.toString() });
    }
  });
}
