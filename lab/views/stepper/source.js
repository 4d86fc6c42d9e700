// The kernel's source with the lines of the step, and the chosen work-item's variables.

function sourceLine(markup, number) {
  const code = html("code"), lanes = html("span", { class: "count" })
  code.innerHTML = markup // Escaped by Pygments.
  code.style.setProperty("--indent", `${Math.min(code.textContent.search(/\S|$/), 16) + 3}ch`)
  return html("div", { class: "line", "data-line": number }, lanes, html("span", { class: "number" }, String(number)), code)
}

function markLine({ words }, element, places, bit) {
  const mask = places.reduce((all, place) => all | BigInt(place.mask), 0n)
  const count = mask.toString(2).replaceAll("0", "").length
  element.classList.toggle("ran", count > 0)
  element.classList.toggle("current", places.some((place) => place.busy))
  filled(element.firstChild, { class: hasBit(mask, bit) ? "count own" : "count" }, [])
  element.firstChild.textContent = count || ""
  element.firstChild.title = count ? `${plural(count, words.item)} ran this line, ${hasBit(mask, bit) ? "with" : "without"} the chosen one` : ""
}

// The end of a run shows the lines at fault, which may be those of an earlier launch.
function inCode(scene, { item }, view) {
  const launch = view.step === null && scene.fault?.step != null && launchAt(scene, scene.fault.step)
  return launch?.files ? { ...view, launch, item: item < itemCount(launch) ? item : 0 } : view
}

function sourcePanel(scene, stepper) {
  const menu = html("select", { "aria-label": "File", onchange: () => ((wanted = menu.value), stepper.update()) })
  const box = scroller("listing", "Source"), key = aside()
  let shown = null, wanted = null, lines = []

  function open(launch, file) {
    if (shown === file) return
    shown = file
    lines = file.lines.map((markup, k) => sourceLine(markup, k + 1))
    for (const line of lines.slice(0, Math.max(file.lines.findIndex(Boolean), 0))) line.hidden = true // They only set the numbers.
    if (file.name === scene.fault?.file) for (const line of scene.fault.lines) lines[line - 1]?.classList.add("faulty")
    refill(box, lines)
    refill(menu, launch.files.map(({ name }) => html("option", { selected: name === file.name && "" }, name)))
  }

  // Under a call, the lines of the headers in which it touches data.
  function insets(launch, places, bit) {
    return [...groupedBy(places, ({ file, line }) => `${file}:${line}`)].flatMap(([name, own]) => {
      const header = launch.files.find((file) => file.name === own[0].file)
      if (!header || header === shown) return []
      const element = sourceLine((header.lines[own[0].line - 1] ?? "").replace(/^(<span class="w">)?\s+/, "$1"), "↳")
      element.lastChild.prepend(html("span", { class: "place" }, name))
      markLine(scene, element, own, bit)
      return filled(element, { class: "line inset" }, [])
    })
  }

  function update(view) {
    const { step, item, launch } = inCode(scene, stepper, view)
    open(launch, launch.files.find((file) => file.name === wanted) ?? launch.files[0])
    const isMain = shown === launch.files[0], bit = item - launch.items[0]
    const places = launch.lines.filter(([when]) => when === step).map(([, file, line, main, mask, busy]) => ({ file, line, main, mask, busy }))
    const byLine = groupedBy(places.filter(({ file }) => isMain || file === shown.name), (place) => (isMain ? place.main : place.line))
    for (const inset of box.querySelectorAll(".inset")) inset.remove()
    lines.forEach((element, k) => {
      const own = byLine.get(k + 1) ?? []
      if (own.length || element.matches(".ran, .current")) markLine(scene, element, own, bit)
      if (step === null && isMain && launch.combining.includes(k + 1)) element.classList.add("current")
      element.after(...insets(launch, own.filter((place) => place.busy), bit))
    })
    key.textContent = step === null ? launch.combining.length ? "The marked lines combine." : "" : "The margin counts who ran each line."
    const isAtFault = step === null || step === scene.fault?.step
    reveal(box, (isAtFault && lines[scene.fault?.lines[0] - 1]) || box.querySelector(".current") || box.querySelector(".ran"))
  }

  return { element: figure("source", [menu, key], box), update }
}

// A struct, a vector or an array is one box, whose members show their names on hovering.
function variable([name, parts]) {
  const isWhole = parts[0].name === name, values = parts.map(({ value }) => value).join(", ")
  return html("span", {
    class: parts.some(({ isNew }) => isNew) ? "variable new" : "variable",
    title: !isWhole && parts.map((part) => `${part.name} = ${part.value}`).join("\n"),
  }, `${name} = `, html("b", {}, isWhole ? values : `{${values}}`))
}

function variablesPanel(scene, stepper) {
  const field = html("input", { type: "number", min: 0, "aria-label": scene.words.Item, onchange: choose })
  const place = aside(), list = html("div", { class: "values" })

  function choose() {
    field.value = clamp(Math.floor(field.valueAsNumber) || 0, 0, field.max)
    stepper.go(stepper.step, field.valueAsNumber)
  }

  // A helper function's variables are shown only in the steps in which it sets one.
  function values({ step, item, launch }) {
    if (!launch.variables) return aside("They were not recorded for this run. In Python, lab.trace(…, watch=True) records them.")
    if (!within(item, launch.items)) return aside(`This ${scene.words.item} lies outside the window.`)
    const latest = new Map(), running = new Set([""])
    for (const [when, path, value] of launch.variables[item] ?? []) {
      const [name, helper = ""] = path.split(":").reverse()
      if (when === step) running.add(helper)
      if (when <= (step ?? Infinity)) latest.set(path, { name, helper, value, isNew: when === step && value !== latest.get(path)?.value })
    }
    const byHelper = groupedBy(latest.values(), ({ helper }) => helper)
    return [...running].map((helper) =>
      html("div", { class: helper ? "helper" : "own" }, helper && aside(`in ${helper}`),
        [...groupedBy(byHelper.get(helper) ?? [], ({ name }) => name.match(/^\w*/)[0])].map(variable)))
  }

  function update(whole) {
    const view = inCode(scene, stepper, whole), { item, launch, step } = view
    Object.assign(field, { max: itemCount(launch) - 1, value: item })
    place.textContent = [itemPlace(scene, launch, item), step === null && "at the end"].filter(Boolean).join(", ")
    const printed = scene.printed.filter(([index, who]) => scene.launches[index] === launch && who === item)
    refill(list, values(view), printed.length > 0 && html("pre", { title: "What it prints in this launch" }, printed.map(([, , text]) => text)))
  }

  return { element: figure("variables", [html("label", {}, html("b", {}, `Variables of ${scene.words.item} `), field), place], list), update }
}
