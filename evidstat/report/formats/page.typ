// The layout of a PDF. outline.py says what it is given.
#let outline = json(bytes(sys.inputs.outline))
#let (accent, soft, alarm) = (rgb("#0b5688"), rgb("#52606d"), rgb("#991b1b"))
#let tones = (
  plain: (accent, rgb("#f1f7fb")), failed: (alarm, rgb("#fef2f2")), warning: (rgb("#92400e"), rgb("#fff8eb")),
)
#let small(body) = text(size: 7.5pt, fill: soft, body)

#set document(title: outline.title + ": " + outline.subject)
#set text(font: "DejaVu Sans", size: 8.6pt, lang: outline.language, fill: rgb("#1f2933"), ligatures: false)
#set par(leading: 0.6em, spacing: 0.95em)
#set page(
  paper: "a4",
  margin: (x: 18mm, top: if outline.stamp == "" { 22mm } else { 32mm }, bottom: 18mm),
  header: {
    if outline.stamp != "" {
      block(width: 100%, stroke: alarm, inset: 4pt, align(center, text(fill: alarm, strong(outline.stamp))))
    }
    small(grid(columns: (1fr, auto), gutter: 1em, ..outline.margin))
  },
  footer: context align(right, small(counter(page).display("1 / 1", both: true))),
)
#show heading.where(level: 1): set text(size: 15pt)
#show heading.where(level: 2): set text(size: 10.5pt, fill: accent)
#show heading.where(level: 2): set block(above: 1.4em, below: 0.75em)

#let boxed(part) = {
  let (ink, paper) = tones.at(part.tone)
  block(width: 100%, fill: paper, stroke: (left: 3pt + ink), inset: 9pt, {
    heading(level: 2, text(fill: ink, part.title))
    for (line, is-strong) in part.lines { if is-strong { block(sticky: true, strong(line)) } else { par(line) } }
  })
}

// A table that is too wide is set smaller, so that no figure is broken or cut off.
#let ruled(part) = layout(room => {
  let cells = part.rows.map(row => if row.at(0) == part.marked { row.map(strong) } else { row }).flatten()
  let whole = table(
    columns: part.header.len(), stroke: none, inset: (x: 0.5em, y: 0.4em),
    align: (x, _) => if x == 0 { left } else { right },
    fill: (_, y) => if y > 0 and calc.even(y) { rgb("#f5f7fa") },
    table.header(table.hline(), ..part.header.map(strong), table.hline(stroke: 0.5pt)), ..cells, table.hline(),
  )
  let longest(x) = (part.header, ..part.rows).map(row => row.at(x).split(" ")).flatten().sorted(key: str.len).last()
  let least = range(part.header.len()).map(x => measure(strong(longest(x))).width + 1em.to-absolute()).sum()
  block(breakable: part.rows.len() > 12, {
    if part.title != "" { block(sticky: true, below: 0.6em, strong(part.title)) }
    text(size: 1em * calc.min(0.95, 0.92 * (room.width / least)), whole)
    if part.footer != "" { block(above: 0.6em, small(part.footer)) }
  })
})

#let figures(part) = {
  let picture(each) = image(bytes(each.svg), format: "svg", width: 100%, alt: each.title)
  let caption(each) = small[#strong(each.title + ".") #each.text]
  let first = part.figures.first()
  block(breakable: false, if part.is_wide {
    layout(room => {
      let height = measure(picture(first), width: room.width).height
      align(center, box(width: room.width * calc.min(1, 150mm / calc.max(height, 1mm)), picture(first)))
    })
    caption(first)
  } else {
    grid(columns: (1fr, 1fr), gutter: 0.8em, align: if part.figures.len() == 1 { horizon } else { top },
      ..part.figures.map(picture), ..part.figures.map(caption))
  })
}

#heading(level: 1, outline.title)
#text(fill: soft, outline.subject)
#for part in outline.blocks {
  if part.kind == "part" { pagebreak(weak: true); heading(level: 1, part.text) }
  if part.kind == "heading" { heading(level: 2, part.text) }
  if part.kind == "paragraph" { par(part.text) }
  if part.kind == "box" { boxed(part) }
  if part.kind == "table" { ruled(part) }
  if part.kind == "figures" { figures(part) }
  if part.kind == "facts" {
    // A hash must fit on one line.
    show regex("[0-9a-f]{64}"): hash => text(size: 0.85em, box(hash))
    grid(columns: (36mm, 1fr), column-gutter: 1em, row-gutter: 0.75em,
      ..part.rows.map(((name, fact)) => (text(fill: soft, name), fact)).flatten())
  }
  if part.kind == "blanks" {
    block(breakable: false, for row in part.rows {
      v(10mm)
      grid(columns: row.map(_ => 1fr), gutter: 2em, inset: (top: 4pt), stroke: (top: 0.5pt), ..row.map(small))
    })
  }
}
