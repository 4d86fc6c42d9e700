// Work-items against steps. The order of DOINGS is that of `Doing` in scene/lanes.py.

const DOINGS = [
  ["finished", "", "Its warp has nothing more to do."],
  ["waiting", "", "Its whole warp has nothing to do, and waits for the others."],
  ["idle", "", "Other lanes of its warp are busy, so this lane's turn is wasted."],
  ["polling", "?", "It only looks at a volatile cell, such as a flag that others set."],
  ["writing", "w", "It only writes to memory."],
  ["reading", "r", "It reads from memory, and may store what it has read."],
  ["combining", "+", "It applies the operator."],
  ["atomic", "a", "It updates a cell atomically, in turn with the others."],
  ["retrying", "↻", "Its compare-and-swap fails, and it has to try again."],
]
const FIRST_BUSY = 3

// Where only a sample of the groups has run, those lie side by side. A slot is a work-item's place among them.
const slotCount = (launch) => (launch.sample?.length ?? launch.groups) * launch.groupSize
const itemIn = ({ sample, groupSize }, slot) => (sample ? sample[Math.floor(slot / groupSize)] * groupSize + (slot % groupSize) : slot)
const slotOf = ({ sample, groupSize }, item) => (sample ? sample.indexOf(Math.floor(item / groupSize)) * groupSize + (item % groupSize) : item)

// Lines between warps and between groups, where there is room for them.
function boundaries(launch, pitch, x, top, bottom) {
  const { groupSize, warpWidth, perColumn } = launch, groups = slotCount(launch) / groupSize
  const line = (item) => `M${x(item / perColumn)} ${top}V${bottom}`, fits = (items, room) => (items / perColumn) * pitch >= room
  const starts = fits(groupSize, 10) ? range(0, groups).map((group) => group * groupSize) : []
  const inner = fits(warpWidth, 24) ? range(1, Math.ceil(groupSize / warpWidth)) : []
  const warps = starts.flatMap((start) => inner.map((warp) => start + warp * warpWidth))
  return [svg("path", { class: "warp-edge", d: warps.map(line).join("") }),
          svg("path", { class: "group-edge", d: starts.slice(1).map(line).join("") })]
}

// Room for the barriers and shuffles that are named at the right.
const endsWidth = (rows) => 12 + 6.5 * Math.max(2, ...rows.map(({ ends }) => ends.split(",")[0].length))

function launchChart(scene, launch, pitch, rowHeight, stepper) {
  const { rows, perColumn } = launch, columns = rows[0].doing.length, top = 14
  const x = (column) => GUTTER + column * pitch, y = (step) => top + (step - rows[0].step) * rowHeight
  const bottom = y(rows.at(-1).step + 1), gap = pitch > 5 ? 1 : 0, lettered = pitch >= 12 && rowHeight >= 12 && perColumn === 1
  const paths = DOINGS.map(() => []), letters = []
  for (const { step, doing, shares } of rows)
    [...doing].forEach((code, column) => {
      const block = (share) => `M${x(column)} ${y(step + 1) - 1}h${pitch - gap}v${-(rowHeight - 1) * share}h${gap - pitch}z`
      const share = shares && code >= FIRST_BUSY ? Math.max(shares[column], 0.15) : 1
      if (share < 1) paths[2].push(block(1))
      paths[code].push(block(share))
      if (lettered && code >= FIRST_BUSY)
        letters.push(svg("text", { x: x(column + 0.5) - 0.5, y: y(step + 0.5) + 3 }, DOINGS[code][1]))
    })
  const everyColumn = tickEvery(pitch, String(itemCount(launch)).length * 7 + 8), everyRow = tickEvery(rowHeight, 12)
  const axis = svg("g", { class: "axis" },
    svg("text", { class: "row-name", x: GUTTER - 8, y: top - 4 }, scene.words.shortItem),
    range(0, columns).map((column) =>
      column % everyColumn ? null : svg("text", { x: x(column + 0.5), y: top - 4 }, String(itemIn(launch, column * perColumn)))),
    rows.map(({ step, ends }) => step % everyRow ? null : [
      svg("text", { class: "row-name", x: GUTTER - 4, y: y(step + 0.5) + 3.5 }, step < 100 ? `step ${step}` : String(step)),
      everyRow === 1 && svg("text", { class: "row-end", x: x(columns) + 5, y: y(step + 0.5) + 3.5 }, ends.split(",")[0])]))
  const racing = (scene.fault?.accesses ?? []).filter(({ step }) => rows.some((row) => row.step === step))
    .map(({ item, step }) => [x(Math.floor(slotOf(launch, item) / perColumn) + 0.5), y(step + 0.5)])
  const race = svg("g", { class: "racing" }, svg("polyline", { points: racing.join(" ") }),
    racing.map(([cx, cy]) => svg("circle", { cx, cy, r: 8 })))
  const [rowFrame, columnFrame] = ["current", "chosen"].map((name) => svg("rect", { class: name }))
  const hint = svg("title"), area = svg("rect", { class: "area", x: x(0), y: top, width: columns * pitch, height: bottom - top }, hint)

  function under({ clientX, clientY }) {
    const box = area.getBoundingClientRect(), at = (share, count) => clamp(Math.floor(share * count), 0, count - 1)
    return [rows[at((clientY - box.top) / box.height, rows.length)], at((clientX - box.left) / box.width, columns)]
  }
  area.addEventListener("click", (event) => {
    const [row, column] = under(event)
    stepper.go(row.step, itemIn(launch, column * perColumn))
  })
  area.addEventListener("mousemove", (event) => {
    const [{ step, doing, shares }, column] = under(event), [name, , meaning] = DOINGS[doing[column]], first = itemIn(launch, column * perColumn)
    hint.textContent = shares
      ? `Step ${step}, ${scene.words.item}s ${first} to ${first + perColumn - 1}: ${Math.round(shares[column] * 100)}% busy`
      : `Step ${step}, ${itemName(scene, launch, first)}: ${name}\n${meaning}`
  })

  const label = `What each ${scene.words.item} of ${launch.kernel} does in each step`
  const element = svg("svg", { width: x(columns) + endsWidth(rows), height: bottom + 3, role: "img", "aria-label": label },
    paths.map((blocks, code) => svg("path", { class: DOINGS[code][0], d: blocks.join("") })),
    svg("g", { class: "letters" }, letters), boundaries(launch, pitch, x, top - 3, bottom + 2), axis, rowFrame, columnFrame, race, area)

  function update({ step, item, launch: current }) {
    const isHere = current === launch, column = Math.floor(slotOf(launch, item) / perColumn)
    filled(rowFrame, { x: 1, y: y(step ?? 0) - 0.5, width: x(columns) - 1, height: isHere && step !== null ? rowHeight : 0 }, [])
    filled(columnFrame, { x: x(column) - 0.5, y: top - 0.5, width: Math.max(pitch, 2), height: isHere && step !== null ? bottom - top : 0 }, [])
    return isHere && step !== null ? rowFrame : null
  }
  return { element, update }
}

function launchHeading(scene, launch) {
  const { kernel, groups, groupShape, groupSize, warpWidth, perColumn } = launch
  const number = scene.launches.length > 1 ? [`Launch ${scene.launches.indexOf(launch) + 1}, `, html("code", {}, kernel), ": "] : ""
  const warps = groupSize > warpWidth ? `, warps of ${warpWidth}` : ""
  const gathered = perColumn > 1 ? `. A column gathers ${counted(perColumn)} ${scene.words.item}s, and fills as they are busy.` : ""
  return html("div", { class: "aside" }, number, launch.sample && `${counted(launch.sample.length)} of `, `${plural(groups, scene.words.group)} of ${groupShape.join(" × ")}${warps}${gathered}`)
}

function lanesPanel(scene, stepper) {
  const launches = scene.launches.filter((launch) => launch.rows), rows = launches.flatMap((launch) => launch.rows)
  const busy = rows.reduce((sum, row) => sum + row.busy, 0)
  const turns = launches.reduce((sum, launch) => sum + slotCount(launch) * launch.rows.length, 0)
  const entries = DOINGS.map(([name, , meaning]) => [name, name, meaning])
    .filter((_, code) => rows.some((row) => row.doing.includes(code))).reverse()
  if (launches.some((launch) => launch.groupSize > launch.warpWidth)) entries.push(["warp-edge", "warp"])
  if (launches.some((launch) => launch.groups > 1)) entries.push(["group-edge", scene.words.group])
  const box = scroller("plot", `${scene.words.Item}s`)
  const title = html("b", {}, `${scene.words.Item}s: busy in ${Math.round((100 * busy) / turns)}% of their steps`)
  const headings = launches.map((launch) => launchHeading(scene, launch))
  let charts = []
  return {
    element: figure("lanes", [title, headings.length === 1 && headings.pop(), legend(entries)], box),
    draw() {
      const pitch = Math.min((box.clientWidth - GUTTER - endsWidth(rows) - 2) / Math.max(...rows.map((row) => row.doing.length)), 56)
      charts = launches.map((launch) => launchChart(scene, launch, pitch, clamp(102 / rows.length, rows.length > 24 ? 6 : 12, 19), stepper))
      refill(box, charts.map((chart, k) => [headings[k], chart.element]))
    },
    update(view) {
      for (const chart of charts) reveal(box, chart.update(view))
    },
  }
}
