// An array after each step that changes it. A sheet has `columns`, and `changes` of [step, column, value].

function arraySheet(scene, copies) {
  const [{ name, space, launch }] = copies, columns = [], changes = []
  for (const array of copies) {
    const written = [...new Set(array.changes.map(([, cell]) => cell))].filter((cell) => !array.padding?.includes(cell))
    const places = new Map(written.sort((a, b) => a - b).map((cell, k) => [cell, columns.length + k]))
    if (columns.length && columns.length + written.length > 256) break
    columns.push(...written.map((cell, k) => ({ label: cell, band: copies.length > 1 && !k ? `${scene.words.group} ${array.copy}` : null })))
    for (const [step, cell, value] of array.changes) if (places.has(cell)) changes.push([step, places.get(cell), value])
  }
  const where = space === "local" && scene.launches.length > 1 ? `${scene.words.local}, launch ${launch + 1}` : scene.words[space] ?? space
  return { name: `${name} (${where})`, columns, changes, isLocal: space === "local" }
}

// A scan's elements, wherever each is kept: in local memory, in a second array or in a register.
function wireSheet({ network: { marks, labels, elements, bands } }) {
  const changes = marks.filter((mark) => !mark.aside).sort((a, b) => a.row - b.row)
    .map(({ kind, step, column, value }) => [{ input: -1, outside: -1, output: Infinity }[kind] ?? step, column, value])
  const band = (column) => column >= elements && bands.find(({ first }) => first === column)?.owner
  const columns = labels.map((label, column) => ({ label, band: column || elements === labels.length ? band(column) : "elements" }))
  return { name: "The scan's elements", columns, changes }
}

function sheetRows({ columns, changes }) {
  let values = columns.map(() => "")
  return [...groupedBy(changes, ([step]) => step)].sort(([a], [b]) => a - b).flatMap(([step, own]) => {
    const before = values
    values = [...before]
    for (const [, column, value] of own) values[column] = value
    const isRepeat = step === Infinity && values.every((value, column) => value === before[column])
    return isRepeat ? [] : [{ step, values, changed: new Set(step < 0 ? [] : own.map(([, column]) => column)) }]
  })
}

function tablePanel(scene, stepper) {
  const sheets = [...groupedBy(scene.arrays, (array) => array.region).values()].map((copies) => arraySheet(scene, copies))
    .filter((sheet) => sheet.columns.length > 1 && sheet.changes.some(([step]) => step >= 0))
    .sort((a, b) => b.isLocal - a.isLocal || b.changes.length - a.changes.length)
  if (scene.network.scan && scene.network.marks.length) sheets.unshift(wireSheet(scene))
  if (!sheets.length) return null
  const menu = html("select", { "aria-label": "Array", onchange: choose }, sheets.map(({ name }) => html("option", {}, name)))
  const table = html("table")
  let rows = [], drawn = null

  function choose() {
    stepper.onSheet((stepper.sheet = sheets[menu.selectedIndex].name))
    stepper.update()
  }

  function draw() {
    drawn = stepper.sheet
    menu.selectedIndex = Math.max(sheets.findIndex(({ name }) => name === drawn), 0)
    const sheet = sheets[menu.selectedIndex], edge = (column) => (sheet.columns[column].band ? "edge" : "")
    rows = sheetRows(sheet).map(({ step, values, changed }) => {
      const name = step < 0 ? "start" : step === Infinity ? "output" : `step ${step}`
      const cells = values.map((value, column) => html("td", { class: `${changed.has(column) ? "changed" : ""} ${edge(column)}`, title: value }, tidy(value)))
      return [step, html("tr", { onclick: () => stepper.go(step === Infinity ? null : Math.max(step, scene.steps[0])) }, html("th", {}, name), cells)]
    })
    const bands = sheet.columns.flatMap(({ band }, column) => (band ? [[band, column]] : []))
    refill(table,
      html("thead", {},
        bands.length > 0 && html("tr", {}, html("td"), bands.map(([band, column], k) =>
          html("th", { class: "edge band", colspan: (bands[k + 1]?.[1] ?? sheet.columns.length) - column }, band))),
        html("tr", {}, html("th", {}, "index"), sheet.columns.map(({ label }, column) => html("th", { class: edge(column) }, String(label))))),
      html("tbody", {}, rows.map(([, row]) => row)))
  }

  function update({ step }) {
    if (drawn !== stepper.sheet) draw()
    for (const [when, row] of rows) row.className = step === null || when < step ? "" : when === step ? "now" : "later"
  }
  const caption = [html("b", {}, "The array after each step"), menu, aside("Bold: just written")]
  return { element: figure("table", caption, scroller("plot", "The array after each step", table)), width: sheets[0].columns.length, draw, update }
}
